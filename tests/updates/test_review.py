"""`audit` writes a sheet, a person decides, and `relabel --file` takes it back."""

import csv
from dataclasses import replace

import pytest
from openpyxl import load_workbook
from support.helpers import contents, labels, run, synthetic

RIGHT = synthetic(90, noise=0)
WRONG = {"d0": "food", "d4": "space", "d8": "sport"}
LONG = "=" + " ".join([RIGHT[0].text] * 20)


@pytest.fixture
def sheet(store, db, tmp_path):
    """Writes the sheet of a store with three wrong labels."""
    rows = [replace(RIGHT[0], text=LONG, metadata={"customer": "ann"}), *RIGHT[1:]]
    store.train(replace(d, labels=(WRONG.get(d.id, d.labels[0]),)) for d in rows)

    def write(suffix):
        path = tmp_path / f"review.{suffix}"
        assert run("audit", "-o", path, "--db", db).code == 0
        return path

    return write


def relabel(path, db, *more):
    return run("relabel", "--file", path, "--format", "json", "--db", db, *more)


@pytest.mark.parametrize("suffix", ["csv", "json", "jsonl"])
def test_a_sheet_that_nobody_edited_is_stopped(store, db, sheet, suffix):
    path, before = sheet(suffix), contents(store)
    assert "just as the audit wrote it" in relabel(path, db).err
    assert relabel(path, db, "--dry-run").json["changed"] == 3
    assert contents(store) == before
    assert relabel(path, db, "--yes").json["changed"] == 3


def test_sorting_is_no_review_but_deleting_a_row_is(db, sheet):
    path = sheet("csv")
    header, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
    for kept, code in ((rows[::-1], 1), (rows[1:], 0)):
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *kept])
        assert relabel(path, db).code == code


def test_a_workbook_is_reviewed_in_its_decision_column(store, db, sheet):
    book = load_workbook(path := sheet("xlsx"))
    header, *cells = book.active.rows
    rows = {row[0].value: {name.value: cell for name, cell in zip(header, row, strict=True)} for row in cells}
    first = {name: rows["d0"][name].value for name in ("text", "metadata.customer", "suggestion", "decision")}
    assert first == {"text": LONG, "metadata.customer": "ann", "suggestion": "sport", "decision": None}
    assert rows["d0"]["text"].data_type == "s"
    (choices,) = book.active.data_validations.dataValidation
    assert (choices.type, rows["d0"]["decision"].coordinate in choices) == ("list", True)
    assert relabel(path, db).json["changed"] == 0

    for name, decision in {"d0": "(accept)", "d4": "(keep)", "d8": "space"}.items():
        rows[name]["decision"].value = decision
    book.save(path)
    done = relabel(path, db).json
    assert (done["changed"], done["confirmed"]) == (2, 1)
    assert [labels(store)[name] for name in WRONG] == [["sport"], ["space"], ["space"]]
    assert store.audit() == []


def test_a_row_whose_document_has_changed_since_is_skipped_and_counted(store, db, sheet):
    path = sheet("csv")
    store.relabel({"d0": "space"})
    store.remove("d4")
    done = relabel(path, db, "--yes").json
    assert (done["changed"], done["stale"], labels(store)["d0"]) == (1, 2, ["space"])


def test_a_confirmed_label_leaves_the_audit_until_its_text_changes(store, sheet):
    def listed():
        return sorted(suspect.id for suspect in store.audit())

    assert store.relabel({"d4": "space"}).confirmed == 1
    assert not store.relabel({"d4": "space"}).revised
    store.train([replace(RIGHT[4], labels=("space",))])
    assert listed() == ["d0", "d8"]
    store.train([replace(RIGHT[4], text="bread and cheese soup", labels=("space",))])
    assert listed() == ["d0", "d4", "d8"]

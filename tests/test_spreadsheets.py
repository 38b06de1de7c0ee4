"""A user's table goes into a store whole, comes back as it was, and can go in again."""

import csv
import io
import re
from dataclasses import replace

import openpyxl
import pytest
from support.helpers import labels, run

from ngstore import Document, ReadOptions, Store
from ngstore.errors import ConfirmationError, InputError
from ngstore.report.spreadsheets import write_download

WHOLE = ReadOptions(keep_all=True)
NAMED = replace(WHOLE, text_columns=("Subject", "Body"), label_column="Team", id_column="Ticket ID")
ADDED = ["predicted_label", "predicted_confidence", "download_version"]
HEADER = ["Ticket ID", "Zip", "Subject", "Body", "Team", "Notes", "", "Notes", "Sum"]
ROWS = [
    ["009", "01234", "Rocket", "moon orbit\nrocket launch", "space", "=1+1", "x", "b", "12.5"],
    ["002", "12345", "", "soup and bread", "food", "'=quoted", "", "", "3"],
    ["007", "00001", "soup", "soup", "", "+44 20", "", "çğış 汤", "-4"],
    ["001", "", "Two\nlines of rocket", "", "", "<r>a</r>", "", " padded ", ""],
]


def write(path, rows):
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([f"'{x}" if x.startswith("'") else x for x in row] for row in rows)
        return path
    book = openpyxl.Workbook()
    book.active.title = "Read me"
    book.active.append(["Ask Ann about this file"])
    sheet = book.create_sheet("Tickets")
    for row in rows:
        sheet.append(row)
    for cell in (cell for row in sheet for cell in row if cell.value):
        cell.data_type = "s"
    book.save(path)
    return path


def cells(table):
    """Return a download's own columns, with their header, as text."""
    return [["" if cell is None else str(cell) for cell in row[:-3]] for row in (table.columns, *table.rows)]


def saved(table, path):
    with path.open("wb") as file:
        write_download(table, file, path.suffix[1:])
    return path


def roles(preview):
    return [column.role for column in preview.columns]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_table_comes_back_as_it_was_and_goes_in_again_with_more_labels(store, tmp_path, suffix):
    path = write(tmp_path / f"in.{suffix}", [["Tickets"], ["Exported", "today"], [], HEADER, *ROWS])
    preview = store.preview(path)
    assert (preview.header_row, preview.text_columns) == (4, ["Subject", "Body"])
    assert (preview.sheet, len(preview.sheets)) == (("Tickets", 2) if suffix == "xlsx" else (None, 0))
    assert roles(preview) == ["id", "kept", "text", "text", *["kept"] * 5]
    assert preview.columns[1].values == ["01234", "12345", "00001", ""]

    summary = store.train(path, inbox=True, options=replace(NAMED, header_row=4, sheet=preview.sheet))
    assert (summary.added, summary.inbox_added) == (2, 2)
    table = store.download()
    assert (cells(table), table.columns[-3:]) == ([HEADER, *ROWS], ADDED)
    assert [row[-3] for row in table.rows] == [None, None, "food", "space"]
    assert not store.train(path, inbox=True, options=WHOLE).revised

    back = saved(table, tmp_path / f"back.{suffix}")
    assert roles(store.preview(back)) == [
        "id",
        "kept",
        "text",
        "text",
        "label",
        *["kept"] * 4,
        *["answer"] * 3,
    ]
    assert not store.train(back, inbox=True, options=WHOLE).revised
    table.rows[2][4] = "lunch"
    summary = store.train(saved(table, back), inbox=True, options=WHOLE)
    assert (summary.added, summary.changed, summary.inbox_changed, summary.replaced) == (1, 0, 0, 0)
    assert (cells(store.download()), store.status().inbox, store.check()) == (cells(table), 1, [])


def test_labels_in_a_download_are_corrections_and_leave_other_people_s_work_alone(store, tmp_path):
    rows = [
        ["id", "text", "label"],
        ["a", "soup", "sky"],
        ["b", "moon", ""],
        ["c", "sun", ""],
        ["d", "pie", "sky"],
    ]
    original = write(tmp_path / "in.csv", rows)
    store.train(original, inbox=True, options=WHOLE)
    store.relabel({"a": "food"})
    table = store.download()
    assert not store.train(saved(table, tmp_path / "back.csv"), inbox=True, options=WHOLE).revised

    store.relabel({"b": "sky", "d": "food"})
    table.rows[2][2] = "sky"
    summary = store.train(saved(table, tmp_path / "back.csv"), inbox=True, options=WHOLE)
    assert (summary.added, summary.changed, summary.kept_relabels) == (1, 0, 2)
    assert not store.train(original, inbox=True, options=WHOLE).revised
    assert labels(store) == {"a": ["food"], "b": ["sky"], "c": ["sky"], "d": ["food"]}
    assert all(row["ngstore"].get("sampling") for row in store.export(where="id IN ('b', 'c')"))

    table.rows[0][2] = "lunch"
    summary = store.train(saved(table, tmp_path / "back.csv"), inbox=True, options=WHOLE)
    assert (summary.dropped_corrections, store.document("a").source) == (["a"], str(original))


@pytest.fixture
def team(store, tmp_path):
    """A store in which a and b were labelled by their file, c and d by a person, and e and f still wait."""
    rows = [[name, f"text {name}", "old" if name in "ab" else ""] for name in "abcdef"]
    store.train(write(tmp_path / "in.csv", [["id", "text", "label"], *rows]), inbox=True, options=WHOLE)
    store.relabel({"c": "old", "d": "old"})
    return store


def label_cells(store):
    return [row[2] for row in store.download().rows]


@pytest.mark.parametrize(("suffix", "options"), [("xlsx", WHOLE), ("csv", ReadOptions())])
def test_the_unchanged_cells_of_an_old_download_undo_nothing(team, tmp_path, suffix, options):
    table = team.download()
    team.relabel({"a": "new", "c": "new", "f": "new"}, author="Bob")
    team.train([Document("text b", ("new",), "b")], source=str(tmp_path / "in.csv"))
    team.change_label(["d"], remove="old", yes=True)
    table.rows[4][2] = "mine"
    back = saved(table, tmp_path / f"back.{suffix}")
    summary = team.train(back, inbox=True, options=options)
    assert label_cells(team) == ["new", "new", "new", None, "mine", "new"]
    assert (summary.added, summary.changed, summary.kept_relabels) == (1, 0, 5)

    # The label that the sheet brought is corrected too, and the same sheet comes once more.
    team.relabel({"e": "new"}, author="Bob")
    team.rename_category("new", "newer")
    assert not team.train(back, inbox=True, options=options).revised
    team.train(back, inbox=True, options=options, override=True, yes=True)
    assert label_cells(team) == ["old", "old", "old", "old", "mine", "newer"]


def test_a_download_can_change_a_label_back_and_can_go_in_again_after_an_undo(team, tmp_path):
    team.relabel({"a": "new", "c": "new"})
    table = team.download()
    table.rows[0][2] = table.rows[2][2] = "old"
    back = saved(table, tmp_path / "back.csv")
    for _ in range(2):
        team.train(back, inbox=True, options=WHOLE, yes=True)
        assert label_cells(team) == ["old", "old", "old", "old", None, None]
        team.undo(yes=True)


@pytest.mark.parametrize("version", [None, "r3-00000000", "r99999999999999999999-ab", "yesterday"])
def test_a_download_of_unknown_age_brings_back_no_earlier_label(team, db, tmp_path, version):
    table = team.download()
    team.relabel({"c": "new"})
    table.rows[3][2] = "new"
    for row in table.rows:
        row[-1] = version
    result = run("train", saved(table, tmp_path / "back.csv"), "--inbox", "--keep-all", "--db", db)
    assert label_cells(team) == ["old", "old", "new", "new", None, None]
    assert "Kept the corrected labels of 1 document" in result.out + result.err


def test_an_uploaded_text_file_is_a_table_or_has_a_text_on_each_line(tmp_path):
    def columns(content, name="a.txt"):
        (tmp_path / "file").write_text(content)
        with Store() as store:
            preview = store.preview(tmp_path / "file", options=ReadOptions(upload_name=name))
        return preview.fixed, {column.name: column.values for column in preview.columns}

    assert columns("Question\tTeam\nwhy\tx\n") == (False, {"Question": ["why"], "Team": ["x"]})
    assert columns("hello, you\nwhy, oh\n") == (True, {"text": ["hello, you", "why, oh"]})
    assert columns("text,label\n", "a.csv") == (False, {})


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Status": "open,shut,late,open,shut,late", "Sales Team": "a,b,a,b,A,?"}, ["Sales Team"]),
        ({"Durum": "open,shut,late,open,shut,late", "Ekip": "a,b,,a,b,"}, ["Ekip"]),
        ({"Team": "a,b,a,b,a,b", "Category": ",,,,,"}, ["Category"]),
        ({"Team": "a,a,a,a,a,a", "Name": "a,b,c,d,e,a", "Stars": "1,2,1,2,1,2"}, []),
        ({"Mail": "a@b,c@d,a@b,c@d,,", "Day": "1 May,2 May,1 May,2 May,,"}, []),
    ],
)
def test_a_label_column_is_proposed_from_its_values(tmp_path, columns, expected):
    table = {"Question": [f"why is parcel number {n} late" for n in range(6)]}
    table |= {name: values.split(",") for name, values in columns.items()}
    path = write(tmp_path / "in.csv", [list(table), *zip(*table.values(), strict=True)])
    with Store() as store:
        preview = store.preview(path)
        assert [x.name for x in preview.columns if x.role == "label"] == expected
        assert preview.labels_guessed == (expected not in ([], ["Category"]))
        # Somebody who has turned the proposal down is not given it again.
        store.add_to_inbox(path, options=replace(WHOLE, text_columns="Question", keep_columns=list(columns)))
        assert "label" not in roles(store.preview(path))


def test_a_first_column_of_references_is_proposed_as_the_id(store, tmp_path):
    path = write(tmp_path / "in.csv", [["Ref", "text"], ["T-1", "soup"], ["T-2", "moon"]])
    assert roles(store.preview(path)) == ["id", "text"]


def test_a_spreadsheet_shows_text_as_text_and_numbers_as_numbers(tmp_path):
    with Store() as store:
        store.train(write(tmp_path / "in.csv", [HEADER, *ROWS]), inbox=True, options=NAMED)
        table = store.download()
    sheet = openpyxl.load_workbook(saved(table, tmp_path / "out.xlsx")).active
    assert [(sheet[x].value, sheet[x].data_type) for x in ("A2", "B3", "F2", "I2")] == [
        ("009", "s"),
        ("12345", "s"),
        ("=1+1", "s"),
        (12.5, "n"),
    ]
    text = saved(table, tmp_path / "out.csv").read_text("utf-8")
    assert (text[0], ",'=1+1," in text) == ("\ufeff", True)
    table.rows[0][3] = "x" * 40_000
    with pytest.raises(InputError, match="'Body' in row 2 is too long"):
        write_download(table, io.BytesIO(), "xlsx")


def test_a_column_of_days_is_downloaded_as_dates_and_goes_in_again_unchanged(store, tmp_path):
    rows = [["text", "label", "Date", "Code"], ["soup", "food", "2026-12-01", "2026-13-01"]]
    store.train(write(tmp_path / "in.csv", rows), options=WHOLE)
    back = saved(store.download(), tmp_path / "back.xlsx")
    day, code = openpyxl.load_workbook(back).active[2][2:4]
    assert (day.is_date, str(day.value), code.value) == (True, "2026-12-01 00:00:00", "2026-13-01")
    store.train(back, options=WHOLE)
    assert cells(store.download()) == rows


def test_a_dry_run_spells_a_new_category_as_the_store_will(store, tmp_path):
    rows = [["text", "label"], ["soup", "food "], ["bread", "Food"], ["rice", "Food"]]
    path = write(tmp_path / "in.csv", rows)
    assert store.train(path, dry_run=True).new_categories == ["Food"]
    assert store.train(path).new_categories == [x.name for x in store.categories()] == ["Food"]


def test_rows_with_no_id_and_the_same_text_stay_apart(store, tmp_path):
    rows = [["id", "Comment"], ["ann", "thanks a lot"], ["bo", "late parcel"], ["ann", "thanks a lot"]]
    path = write(tmp_path / "in.csv", rows)
    assert roles(store.preview(path)) == ["kept", "text"]
    store.add_to_inbox(path, options=replace(WHOLE, text_columns="Comment", keep_columns="id"))
    table = store.download()
    assert cells(table) == [[*row, label] for row, label in zip(rows, ["label", "", "", ""], strict=True)]
    table.rows[2][2] = "praise"
    summary = store.train(saved(table, tmp_path / "back.csv"), inbox=True, options=WHOLE)
    assert (summary.added, summary.inbox_added, cells(store.download())) == (1, 0, cells(table))

    store.add_to_inbox([Document("from a program", id="p1")])
    table = store.download()
    assert [row[3] for row in (table.columns, *table.rows)] == ["record_id", None, None, None, "p1"]
    assert not store.train(saved(table, tmp_path / "back.csv"), inbox=True, options=WHOLE).inbox_added


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ([["text", "tags"], ["a b", "x;y"], ["c d", "y"]], {"label_column": "tags", "label_separator": ";"}),
        ([["text", "label"], ["a b", '["x", "y"]'], ["c d", "y, or so"]], {}),
        ([["x", "text", "y"], ["1", "a b", "1"], ["0", "c d", "1"]], {"label_column": ["x", "y"]}),
        ([["text", "Labels", "Labels"], ["a b", "x", "y"], ["c d", "y", ""]], {"text_columns": "text"}),
        ([["low", "top", "text"], ["y", "x", "a b"], ["", "z", "c d"]], {"level_columns": ["top", "low"]}),
        ([["Body", "Subject", "label"], ["same", "same", "x"], ["c d", "e", "y"]], {}),
        ([["who", "text", "label"], ["Ann", "a b", "x"], ["", "c", "y"]], {"feature_columns": "who"}),
        ([["text", "label", "note", "Note", "No."], ["a", "x", "1", "2", "3"], ["b", "y", "", "", ""]], {}),
    ],
)
def test_each_shape_of_table_comes_back(tmp_path, rows, options):
    with Store() as store:
        store.train(write(tmp_path / "in.csv", rows), options=replace(WHOLE, **options))
        assert cells(store.download()) == rows
        assert not store.train(saved(store.download(), tmp_path / "back.xlsx"), options=WHOLE).revised


def test_tables_with_other_columns_share_a_download_and_an_ignored_column_is_not_stored(store, tmp_path):
    first = write(tmp_path / "a.csv", [["text", "Mail", "label", "City"], ["soup", "a@b", "food", "Rome"]])
    store.train(first, options=replace(WHOLE, ignore_columns="Mail"))
    store.train(first, options=WHOLE)
    second = write(tmp_path / "b.csv", [["Age", "Team", "Question"], ["7", "space", "moon"]])
    store.train(second, options=replace(WHOLE, text_columns="Question", label_column="Team"))
    assert cells(store.download()) == [
        ["Question", "Team", "City", "Age"],
        ["soup", "food", "Rome", ""],
        ["moon", "space", "", "7"],
    ]


def test_a_store_that_kept_no_table_has_a_download_that_goes_in_again(store, tmp_path):
    store.train([Document("soup", ("food",), "b", {"label": "own"}), Document("moon", ("space",), "a")])
    table = store.download()
    assert cells(table) == [
        ["id", "text", "label", "metadata.label"],
        ["b", "soup", "food", "own"],
        ["a", "moon", "space", ""],
    ]
    store.train(saved(table, tmp_path / "back.csv"), options=WHOLE)
    assert labels(store) == {"b": ["food"], "a": ["space"]}


def test_a_feature_column_can_become_an_ordinary_one(store, tmp_path):
    path = write(tmp_path / "in.csv", [["text", "label", "who"], ["soup", "food", "Ann"]])
    store.train(path, options=replace(WHOLE, feature_columns="who"))
    assert roles(store.preview(path)) == ["text", "label", "feature"]
    store.train(path, options=replace(WHOLE, keep_columns="who"))
    assert (store.feature_columns(), cells(store.download())[1], store.check()) == (
        [],
        ["soup", "food", "Ann"],
        [],
    )


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_the_header_row_can_be_chosen(tmp_path, suffix):
    path = write(tmp_path / f"in.{suffix}", [["text", "label"], [], ["text", "label"], ["soup", "food"]])
    sheet = "Tickets" if suffix == "xlsx" else None
    with Store() as store:
        preview = store.preview(path, options=ReadOptions(header_row=0))
        assert [(x.name, len(x.values)) for x in preview.columns] == [("column 1", 3), ("column 2", 3)]
        assert list(preview.first_rows) == [1, 3, 4]
        assert store.train(path, options=ReadOptions(header_row=3, sheet=sheet)).added == 1
        with pytest.raises(InputError, match="row 2 is empty"):
            store.train(path, options=ReadOptions(header_row=2, sheet=sheet))


def test_a_dry_run_has_examples_and_confirms_only_its_own_plan(store):
    store.train([Document(f"text {x}", ("old",), x, {"city": "Rome"}) for x in "abcde"], source="s")
    rows = [
        Document("", ("old",), "a"),
        Document("other", ("old",), "b"),
        Document("text c", (), "c"),
        Document("text d", ("new",), "d"),
        Document("text e", ("old",), "e", {"city": "Oslo"}),
        Document("text f", ("new",), "f"),
        Document("text g", (), "g"),
    ]
    plan = store.train(rows, source="s", inbox=True, dry_run=True)
    assert [(x.kind, x.records, *vars(x.examples[0]).values()) for x in plan.planned] == [
        ("erased", 1, "a", "text a", "", ""),
        ("replaced", 1, "b", "other", "text b", "other"),
        ("unlabelled", 1, "c", "text c", "old", ""),
        ("relabelled", 1, "d", "text d", "old", "new"),
        ("overwritten", 1, "e", "text e", "city: Rome", "city: Oslo"),
        ("learnt", 1, "f", "text f", "", "new"),
        ("waiting", 1, "g", "text g", "", ""),
    ]
    store.train([Document("a colleague's", ("old",), "f")], source="s")
    with pytest.raises(ConfirmationError, match="changed since"):
        store.train(rows, source="s", inbox=True, yes=plan.confirmation)
    store.undo(yes=True)
    assert store.train(rows, source="s", inbox=True, yes=plan.confirmation).removed == 1


def test_the_command_line_previews_keeps_and_downloads(tmp_path):
    path = write(tmp_path / "in.csv", [["Subject", "Body", "label", "Zip"], ["a", "b", "x", "01"]])
    assert [x["role"] for x in run("preview", path, "--format", "json").json["columns"]][1:3] == [
        "text",
        "label",
    ]
    run("train", path, "--keep-all")
    run("download", tmp_path / "out.csv")
    assert re.fullmatch(r".*\na,b,x,01,,,r1-[0-9a-f]{8}\n", (tmp_path / "out.csv").read_text("utf-8-sig"))

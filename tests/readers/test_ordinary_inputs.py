"""Each file in inputs/, through the command, gives the right documents or a message that names the cause."""

import shlex

import pytest
from support.helpers import INPUTS, labels, run

from ngstore import Store
from ngstore.runtime import registry

TWO = ["billing", "shipping"]
BOTH = "billing shipping"
REFUND, LATE = "Kartımdan iki kez ödeme çekildi, iade istiyorum", "Kargom hâlâ gelmedi, çok geç kaldı"


@pytest.fixture(autouse=True)
def _among_the_inputs(monkeypatch):
    monkeypatch.chdir(INPUTS)
    installed = registry.names
    monkeypatch.setattr(registry, "names", lambda kind: [name for name in installed(kind) if name != "arff"])


def stored():
    with Store() as store:
        texts = {row["id"]: row["text"] for row in store.sql("select id, text from documents")}
        return sorted((" ".join(own), texts[name]) for name, own in labels(store).items())


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("onehot.jsonl", ["0", "0 2", "1"]),
        ("prodigy.jsonl", ["BILLING"]),
        ("labelstudio.csv", ["billing", BOTH, "shipping/late"]),
        ("numpy-list.csv", ["billing", BOTH]),
        ("bracket-lists.csv", ["billing", *[BOTH] * 4]),
        ("doccano-hash.csv --label-separator #", ["billing", BOTH, BOTH, "shipping"]),
        ("ft-comma.txt --label-separator ,", ["a b", "billing", "billing", "parcel shipping"]),
        ("column-per-label.csv --label-column toxic --label-column insult", ["insult toxic", "toxic"]),
        (
            "column-per-label.csv --label-column toxic --label-column insult --unlabelled-as ok",
            ["insult toxic", "ok", "toxic"],
        ),
        ("int-labels.csv float-labels.csv", ["0", "0", "1", "1"]),
        ("float-labels.csv --literal-labels", ["0.0", "1.0"]),
        ("missing-marks.csv --yes", ["NA", "billing", "nan"]),
        ("jira.csv --text-column Summary", ["billing urgent", "shipping"]),
        ("labelstudio-min.json", ["billing", BOTH]),
        ("labelstudio-full.json", ["billing"]),
        ("split/train", TWO),
        ("folders.zip", TWO),
        ("folders.tar.gz", TWO),
    ],
)
def test_labels(arguments, expected):
    assert run("train", *shlex.split(arguments)).code == 0
    assert [own for own, _ in stored()] == expected


@pytest.mark.parametrize(
    ("arguments", "billing", "shipping"),
    [
        *(
            (name, "refund the double charge", "parcel is late")
            for name in (
                "cats.jsonl",
                "pandas-default.json",
                "pandas-split.json",
                "rows.parquet",
                "rows.csv.bz2",
                "rows.csv.zip",
                "exports --input-format csv",
            )
        ),
        ("headerless.tsv --columns label,text", "refund the double charge, please", "parcel is late"),
        ("backslash.csv --backslash-escapes", 'he said "refund" twice', 'the "express" box, late'),
        (
            "nested.json --text-column subject --text-column description --label-column group.name",
            "Charged twice\nplease refund",
            "Late box\nparcel is late",
        ),
        ("mail", f"Şikâyet\n{REFUND}", f"Şikâyet\n{LATE}"),
        ("html", REFUND, LATE),
        ("html --input-format text", *((INPUTS / "html" / name / "1.html").read_text() for name in TWO)),
    ],
    ids=lambda value: value[:30],
)
def test_texts(arguments, billing, shipping):
    assert run("train", *shlex.split(arguments)).code == 0
    assert stored() == [("billing", billing), ("shipping", shipping)]


def test_a_mailbox_has_a_document_for_each_message():
    run("train", "mbox")
    assert stored() == [("billing", f"Şikâyet\n{REFUND}")] * 2 + [("shipping", f"Şikâyet\n{LATE}")] * 2


@pytest.mark.parametrize(
    ("arguments", "said", "asks"),
    [
        ("damaged-byte.csv", "encoding is unclear", False),
        ("case-twins.csv", "'Masse' and 'Maße' are different words", False),
        ("spill.csv --text-column v2 --label-column v1", "line 3: a cell under a blank header", False),
        ("headerless.tsv", "'billing', 'refund the double charge, please'", False),
        ("headerless.tsv", "--columns", False),
        ("semicolon.csv", "line 1: there is no text column. Columns found: 'comment', 'verdict'", False),
        ("backslash.csv", "--backslash-escapes", False),
        ("nlu.yml", "YAML format, which needs a reader plugin", False),
        ("t.arff", "ARFF format, which needs a reader plugin", False),
        ("pdfs", "PDF format, which needs a reader plugin", False),
        ("doccano-hash.csv", "--label-separator '#'", True),
        ("ft-comma.txt", "--label-separator ','", True),
        ("missing-marks.csv", "'NA'; 'nan'", True),
        ("near-labels.csv", "'billing.' beside 'billing'", True),
        ("split", "train on split/train", True),
        ("exports", "--input-format csv", True),
    ],
)
def test_what_is_stopped(arguments, said, asks):
    result = run("train", *shlex.split(arguments))
    assert (result.code, said in result.err, "--yes" in result.err) == (1, True, asks), result.err
    assert "no store" in run("info").err
    assert run("train", *shlex.split(arguments), "--yes").code == (0 if asks else 1)
    if asks:  # and only once
        assert run("train", *shlex.split(arguments)).code == 0


def test_another_months_ids_do_not_replace_texts():
    run("train", "jan.csv")
    assert "other texts for 2 of the 2 ids" in run("train", "feb.csv").err


def test_spilled_cells_can_be_kept():
    columns = [x for name in ("v2", "column 3", "column 4") for x in ("--text-column", name)]
    run("train", "spill.csv", "--label-column", "v1", *columns)
    assert stored()[1] == ("spam", "win a prize\n call now\n today only")


def test_encodings_take_one_line():
    assert [x for x in run("train", "cp1254").out.splitlines() if "Read" in x] == ["Read 6 files as cp1254."]

"""Files of the shapes that published data sets and public bug reports have, with their right results."""

import json
import re
from dataclasses import replace

import pytest
from support.helpers import INPUTS, labels, run

from ngstore import Document, NgstoreError, Reader, ReadOptions, Store
from ngstore.core.documents import id_for
from ngstore.errors import ConfirmationError

BANK = ["--text-column", "Empfänger", "--label-column", "Kategorie"]


def stored(store=None):
    found = (store or Store()).documents(top=100).documents
    return {document.text: " ".join(document.labels) for document in found}


def read(rows, **options):
    with Store() as store:
        store.train(rows, options=ReadOptions(**options))
        return stored(store)


@pytest.mark.parametrize(
    ("command", "expected", "summary"),
    [
        (
            "title-body.csv",
            {
                "Crash when saving a draft\nSee the attached log.": "bug",
                "Add a dark theme\nAs the title says.": "feature",
                "Export to PDF, please": "feature",
            },
            "3 added",
        ),
        (
            "votes.json",
            {"The room was fine, I suppose": "positive", "Cold food and a rude waiter": "negative"},
            "Outvoted the labels of 1 row",
        ),
        (
            "pipe-labels.csv --columns label,text --label-separator |",
            {
                "Charged for postage but no box came": "BILLING SHIPPING",
                "Charged twice and then locked out": "ACCOUNT BILLING",
                "No box and no way to log in": "ACCOUNT SHIPPING",
            },
            "3 added",
        ),
        ("label-text.jsonl", {"charged twice": "billing", "parcel is late": "shipping"}, "2 added"),
        ("label-text.jsonl --label-column label", {"charged twice": "0", "parcel is late": "1"}, "2 added"),
        (
            "html-cells.csv --html-column text",
            {"Charged twice & want it back": "billing", "The parcel is late": "shipping"},
            "HTML columns: 'text'",
        ),
        (
            "sideloaded.json --rows tickets",
            {"charged twice": "billing", "parcel is late": "shipping"},
            "2 added",
        ),
        ("pairs.json --rows test", {"wrong invoice": "billing"}, "1 added"),
        ("label-objects.json", {"It crashes on save": "bug", "A dark theme, please": "feature"}, "2 added"),
        ("chat.jsonl", {"charged twice": "billing", "parcel is late": "shipping"}, "2 added"),
    ],
)
def test_it_is_stored_rightly(command, expected, summary):
    name, *flags = command.split()
    done = run("train", INPUTS / name, *flags)
    assert (summary in done.out, done.err) == (True, "")
    assert {text.replace("\xa0", " "): label for text, label in stored().items()} == expected


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (
            "all-zero.csv --label-column insult --label-column threat",
            "3 rows say that no label applies.*--unlabelled-as",
        ),
        ("split-lines", "'train', 'dev', 'test' would be categories"),
        ("minus-one.jsonl", "missing value, such as '-1'"),
        ("placeholders.csv", r"missing value, such as 'Uncategorized'; '-'; '\(none\)'"),
        ("valid-quotes.csv", "no text column. Columns found: 'id', 'summary', 'description', 'tag'"),
        ("decimal-comma.csv", "Columns found: 'Datum', 'Zweck', 'Betrag', 'Kategorie'"),
        (f"cp1252-bank.csv {' '.join(BANK)}", "guess is iso8859-15.*Empfänger.*--encoding iso8859-15"),
        ("damaged-byte.csv --skip-bad", "guess is cp857.*--encoding utf-8, and --skip-bad"),
        ("sideloaded.json", "Arrays found: 'tickets', 'users'. Choose with --rows"),
        ("pairs.json", "Arrays found: 'train', 'test'"),
        ("pairs.json --rows dev", "no array of rows at 'dev'"),
        ("authors", r"--label-from-name '\^\(\.\*\?\)_'"),
        ("authors --label-from-name _", "with a group"),
        ("authors --label-from-name (x)y", "matches no file's name"),
        ("label-first.txt", "a label, a space and a text, put __label__"),
        ("sidecar", "Annif corpus.*convert it to JSON Lines"),
    ],
)
def test_it_stops_with_the_cause_and_a_way_forward(command, message):
    name, *flags = command.split()
    failed = run("train", INPUTS / name, *flags)
    assert (failed.code, Store().status().revision) == (1, 0)
    assert re.search(message, failed.err), failed.err


def test_html_in_a_column_is_pointed_out_and_remembered(tmp_path):
    assert "'text' looks like HTML" in run("train", INPUTS / "html-cells.csv").out
    assert "looks like" not in run("train", INPUTS / "html-cells.csv", "--html-column", "text").out
    with Store() as store:
        store.export_model(tmp_path / "model", min_documents=1)
        [(row, _)] = store.classify_files([{"text": "<p>late<br>parcel</p>"}])
    [answer] = run(
        "classify",
        INPUTS / "html-cells.csv",
        "--model-file",
        tmp_path / "model",
        "--least-confident",
        1,
        "--format",
        "json",
    ).json
    assert (row.text, "<" in answer["text"]) == ("late\nparcel", False)


def test_an_html_column_joins_the_named_text_columns():
    rows = [{"head": "a <b", "note": "<p>x &amp; y</p>", "label": "c"}]
    assert read(rows, text_columns="head", html_columns="note") == {"a <b\nx & y": "c"}


def test_a_title_is_not_joined_twice_or_when_it_is_the_label():
    rows = [{"title": "Hi", "text": "Hi\nthere", "label": "a"}, {"title": "Hi", "text": "High", "label": "a"}]
    assert read([*rows, {"title": "Only", "label": "a"}]) == {"Hi\nthere": "a", "Hi\nHigh": "a", "Only": "a"}
    with Store() as store:
        store.train(
            [{"subject": "maths", "text": "a sum"}], options=ReadOptions(label_column="subject"), yes=True
        )
        assert [row.text for row, _ in store.classify_files([{"subject": "maths", "text": "a sum"}])] == [
            "a sum"
        ]


def test_an_id_is_the_same_with_a_decimal_point(store):
    store.train(INPUTS / "ids-int.csv")
    summary = store.train(INPUTS / "ids-float.csv")
    assert (summary.added, summary.changed, labels(store)["103"], len(labels(store))) == (
        1,
        1,
        ["billing"],
        4,
    )


@pytest.mark.parametrize(
    ("rows", "former"),
    [
        ([{"id": f"{n}.0", "text": f"text {n}"} for n in range(3)], ["0.0", "1.0", "2.0"]),
        ([{"title": "T", "text": f"text {n}"} for n in range(3)], [id_for(f"text {n}") for n in range(3)]),
    ],
)
@pytest.mark.parametrize("sync", [False, True])
def test_removals_corrections_and_answers_follow_a_row_to_its_new_id(store, rows, former, sync):
    store.train([("one", "a"), ("other", "b")])
    store.classify([Document("one", id=former[2])], save=True)
    store.train(
        [Document(row["text"], ("a",), name) for row, name in zip(rows, former, strict=True)], source="s"
    )
    store.remove(former[0])
    store.relabel({former[1]: "b"})
    rows = [row | {"label": "a"} for row in rows]
    with pytest.raises(ConfirmationError, match="would replace 2 stored documents"):
        store.train(rows, source="s", sync=sync)
    store.train(rows, source="s", sync=sync, yes=True)
    assert not store.train(rows, source="s", sync=sync).revised
    assert {text[-1]: label for text, label in stored(store).items() if "text" in text} == {
        "1": "b",
        "2": "a",
    }
    assert (store.status().documents, store.sql("select correct from prediction_outcomes")) == (
        4,
        [{"correct": 1}],
    )


@pytest.mark.parametrize(
    ("name", "document", "former_labels"),
    [
        ("label-text.jsonl", Document("charged twice"), ("0",)),
        ("votes.json", Document("The room was fine, I suppose", id="1"), ("negative", "positive")),
        ("repeats-jan.csv", Document("CORNER MART"), ("Gifts", "Groceries")),
    ],
)
def test_a_correction_outlasts_a_new_reading_of_the_same_labels(store, name, document, former_labels):
    store.train([replace(document, labels=former_labels)])
    store.relabel({document.id or id_for(document.text): "mine"})
    for _ in range(2):
        assert (store.train(INPUTS / name, yes=True).kept_relabels, stored(store)[document.text]) == (
            1,
            "mine",
        )


def test_a_sheet_reaches_a_document_that_is_stored_under_an_id_with_a_point(store, tmp_path):
    store.train([Document("one", ("a",), "1.0"), Document("two", ("a",), "2.0")])
    store.relabel_from([{"id": "1.0", "label": "b"}])
    (path := tmp_path / "ids.csv").write_text("id\n2.0\n")
    store.remove_from(path, missing_ok=True)
    store.train(store.export())
    assert labels(store) == {"1.0": ["b"]}


def test_a_repeated_text_takes_the_label_of_most_rows_and_keeps_it(store, new_db):
    assert (store.train(INPUTS / "repeats-jan.csv").outvoted, stored(store)["CORNER MART"]) == (
        1,
        "Groceries",
    )
    store.train([("CORNER MART", "Groceries")])
    with Store(new_db()) as twin:
        twin.train(store.export())
        for either in (store, twin):
            with pytest.raises(ConfirmationError, match="from Groceries to Gifts, by 1 against 9"):
                either.train(INPUTS / "repeats-feb.csv")
    store.train([("CORNER MART", "Gifts")] * 10)
    assert stored(store)["CORNER MART"] == "Gifts"


@pytest.mark.parametrize(
    ("votes", "winners"),
    [("a b", "a b"), ("a A b", "A"), ("a a b c", "a"), ("ab ab a", "a b"), ("ab a a", "a")],
)
def test_a_tie_keeps_all(votes, winners):
    assert read([Document("text", tuple(own), "1") for own in votes.split()]) == {"text": winners}


def test_rows_to_which_no_label_applies_can_be_learnt(store):
    rows = [{"text": f"text {n}", "labels": ["a"] if n % 2 else []} for n in range(6)]
    with pytest.raises(ConfirmationError, match="3 rows say that no label applies"):
        store.train(rows)
    assert store.train(rows, options=ReadOptions(unlabelled_as="fine")).added == 6


@pytest.mark.parametrize("names", [["-1", "1"], ["-", "+"], ["-2", "-1", "0", "1"], ["none", "unknown"]])
def test_these_labels_are_no_placeholders(names):
    assert len(read([{"text": f"text {name}", "label": name} for name in names])) == len(names)


def test_two_unrelated_label_columns_are_two_tasks(store):
    def rows(*second):
        return [
            {"text": f"text {n}", "team": team, "more": x}
            for n, (team, x) in enumerate(zip("abc", second, strict=True))
        ]

    options = ReadOptions(label_column=("team", "more"))
    with pytest.raises(ConfirmationError, match="two tasks need two stores"):
        store.train(rows("high", "low", "low"), options=options)
    assert store.train(rows("b", "", "d"), options=options).added == 3


@pytest.mark.parametrize(
    "names",
    [
        "Arts, crafts\nSport\n",
        'id,name\r\n1,Sport\r\n0,"Arts, crafts"\r\n',
        "Sport\t1\nArts, crafts\t0\n",
        '{"0": "Arts, crafts", "1": "Sport"}',
    ],
)
def test_label_names_are_read_and_remembered(tmp_path, names):
    (tmp_path / "names").write_text(names)
    (data := tmp_path / "data.csv").write_text("text,label\npaint,0\ngoal,1\n")
    assert run("train", data, "--label-names", tmp_path / "names").code == 0
    assert stored() == {"paint": "Arts, crafts", "goal": "Sport"}
    assert run("evaluate", data, "--format", "json").json["accuracy"] == 1
    data.write_text("text,label\nvote,2\n")
    assert "no name for the label '2'" in run("train", data, "--label-names", tmp_path / "names").err


def test_label_names_of_uris(tmp_path):
    (names := tmp_path / "subjects.tsv").write_text(
        "<http://example.org/s/1>\tstone age\t1.2\n<http://example.org/s/2>\ttools\t3\n"
    )
    rows = [{"text": "flint", "label": "http://example.org/s/1 <http://example.org/s/2>"}]
    assert read(rows, label_names=names, label_separator=" ") == {"flint": "stone age tools"}


@pytest.mark.parametrize("paths", [[INPUTS / "authors"], sorted((INPUTS / "authors").iterdir())])
def test_labels_from_file_names(paths):
    found = Reader(paths, ReadOptions(label_from_name="^(.*?)_"))
    assert [document.labels for document in found] == [("Ashby",), ("Ashby",), ("Brook",)]


def test_an_encoding_is_remembered_for_the_same_columns(tmp_path):
    assert run("train", INPUTS / "cp1252-bank.csv", *BANK, "--encoding", "cp1252").code == 0
    assert run("train", INPUTS / "cp1252-bank.csv", "--format", "json").json["unchanged"] == 3
    (resaved := tmp_path / "bank.csv").write_text((INPUTS / "cp1252-bank.csv").read_text("cp1252"), "utf-8")
    assert run("train", resaved, "--format", "json").json["unchanged"] == 3
    with pytest.raises(NgstoreError) as error:
        Store().train(INPUTS / "damaged-byte.csv")
    assert (error.value.code, "BÄCKEREI 22 0800456" in stored()) == ("unsure_encoding", True)


def test_rows_below_a_dotted_path(read_rows):
    page = json.dumps({"data": {"items": [{"text": "x", "label": "a"}], "links": [{"to": 1}]}})
    assert read_rows("pages.jsonl", f"{page}\n{page}\n", rows="data.items") == [(None, "x", "a")] * 2
    with pytest.raises(NgstoreError, match=r"'data\.items', 'data\.links'"):
        read_rows("page.json", page)
    with pytest.raises(NgstoreError, match="name its items with `columns`"):
        read_rows("t.json", '{"rows": [["billing", "charged me twice"]]}', rows="rows")


def test_doccanos_quoted_lines(reader_of):
    [row] = reader_of("all.txt", '"__label__a __label__b late, ""very"" late"\n')
    assert (row.text, row.labels) == ('late, "very" late', ("a", "b"))
    assert row.former_ids == (id_for('"__label__a late, ""very"" late"'),)


def test_spacys_category_for_indonesian():
    rows = [{"text": "apa", "cats": {"id": 1.0}}, {"text": "itu", "cats": {"id": 1, "en": 0}}]
    assert read(rows) == {"apa": "id", "itu": "id"}


@pytest.mark.parametrize("column", ["label", "label.value", "label.responses", "responses.label.value"])
def test_argillas_discarded_responses_are_left_out(column):
    def row(text, *responses):
        given = [{"value": value, "status": status, "user_id": "u"} for value, status in responses]
        if column == "label.responses":
            return {
                "text": text,
                column: [x["value"] for x in given],
                f"{column}.status": [x["status"] for x in given],
            }
        return {"text": text} | (
            {"label": given} if column.startswith("label") else {"responses": {"label": given}}
        )

    rows = [
        row("kept", ("a", "submitted"), ("b", "discarded"), ("b", "draft")),
        row("voted", ("b", "submitted"), ("b", "submitted"), ("a", "submitted")),
        row("dropped", ("a", "discarded")),
    ]
    assert read(rows, label_column=column, unlabelled_as="fine") == {"kept": "a", "voted": "b"}

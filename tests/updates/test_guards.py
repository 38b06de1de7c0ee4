"""Changes that look like mistakes are stopped, and ordinary ones are not."""

import csv
import gzip
import json
import random
from dataclasses import replace

import pytest
from support.helpers import ROOT, contents, corpus, labels, run, synthetic

from ngstore import Document, Store
from ngstore.cli import terminal
from ngstore.errors import ConfirmationError, NoStoreError
from ngstore.updates.near_misses import near_misses

INPUT = synthetic(24)


@pytest.fixture
def trained(store):
    store.train(INPUT, source="january")
    store.relabel({"d0": "food"})
    return store


@pytest.mark.parametrize(
    ("rows", "doubt"),
    [
        (
            [replace(d, labels=("Inbox",)) for d in INPUT[:13]],
            "relabel 13 of 24 stored documents, such as 'd0' from food to Inbox.*corrections of 1 document",
        ),
        (
            [replace(d, text=f"other {d.id}") for d in INPUT[:2]] + INPUT[2:3],
            "other texts for 2 of the 3 ids that it shares with january, such as 'd0'; 'd1'",
        ),
        (
            [(f"text {n}", f"subject {n}") for n in range(40)],
            "40 rows would make 40 categories, such as 'subject 0'",
        ),
        ([("a late goal", "sprot")], "'sprot' beside 'sport'"),
    ],
)
def test_train_asks_with_examples(trained, rows, doubt):
    before = contents(trained)
    with pytest.raises(ConfirmationError, match=doubt):
        trained.train(rows, source="february")
    assert trained.train(rows, source="february", dry_run=True).dry_run
    assert (contents(trained), len(trained.history())) == (before, 2)
    assert trained.train(rows, source="february", yes=True).revision == 3


@pytest.mark.parametrize(
    ("rows", "source"),
    [
        (
            [replace(d, labels=("Inbox",)) for d in INPUT[:9] + INPUT[11:12]],
            "february",
        ),
        ([replace(d, text=f"other {d.id}") for d in INPUT[:19]], "january"),
        ([replace(INPUT[0], text="other")], "february"),
        ([replace(d, text=f"other {d.id}") for d in INPUT[:2]] + INPUT[2:4], "february"),
        ([(f"text {n}", f"subject {n // 2}") for n in range(40)], "february"),
    ],
)
def test_train_does_not_ask_just_short_of_that(trained, rows, source):
    assert trained.train(rows, source=source).revised


def test_a_script_fails_and_a_person_is_asked(trained, db, monkeypatch):
    failed = run("relabel", "d1", "sprot", "--db", db)
    assert (failed.code, "--yes" in failed.err, labels(trained)["d1"]) == (1, True, ["food"])
    assert "New category: sprot" in run("relabel", "d1", "sprot", "--yes", "--db", db).out
    asked = []
    monkeypatch.setattr(terminal, "confirm", lambda doubt: asked.append(doubt) or len(asked) > 1)
    assert run("relabel", "d1", "spcae", "--db", db).code == 1
    assert run("relabel", "d1", "spcae", "--db", db).code == 0
    assert "'spcae' beside 'space'" in asked[0]


def test_removing_a_category_says_how_many_documents_it_erases(trained, db):
    trained.relabel({"d1": ["food", "space"]})
    asked = []
    with pytest.raises(ConfirmationError):
        trained.remove_category("space", yes=lambda doubt: bool(asked.append(doubt)))
    assert "erases 8 documents with no other label" in asked[0]
    assert run("category", "remove", "space", "--yes", "--format", "json", "--db", db).json["removed"] == 8


def test_a_refused_first_import_leaves_no_store(tmp_path):
    with Store(tmp_path / "new.db") as store:
        with pytest.raises(ConfirmationError):
            store.train([(f"text {n}", f"subject {n}") for n in range(40)])
        with pytest.raises(NoStoreError):
            store.info()


@pytest.mark.parametrize(
    ("label", "name", "is_slip"),
    [
        ("crads", "cards", True),
        ("card", "cards", True),
        ("biling", "billing", True),
        ("billing.", "billing", True),
        ("\uff42\uff49\uff4c\uff4c\uff49\uff4e\uff47", "billing", True),
        ("lost card", "lost_card", True),
        ("BILLING", "billing", False),
        ("lost_crad", "lost_card", True),
        ("cpu", "cpi", False),
        ("aar_Latn", "afr_Latn", False),
        ("level2", "level1", False),
        ("-1", "1", False),
        ("A-", "A", False),
        ("timer", "time", False),
        ("体育", "教育", False),
    ],
)
def test_near_misses(label, name, is_slip):
    assert near_misses([label], [name, "other"]) == ({label: name} if is_slip else {})


def test_among_new_labels_only_punctuation_and_width_are_slips():
    wide = "\uff42illing"
    found = near_misses([wide, "billing.", "billing", "Billing", "Iceland", "Ireland"], [])
    assert found == {"billing.": "Billing", wide: "Billing"}


@pytest.mark.slow
@pytest.mark.parametrize(("new_db", "sync"), [("sqlite", False), ("postgres", True)], indirect=["new_db"])
def test_a_month_of_nightly_exports_trips_no_guard(db, tmp_path, sync):
    generator, tickets = random.Random(0), {}
    arrivals = iter(synthetic(400))
    with Store(db) as store:
        for day in range(1, 32):
            for document in (next(arrivals) for _ in range(40 if day == 1 else generator.randrange(12))):
                is_open = day > 1 and generator.random() < 0.5
                tickets[document.id] = [document.text, "" if is_open else document.labels[0]]
            if day == 9:
                tickets["gig"] = ["a violin concert", "music"]
            edited, moved, closed = (generator.sample(sorted(tickets), count) for count in (4, 3, 1))
            for name in edited:
                tickets[name][0] += " and a reply"
            for name in moved:
                tickets[name][1] = generator.choice(["sport", "food", "space", ""])
            del tickets[closed[0]]
            with (path := tmp_path / f"tickets-2026-01-{day:02}.csv").open("w", newline="") as file:
                csv.writer(file).writerows(
                    [["id", "text", "label"], *([x, *row] for x, row in tickets.items())]
                )
            assert store.train(path, sync=sync, source="tickets" if sync else None).revised
            open_rows = [Document(text, id=name) for name, (text, team) in tickets.items() if not team]
            store.classify(open_rows, save=True, inbox=True, min_confidence=0.6, source="tickets")
            store.relabel({generator.choice([x for x, (_, team) in tickets.items() if team]): "food"})
            for waiting in store.inbox(top=1):
                store.relabel({waiting.id: "sport"})
            if day == 15:
                store.rename_category("space", "sky")
        assert labels(store).keys() >= {name for name, (_, team) in tickets.items() if team}
        if sync:
            assert {row["id"] for row in store.export()} <= tickets.keys()


@pytest.mark.parametrize(
    "name", sorted(path.parent.name for path in ROOT.parent.glob("shared/corpora/*/train.jsonl.gz"))
)
def test_no_label_of_a_public_corpus_is_a_near_miss_of_another(name):
    with gzip.open(corpus(name, "train"), "rt", encoding="utf-8") as lines:
        names = {label for line in lines for label in json.loads(line)["labels"]}
    assert {x: found for x in names if (found := near_misses([x], sorted(names - {x})))} == {}

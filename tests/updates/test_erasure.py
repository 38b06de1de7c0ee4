"""A removed document is gone."""

import logging
import random
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from string import ascii_lowercase

import pytest
from support.helpers import every_table, in_full, labels, run, synthetic

from ngstore import Document, Store
from ngstore.errors import ConfirmationError, InputError

SECRET = Document("zyxwvutsrq owes qpqpqpqp money", ("food",), "person-4711")


def on_disk(path):
    return b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*"))


def test_no_table_keeps_a_trace(store):
    store.train([*synthetic(40), SECRET], model=["linear", "profile:n=7", "weighted"])
    store.relabel({SECRET.id: "space"})
    store.classify([SECRET], save=True)
    store.prepare("profile")

    assert all(trace in every_table(store) for trace in ("zyxwv", "qpqp", "person-4711"))
    store.remove(SECRET.id)
    assert not any(trace in every_table(store) for trace in ("zyxwv", "qpqp", "person-4711"))


def test_a_run_holds_no_text(store):
    store.train(synthetic(9))
    store.evaluate([SECRET])
    assert "zyxwv" not in every_table(store)


@pytest.mark.parametrize("how", ["remove", "edit", "sync", "redact", "category", "undo"])
@pytest.mark.slow
def test_the_file_and_its_log_keep_no_trace(tmp_path, how):
    path = tmp_path / "store.db"
    with Store(path) as store:
        store.train(synthetic(300), source="s", model=["weighted", "linear"])
        store.train([replace(SECRET, labels=("private",))], source="s")
        store.train(synthetic(300, seed=1, prefix="later"))
        store.prepare("linear")
        assert b"zyxwvutsrq owes" in on_disk(path)
        if how == "remove":
            store.remove(SECRET.id)
        elif how == "redact":
            store.train([replace(SECRET, text="")], yes=True)
        elif how == "category":
            store.remove_category("private", yes=True)
        elif how == "undo":
            store.undo(2, yes=True)
        else:
            edited = [Document("redacted", ("food",), SECRET.id)] * (how == "edit")
            store.train([*edited, *synthetic(300)], source="s", sync=True)
        assert b"zyxwv" not in on_disk(path)
        assert b"qpqp" not in on_disk(path)


def test_erasure_waits_for_an_older_reader_and_says_so(tmp_path, caplog):
    path = tmp_path / "store.db"
    with Store(path) as store, closing(sqlite3.connect(path)) as reader:
        store.train([SECRET, *synthetic(30)])
        reader.execute("begin")
        reader.execute("select count(*) from documents").fetchall()
        with caplog.at_level(logging.INFO, "ngstore"):
            store.remove(SECRET.id)
        assert "Erasure is pending" in caplog.text
        assert b"zyxwv" in on_disk(path)
        reader.rollback()
        store.categories()
        assert b"zyxwv" not in on_disk(path)


@pytest.mark.slow
def test_thousands_of_removals_leave_no_byte_in_a_large_file(tmp_path):
    generator, path = random.Random(1), tmp_path / "store.db"

    def word(prefix):
        return prefix + "".join(generator.choices(ascii_lowercase, k=10))

    ids = [word("zi") for _ in range(6000)]
    words = {name: [word("zq") for _ in range(40)] for name in ids}
    with Store(path) as store:
        for first in range(0, 6000, 1000):
            rows = (
                Document(" ".join(words[name]), ("ab"[n % 2],), name, {"note": words[name][0]})
                for n, name in enumerate(ids[first : first + 1000])
            )
            store.train(rows, model="weighted")
        store.relabel(dict.fromkeys(ids[::5], "c"))
        for first in range(3):
            store.remove(ids[first::6])
        assert path.stat().st_size > 20e6
        kept = [name for n, name in enumerate(ids) if n % 6 > 2]
        found = {match.decode() for match in re.findall(rb"z[iq][a-z]{10}", on_disk(path))}
    assert found >= set(kept)
    assert found.isdisjoint(x for name in set(ids).difference(kept) for x in (name, *words[name]))


def test_a_deferred_rewrite_is_pending_until_it_is_done(store, db):
    store.train([SECRET, *synthetic(9)])
    assert not store.info().erasure_pending
    assert run("remove", SECRET.id, "--no-compact", "--db", db).code == 0
    store.train(synthetic(12))
    assert "pending" in run("info", "--db", db).out
    assert run("db", "compact", "--db", db).code == 0
    assert not store.info().erasure_pending
    store.remove("d0", compact=False)
    store.remove("d1")
    assert not store.info().erasure_pending


def test_remove_reaches_an_id_that_has_only_saved_predictions(store):
    store.train(synthetic(9))
    store.classify([SECRET, Document("rocket", id="other")], save=True)
    assert store.remove(SECRET.id).missing == 1
    assert store.sql("select distinct document from predictions") == [{"document": "other"}]
    assert store.train([SECRET]).kept_out == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ids.txt", "d0\r\n\r\nd1\r\n007\r\n"),
        ("ids.csv", "\ufeffID\nd0\nd1\n007\n"),
        ("ids.csv", "asked;id\nMonday;d0\nMonday;d1\nFriday;007\n"),
        ("ids.jsonl", '{"id": "d0"}\n{"id": "d1"}\n{"id": "007"}\n'),
    ],
)
def test_remove_takes_a_file_and_can_keep_unknown_ids_out(tmp_path, name, content):
    (path := tmp_path / name).write_text(content, encoding="utf-8")
    with Store() as store:
        store.train(synthetic(4))
        with pytest.raises(InputError, match=r"the id '007'\. Nothing was changed"):
            store.remove_from(path)
        done = run("remove", "--file", path, "--missing-ok", "--format", "json").json
        assert (done["removed"], done["missing"], sorted(labels(store))) == (2, 1, ["d2", "d3"])
        assert store.train([replace(SECRET, id="007")]).kept_out == 1


def test_only_restore_removed_brings_back_what_was_removed(store):
    store.train(synthetic(9))
    store.remove("d1")
    store.remove_category("sport", yes=True)
    assert store.train(synthetic(9), override=True).kept_out == 4
    assert store.train(synthetic(9), restore_removed=True).added == 4
    assert store.train(synthetic(12)).added == 3


def test_an_emptied_text_is_a_redaction(store):
    store.train([SECRET, *synthetic(9)])
    rows = [{"id": SECRET.id, "text": " ", "label": ""}, {"id": "new", "text": "", "label": "food"}]
    with pytest.raises(
        ConfirmationError, match="empty text for 1 document in the store, such as 'person-4711'"
    ):
        store.train(rows)
    assert store.train(rows, keep_redacted=True).removed == 0
    summary = store.train(rows, yes=True)
    assert (summary.removed, summary.redacted) == (1, 1)
    assert store.train(rows).removed == 0
    assert store.train([SECRET]).kept_out == 1  # as from yesterday's file


def test_postgres_keeps_no_sample_of_the_texts(new_schema):
    with Store(new_schema()) as store:
        store.train([SECRET, *[replace(SECRET, id=f"person-{n}") for n in range(150)], *synthetic(60)])
        statistics = in_full(
            store.sql("select s::text from pg_stats as s where schemaname = current_schema()")
        )
        assert "food" in statistics
        assert not any(trace in statistics for trace in ("zyxwv", "qpqp", "person-"))
        assert store.compact() > 0

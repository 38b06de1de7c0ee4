"""A removed document is gone."""

import logging
import random
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from string import ascii_lowercase

import pytest
from support.helpers import synthetic

from ngstore import Document, Store
from ngstore.storage import schema

SECRET = Document("zyxwvutsrq owes qpqpqpqp money", ("food",), "person-4711")


def on_disk(path):
    return b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*"))


def test_no_table_keeps_a_trace(store):
    store.train([*synthetic(40), SECRET], model=["linear", "profile:n=7", "weighted"])
    store.relabel({SECRET.id: "space"})
    store.classify([SECRET], save=True)
    store.prepare("profile")

    def everything():
        return repr([store.sql(f"select * from {table}") for table in schema.metadata.tables])

    assert all(trace in everything() for trace in ("zyxwv", "qpqp", "person-4711"))
    store.remove(SECRET.id)
    assert not any(trace in everything() for trace in ("zyxwv", "qpqp", "person-4711"))


def test_a_run_holds_no_text(store):
    store.train(synthetic(9))
    store.evaluate([SECRET])
    assert "zyxwv" not in repr([store.sql(f"select * from {table}") for table in schema.metadata.tables])


@pytest.mark.parametrize("how", ["remove", "edit", "sync"])
def test_the_file_and_its_log_keep_no_trace(tmp_path, monkeypatch, how):
    monkeypatch.setattr("ngstore.storage.backends.sqlite.ALWAYS_COMPACTED_BYTES", 0)  # as for a large store
    path = tmp_path / "store.db"
    with Store(path) as store:
        store.train([SECRET, *synthetic(300)], source="s", model=["weighted", "linear"])
        store.train(synthetic(300, seed=1, prefix="later"))
        store.prepare("linear")
        assert b"zyxwvutsrq owes" in on_disk(path)
        if how == "remove":
            store.remove(SECRET.id)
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


@pytest.mark.parametrize("small", [True, False])
def test_a_rewrite_clears_the_stray_copies_of_many_removals(tmp_path, monkeypatch, small):
    monkeypatch.setattr("ngstore.storage.backends.sqlite.ALWAYS_COMPACTED_BYTES", 10**9 * small)
    generator, path = random.Random(1), tmp_path / "store.db"
    words = ["zq" + "".join(generator.choices(ascii_lowercase, k=10)) for _ in range(1500)]
    with Store(path) as store:
        for first in range(0, 1500, 300):
            store.train(
                Document(word, ("a",), str(n)) for n, word in enumerate(words[first : first + 300], first)
            )
        before = store.info().bytes
        store.remove(range(0, 1500, 2))
        assert (store.info().bytes < before) == small
        assert small or store.compact() < before
    assert set(re.findall(rb"zq[a-z]{10}", on_disk(path))).isdisjoint(word.encode() for word in words[::2])


def test_postgres_keeps_no_sample_of_the_texts(new_schema):
    with Store(new_schema()) as store:
        store.train([SECRET, *[replace(SECRET, id=f"person-{n}") for n in range(150)], *synthetic(60)])
        statistics = repr(store.sql("select s::text from pg_stats as s where schemaname = current_schema()"))
        assert "food" in statistics
        assert not any(trace in statistics for trace in ("zyxwv", "qpqp", "person-"))
        assert store.compact() > 0

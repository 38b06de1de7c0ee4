import logging
import subprocess
import sys

import pytest
from support.helpers import COMMAND, contents, synthetic, write_jsonl, writer_paused

from ngstore import Store
from ngstore.errors import StoreError

WRITER = """
import sys
from ngstore import Store

store, name = Store(sys.argv[1]), sys.argv[2]
for batch in range(6):
    store.train([(f"shared word {name}{batch}{n}", "ab"[n % 2]) for n in range(4)])
"""

# Every revision adds four documents of three words, so half of one would break these sums.
READER = """
import sys
from ngstore import Store

store, documents = Store(sys.argv[1]), 0
while documents < 98:
    [row] = store.sql('''select (select count(*) from documents) as documents,
        (select max(id) from revisions) as revision, (select sum(documents) from categories) as labels,
        (select sum(count) from category_profiles where unit = 'word' and n = 1) as words''')
    documents = row["documents"]
    assert documents == row["labels"] == row["words"] / 3 == 4 * row["revision"] - 2, row
    assert store.check() == []
    assert store.classify("one").label == "a"
"""


@pytest.mark.slow
def test_four_writers_and_two_readers(store, db):
    store.train([("shared word one", "a"), ("shared word two", "b")])
    scripts = [(WRITER, name) for name in "pqrs"] + [(READER, "")] * 2
    running = [subprocess.Popen([sys.executable, "-c", script, db, name]) for script, name in scripts]
    try:
        assert [process.wait(120) for process in running] == [0] * 6
    finally:
        for process in running:
            process.kill()
    assert (store.info().documents, store.info().revision, store.check()) == (98, 25, [])


@pytest.mark.slow
def test_two_processes_make_one_store_at_once(store, db, tmp_path):
    files = [write_jsonl(tmp_path / f"{name}.jsonl", synthetic(9, prefix=name)) for name in "ab"]
    running = [subprocess.Popen([*COMMAND, "train", file, "--db", db]) for file in files]
    assert [process.wait(120) for process in running] == [0, 0]
    assert (store.info().documents, store.check()) == (18, [])


def test_a_writer_waits_with_a_note_and_a_limit_while_readers_go_on(store, db, caplog):
    store.train(synthetic(40))
    with writer_paused(store), Store(db, wait=0.3) as other:
        assert other.classify("rocket launch").label == "space"  # its cache write gives way, too
        with caplog.at_level(logging.INFO, "ngstore"), pytest.raises(StoreError, match="`wait`"):
            other.remove("d0")
    assert "Waiting for another writer" in caplog.text


def test_a_reader_sees_one_revision_to_its_end(store, db):
    store.train(synthetic(700))
    before = list(store.export())
    rows = store.export()
    first = next(rows)
    with Store(db) as other:
        other.remove(["d98", "d99"])
    assert [first, *rows] == before
    assert len(contents(store)["documents"]) == 698

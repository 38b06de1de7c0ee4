"""Whatever cuts a writer off, the store is at the old revision or the new."""

import resource
import signal
import subprocess
import sys

import pytest
from support.helpers import connected, contents, spawn, synthetic, write_jsonl

from ngstore import Store
from ngstore.errors import NoStoreError, StoreError
from ngstore.storage.tables import revisions

# Runs the command, and sends itself a signal just after a named function of the store has returned.
CUT_OFF = """
import os, sys
from importlib import import_module
from ngstore.cli.main import main

module, name, number, *arguments = sys.argv[1:]
module = import_module(module)
real = getattr(module, name)

def then_signal(*given, **named):
    result = real(*given, **named)
    os.kill(os.getpid(), int(number))
    return result

setattr(module, name, then_signal)
main(arguments)
"""


def cut_off(module, name, number, *arguments):
    command = [sys.executable, "-c", CUT_OFF, module, name, str(int(number)), *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.fixture
def more(tmp_path):
    return write_jsonl(tmp_path / "more.jsonl", synthetic(400, seed=1, prefix="more"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "name", "committed"),
    [
        ("ngstore.storage.counting", "count_chunk", False),
        ("ngstore.storage.tables.counts", "add", False),
        ("ngstore.storage.tables.revisions", "add", False),
        ("ngstore.cli.commands.train", "show_update", True),
    ],
)
def test_killed(store, db, more, module, name, committed):
    store.train(synthetic(30))
    before = contents(store)
    assert cut_off(module, name, signal.SIGKILL, "train", more, "--db", db).returncode == -signal.SIGKILL
    assert (store.info().revision, store.info().documents) == ((2, 430) if committed else (1, 30))
    assert (contents(store) != before) == committed
    assert store.check() == []


def test_killed_while_making_the_store(store, db, more):
    cut_off("ngstore.storage.backends.base", "create_tables", signal.SIGKILL, "train", more, "--db", db)
    with pytest.raises(NoStoreError):
        store.info()
    assert store.train(more).added == 400


def test_ctrl_c_leaves_no_traceback(store, db, more):
    store.train(synthetic(30))
    done = cut_off("ngstore.storage.tables.counts", "add", signal.SIGINT, "train", more, "--db", db)
    assert (done.returncode, done.stderr.strip()) == (130, "")
    assert (store.info().revision, store.check()) == (1, [])


def test_a_full_disk(tmp_path, more):
    path = tmp_path / "store.db"
    with Store(path) as store:
        store.train(synthetic(30))
        before = contents(store)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size,) * 2)

    result = spawn("train", more, "--db", path, preexec_fn=limit)
    assert (result.code, "Traceback" in result.err, "disk space" in result.err) == (1, False, True)
    with Store(path) as store:
        assert (contents(store), store.check()) == (before, [])


def test_a_dropped_connection(new_schema, postgres, monkeypatch):
    import psycopg

    def drop(transaction, *_, **__):
        with psycopg.connect(postgres) as other:
            other.execute("select pg_terminate_backend(%s, 5000)", [transaction.raw.info.backend_pid])

    with Store(new_schema()) as store:
        store.train(synthetic(30))
        before = contents(store)
        with monkeypatch.context() as patch, pytest.raises(StoreError, match="The store is whole"):
            patch.setattr(revisions, "add", drop)
            store.train(synthetic(60, seed=1), yes=True)
        assert (contents(store), store.check()) == (before, [])


@pytest.mark.parametrize(
    ("damage", "found"),
    [
        ("update _counts set count = count + 1 where ngram = 'rocket'", "'rocket' in 'space'"),
        ("delete from _counts where ngram = 'goal'", "'goal'"),
        ("update _counts set ngram = 'far too many words' where ngram = 'rocket'", "no n-gram"),
        ("update _totals set documents = 1", "totals"),
        ("delete from _document_profiles where document = 3", "1 document profiles"),
        ("update _categories set documents = 99", "stored with 99"),
        ("delete from _document_labels where document = 2", "1 rows"),
        ("update _documents set text = 'edited by hand' where id = 'd4'", "'d4'"),
    ],
)
@pytest.mark.slow
def test_check_names_damage_and_repair_mends_it(store, db, damage, found):
    store.train(synthetic(30, noise=0))
    before = contents(store)
    with connected(db) as connection:
        connection.execute(damage)
    assert found in " ".join(difference.problem for difference in store.check())
    assert store.check(repair=True)
    assert store.check() == []
    assert contents(store) == before or "_documents" in damage

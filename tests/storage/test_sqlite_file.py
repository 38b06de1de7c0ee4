"""The file may be replaced, shared between users, or written by several processes."""

import os
import shutil
import sqlite3
import stat
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from sqlalchemy import create_engine
from support.helpers import connected, contents, require, run, synthetic, writer_paused

from ngstore import Store
from ngstore.errors import StoreError

OTHER = [(f"{word} {n}", word) for word in ("violin", "hammer") for n in range(200)]


def relink(new, path):
    path.unlink()
    path.symlink_to(new)


def train_anew(new, path):
    path.unlink()
    Store(path).train(OTHER)


@pytest.fixture
def files(tmp_path):
    Store(tmp_path / "s.db").train(synthetic(40))
    Store(tmp_path / "new.db").train(OTHER)
    return tmp_path / "new.db", tmp_path / "s.db"


@pytest.mark.parametrize("replace", [os.replace, shutil.copyfile, relink, train_anew])
def test_a_store_follows_its_file(files, replace):
    new, path = files
    with Store(path) as store:
        assert [store.classify("rocket").label for _ in range(3)] == ["space"] * 3
        store.remove("d0")
        replace(new, path)
        assert run("check", "--db", path).code == 0
        assert store.classify("violin").label == "violin"
        store.train([("a new one", "violin")])
    assert (Store(path).info().documents, Store(path).check()) == (401, [])


def test_an_engines_connection_to_a_replaced_file_is_dropped(files):
    new, path = files
    with Store(create_engine(f"sqlite:///{path}")) as store:
        assert store.info().documents == 40
        os.replace(new, path)
        store.train([("a new one", "violin")])
    assert (Store(path).info().documents, Store(path).check()) == (401, [])


@pytest.mark.parametrize("replace", [os.replace, shutil.copyfile])
def test_an_update_whose_file_is_replaced_fails_and_changes_nothing(files, replace):
    new, path = files
    expected = contents(Store(new))
    with writer_paused(Store(path)) as update:
        replace(new, path)
    with pytest.raises(StoreError, match="was replaced"):
        update.result()
    assert (contents(Store(path)), Store(path).check()) == (expected, [])


def test_no_checkpoint_runs_beside_a_write(files):
    """That is the race in which SQLite before 3.51.3 can lose commits."""
    _, path = files
    with Store(path) as store, connected(path) as reader:
        reader.execute("begin")
        reader.execute("select count(*) from documents").fetchall()
        store.train([("kept in the log", "food")])
        before = path.stat().st_mtime_ns
        with writer_paused(Store(path)) as update:
            reader.execute("rollback")
            assert store.info().documents == 41
            assert path.stat().st_mtime_ns == before
        assert (update.result().added, os.path.getsize(f"{path}-wal")) == (3, 0)


def test_an_engine_keeps_its_settings(files):
    engine = create_engine(f"sqlite:///{files[1]}", pool_size=1)
    settings = {"busy_timeout": 1234, "cache_size": -77, "secure_delete": 0, "wal_autocheckpoint": 55}
    with engine.connect() as connection:
        for name, value in settings.items():
            connection.exec_driver_sql(f"pragma {name} = {value}")
    with Store(engine) as store:
        store.remove("d0"), store.classify("rocket"), store.sql("select 1")
    with engine.connect() as connection:
        assert {name: connection.exec_driver_sql(f"pragma {name}").scalar() for name in settings} == settings
    engine.dispose()


def test_an_old_sqlite_is_refused_in_one_message(files, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 36, 0))
    result = run("info", "--db", files[1])
    assert (result.code, "needs 3.38 or later" in result.err, len(result.err.splitlines())) == (1, True, 1)


@pytest.mark.parametrize("name", [":memory:", "", "sqlite://", "sqlite:///:memory:"])
def test_a_store_in_memory_needs_an_engine(name):
    with pytest.raises(StoreError, match="needs a file"):
        Store(name)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
def test_a_copy_of_the_texts_is_as_private_as_the_store(files, tmp_path, monkeypatch, mode):
    monkeypatch.chdir(tmp_path)
    files[1].chmod(mode)
    Store(files[1]).evaluate()
    umask = os.umask(0o022)
    for command in ["db copy", "export", "audit -o", "report --html", "profile food -o"]:
        assert run(*command.split(), name := command.split()[0] + ".out", "--db", files[1]).code == 0
        assert stat.S_IMODE(os.stat(name).st_mode) == mode, command
    os.umask(umask)


# Another user may be unable to read this Python's own files, so all is imported before the change of user.
AS_A_USER = """
import os, sys
from ngstore import Store, NgstoreError

warm = Store(sys.argv[3])
warm.train([("one more", "food")]), warm.classify("rocket"), warm.classify("rocket"), list(warm.export())
os.setgid(int(sys.argv[1])), os.setuid(int(sys.argv[1]))
store = Store(sys.argv[2])
for line in sys.stdin:
    try:
        print(eval(line), flush=True)
    except NgstoreError as error:
        print(error, flush=True)
"""
OWNER, READER = 60001, 60002


@contextmanager
def user(number, path, warm):
    """A function that evaluates an expression in a long-lived process of that user."""
    command = [sys.executable, "-c", AS_A_USER, str(number), path, warm]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(expression):
            print(expression, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        yield ask


@pytest.mark.slow
@pytest.mark.parametrize("folder_mode", [0o755, 0o1777], ids=["read-only folder", "shared folder"])
def test_one_user_reads_while_another_writes(files, folder_mode):
    require(os.geteuid() == 0, "root, to act as two users")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "s.db")
        Store(path).train(synthetic(1200))
        for place, mode in ((folder, folder_mode), (path, 0o644)):
            os.chown(place, OWNER, OWNER)
            os.chmod(place, mode)
        with user(OWNER, path, files[0]) as owner, user(READER, path, files[1]) as reader:
            assert reader("[store.classify('rocket').revision for _ in range(3)]") == "[1, 1, 1]"
            assert "needs permission" in reader("store.remove('d0')")
            assert os.listdir(folder) == ["s.db"]
            assert owner("store.remove('d0').revision") == reader("store.classify('rocket').revision") == "2"

            assert reader("next(rows := store.export())['id']") == "d1"
            assert owner("store.remove(f'd{n}' for n in range(1, 1000)).removed") == "999"
            assert reader("Store(sys.argv[2]).info().documents") == "200"
            assert reader("1 + len(list(rows))") == "1199"

            assert {file.stat().st_uid for file in Path(folder).iterdir()} == {OWNER}
            assert reader("store.classify('rocket').revision") == "3"
            assert owner("store.check()") == "[]"
            assert os.listdir(folder) == ["s.db"]

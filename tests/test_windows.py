"""What differs on Windows, simulated."""

import mimetypes
import os
import runpy
import sqlite3
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

from ngstore import Document, Store
from ngstore.cli import wildcards
from ngstore.cli.main import main
from ngstore.runtime.sqlite_files import sqlite_uri
from ngstore.storage.backends import sqlite, sqlite_file
from ngstore.web.app import create_app
from ngstore.web.settings import Settings

DOCUMENTS = [Document("a refund", ("billing",), "1"), Document("zanzibar parcel", ("shipping",), "2")]


class Msvcrt:
    """Byte-range locks as Windows has them: exclusive, from the file's position, and owned by a handle."""

    LK_UNLCK, LK_NBLCK = 0, 2

    def __init__(self):
        self.held = set()

    def locking(self, descriptor, mode, length):
        file, start = os.fstat(descriptor), os.lseek(descriptor, 0, os.SEEK_CUR)
        assert start > file.st_size, "SQLite could not use the locked bytes"
        lock = (descriptor, file.st_ino, start, start + length)
        if mode == self.LK_UNLCK:
            self.held.remove(lock)
        elif any(inode == file.st_ino and a < start + length and start < b for _, inode, a, b in self.held):
            raise PermissionError
        else:
            self.held.add(lock)


@pytest.fixture
def windows_file(monkeypatch):
    """Load `SqliteFile` as Windows would, and have stores use it."""
    msvcrt = Msvcrt()
    with monkeypatch.context() as loading:
        loading.setitem(sys.modules, "msvcrt", msvcrt)
        loading.setitem(sys.modules, "sys", SimpleNamespace(**vars(sys) | {"platform": "win32"}))
        loaded = runpy.run_path(sqlite_file.__file__)["SqliteFile"]
    monkeypatch.setattr(sqlite, "SqliteFile", loaded)
    yield loaded
    assert not msvcrt.held


def test_an_erasure_empties_the_log_while_another_program_has_the_store_open(tmp_path, windows_file):
    with Store(path := tmp_path / "s.db") as store:
        store.train(DOCUMENTS[:1])
        with closing(sqlite3.connect(path)) as other:
            other.execute("select * from documents").fetchall()
            store.train(DOCUMENTS)
            store.remove("2")
            assert not store.info().erasure_pending
            assert Path(f"{path}-wal").stat().st_size == 0
            assert b"zanzibar" not in path.read_bytes()


def test_writers_share_their_lock_and_hold_off_a_checkpoint(tmp_path, windows_file):
    (tmp_path / "s.db-wal").touch()
    file = windows_file(tmp_path / "s.db")
    with file.writer_lock(), file.writer_lock(), file.checkpoint_lock() as allowed:
        assert not allowed
    with file.checkpoint_lock() as allowed:
        assert allowed


@pytest.mark.parametrize("name", [r"\\server\share\s.db", r"\\?\UNC\server\share\s.db", r"C:\ç 100%25#\s.db"])
def test_sqlite_is_given_a_windows_path_exactly(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)  # here, the whole path is an ordinary name for a file
    with closing(sqlite3.connect(sqlite_uri(PureWindowsPath(name), "mode=rwc"), uri=True)) as connection:
        connection.execute("create table t (x)")
    assert (tmp_path / name).is_file()


def test_the_registry_does_not_decide_the_type_of_a_script(tmp_path):
    for suffix in (".js", ".css"):
        mimetypes.add_type("text/plain", suffix)
    client = TestClient(
        create_app(Settings(str(tmp_path / "s.db"), token="secret")), base_url="http://localhost"
    )
    client.headers["Authorization"] = "Bearer secret"
    assert client.get("/static/page.js").headers["content-type"].startswith("text/javascript")
    assert client.get("/static/page.css").headers["content-type"].startswith("text/css")


def test_wildcards_are_expanded_in_input_paths_alone(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(wildcards, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.chdir(tmp_path)
    for number in (1, 2):
        Path(f"[old] {number}.csv").write_text(f"text,label\nword {number},c{number}\n")
    assert wildcards.expand_wildcards(["[old] ?.csv", "-", "*.x"]) == [
        "[old] 1.csv",
        "[old] 2.csv",
        "-",
        "*.x",
    ]
    for arguments in (["train", "*.csv"], ["classify", "--text", "*", "--format", "jsonl"]):
        capsys.readouterr()
        with pytest.raises(SystemExit, match="0"):
            main([*arguments, "--db", "s.db"])
    assert ".csv" not in capsys.readouterr().out
    with Store("s.db") as store:
        assert len(store.sql("select id from documents")) == 2

"""A store in one SQLite file."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import Connection, Engine, NullPool, QueuePool, Table, create_engine

from ngstore.errors import InputError, StoreError
from ngstore.ngrams.arrays import Ints
from ngstore.ngrams.tables import Counts
from ngstore.progress import note
from ngstore.store import schema
from ngstore.store.database import CountRows, Database, Mode, Transaction

_ROWS_PER_STATEMENT = 200
_NGRAMS_PER_SLAB = 50_000
_PATIENCE_MS = 250
#: Moving rows between pages can leave stray copies that secure_delete misses. Only a rewrite clears those.
_ALWAYS_COMPACTED_BYTES = 8_000_000

_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_DESCRIBING = {"table_info", "table_xinfo", "table_list", "index_list", "index_info"}


class SqliteTransaction(Transaction):
    def insert(self, table: Table, rows: Iterable[Sequence[Any]]) -> None:
        self.raw.executemany(f"INSERT INTO {table.name} VALUES ({','.join('?' * len(table.c))})", rows)

    def add_counts(self, scheme: int, deltas: Counts, *, first: bool) -> None:
        def statement(rows: int) -> str:
            # OR FAIL spares SQLite a journal for each statement; a failure rolls everything back anyway.
            insert = "INSERT OR FAIL INTO _counts VALUES " + ",".join([f"({scheme},?,?,?,?)"] * rows)
            merge = "count = count + excluded.count, documents = documents + excluded.documents"
            return (
                insert if first else f"{insert} ON CONFLICT (scheme, ngram, category) DO UPDATE SET {merge}"
            )

        for slab in deltas.slabs(_NGRAMS_PER_SLAB):
            rows = np.empty((len(slab.values), 4), object)
            rows[:, 0] = np.array(slab.ngrams.spell(), object)[slab.rows]
            rows[:, 1], rows[:, 2], rows[:, 3] = slab.columns, slab.values, slab.documents
            whole = len(rows) - len(rows) % _ROWS_PER_STATEMENT
            full = rows[:whole].reshape(-1, 4 * _ROWS_PER_STATEMENT).tolist()
            self.raw.executemany(statement(_ROWS_PER_STATEMENT), full)
            if whole < len(rows):
                self.raw.execute(statement(len(rows) - whole), rows[whole:].ravel().tolist())
            if lowered := rows[slab.documents < 0, 0].tolist():
                self.raw.execute(
                    "DELETE FROM _counts WHERE scheme = ? AND documents = 0 "
                    "AND ngram IN (SELECT value FROM json_each(?))",
                    (scheme, json.dumps(lowered, ensure_ascii=False)),
                )

    def counts_of(self, scheme: int, ngrams: Sequence[str]) -> tuple[Ints, CountRows]:
        places, rows = self._count_rows(
            "group_concat(wanted.key)",
            "json_each(?) AS wanted CROSS JOIN _counts ON scheme = ? AND ngram = wanted.value",
            (json.dumps(ngrams, ensure_ascii=False), scheme),
        )
        return _numbers(places), rows

    def counts_between(self, scheme: int, first: str, beyond: str | None) -> tuple[bytes | None, CountRows]:
        return self._count_rows(
            "CAST(group_concat(ngram, char(0)) AS BLOB)",
            "_counts WHERE scheme = ? AND ngram >= ?" + (" AND ngram < ?" if beyond else ""),
            (scheme, first, beyond) if beyond else (scheme, first),
        )

    def _count_rows(self, ngrams: str, rows: str, parameters: Sequence[object]) -> tuple[Any, CountRows]:
        # One string a column, which numpy parses, costs a third of what a tuple a row does.
        # The category and its documents are both below 2**31, so one number carries the two.
        width = self.next_number(schema.categories)
        columns = f"{ngrams}, group_concat(documents * {width} + category), group_concat(count)"
        first, both, counts = self.raw.execute(f"SELECT {columns} FROM {rows}", parameters).fetchone()
        documents, categories = np.divmod(_numbers(both), width)
        return first, CountRows(categories, _numbers(counts), documents)

    def query(self, statement: str) -> tuple[list[str], Iterator[Sequence[Any]]]:
        def authorize(action: int, subject: str | None, *_: object) -> int:
            # A first use of json_each is reported as an update of the catalogue, which nothing else may do.
            harmless = (action == sqlite3.SQLITE_PRAGMA and subject in _DESCRIBING) or (
                action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master"
            )
            return sqlite3.SQLITE_OK if action in _READING or harmless else sqlite3.SQLITE_DENY

        self.raw.set_authorizer(authorize)
        # Python looks for Ctrl-C only while it runs, so a long query must call back now and then.
        self.raw.set_progress_handler(lambda: 0, 1_000_000)
        try:
            cursor = self.raw.execute(statement)
            return [column[0] for column in cursor.description or ()], iter(cursor.fetchall())
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", None)
            if name == "SQLITE_INTERRUPT":
                raise KeyboardInterrupt from None
            reason = "the store is read-only here" if name == "SQLITE_AUTH" else error
            raise InputError(f"the query failed: {reason}") from None
        finally:
            self.raw.set_authorizer(None)
            self.raw.set_progress_handler(None, 0)

    def tables(self) -> set[str]:
        return {name for (name,) in self.raw.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def analyze(self) -> None:
        """Left undone: without statistics SQLite trusts the keys, which is right for every view."""

    def size(self) -> int:
        return int(self.sql("PRAGMA page_count").scalar() * self.sql("PRAGMA page_size").scalar())

    def make_room(self) -> None:
        """The file is the room."""


def _numbers(joined: str | None) -> Ints:
    return np.fromstring(joined or "", np.int64, sep=",")


class Sqlite(Database):
    def __init__(self, path: Path | None, wait: float, engine: Engine | None = None) -> None:
        """`path` is None only for an `engine` whose database is in memory."""
        self._path = path and path.resolve()
        owned = engine is None
        engine = engine or create_engine(
            "sqlite://",
            creator=self._open,
            isolation_level="AUTOCOMMIT",
            # An immutable connection would never notice a change.
            **({"poolclass": NullPool} if self._frozen() else {"poolclass": QueuePool, "max_overflow": -1}),
        )
        super().__init__(engine, str(path or "the database in memory"), wait, owned=owned)

    def _frozen(self) -> bool:
        """A store in a folder that cannot take a write-ahead log opens only as immutable."""
        return (
            bool(self._path)
            and not os.access(Path(self._path or "").parent, os.W_OK)
            and not self._log_size()
        )

    def _log_size(self) -> int:
        try:
            return os.path.getsize(f"{self._path}-wal")
        except OSError:
            return 0

    def _open(self) -> sqlite3.Connection:
        uri = Path(self._path or "").as_uri() + ("?immutable=1" if self._frozen() else "?mode=rwc")
        return sqlite3.connect(uri, uri=True, check_same_thread=False, isolation_level=None)

    def _connect(self, *, create: bool) -> Connection:
        if self._path and not self._path.is_file():
            if self._path.is_dir():
                raise self.not_a_store("it is a folder")
            if not create:
                raise self.missing()
            if not self._path.parent.is_dir():
                raise StoreError(
                    f"cannot make a store at {self.name}: there is no folder {self._path.parent}"
                )
        return self._engine.connect()

    def _begin(self, connection: Connection, mode: Mode, *, create: bool) -> Transaction:
        transaction = SqliteTransaction(connection)
        raw = transaction.raw
        if mode == "read":
            raw.execute("PRAGMA busy_timeout = 30000")
            raw.execute("BEGIN")
            return transaction

        def begin() -> None:
            if create and not transaction.tables():
                raw.execute("PRAGMA journal_mode = WAL")
            raw.execute("PRAGMA secure_delete = ON")
            raw.execute("PRAGMA cache_size = -65536")
            raw.execute("BEGIN IMMEDIATE")

        raw.execute(f"PRAGMA busy_timeout = {_PATIENCE_MS if mode == 'write' else 0}")
        if mode == "write":
            self._queue(begin)
        else:
            begin()
        return transaction

    def _queue(self, begin: Callable[[], None]) -> None:
        """Wait in short steps, between which Ctrl-C is heard."""
        started, told = time.monotonic(), False
        while True:
            try:
                return begin()
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise
            if not told:
                note(f"Waiting for another writer to finish with {self.name}.")
                told = True
            if time.monotonic() - started >= self.wait:
                raise self._timed_out()
            time.sleep(0.01)

    def _vacuum(self, transaction: Transaction) -> None:
        self._queue(lambda: transaction.raw.execute("VACUUM"))

    def _after_commit(self, transaction: Transaction, mode: Mode) -> None:
        """Empty the log, which holds old copies of pages. Readers try too: the last one was what held it."""
        if transaction.erased and transaction.size() <= _ALWAYS_COMPACTED_BYTES:
            with suppress(sqlite3.Error):
                transaction.raw.execute("VACUUM")
        if not self._log_size():
            return
        busy = True
        with suppress(sqlite3.Error):
            transaction.raw.execute(f"PRAGMA busy_timeout = {_PATIENCE_MS if transaction.erased else 0}")
            busy = transaction.raw.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        if busy and transaction.erased:
            note(
                "Erasure is pending: another connection is still using the store. The old text leaves the "
                "file when the last one closes, or with the next ngstore command after it has finished."
            )

    def _explain(self, error: Any) -> str:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_NOTADB":
            return str(self.not_a_store("it is not an SQLite database"))
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            return f"{self.name}: {error}. Nothing was changed; free some disk space and try again."
        if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
            return f"{self.name}: {error}. Check the permissions of the file and of its folder."
        return f"{self.name}: {error}. Nothing was changed."

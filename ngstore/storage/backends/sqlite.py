"""The SQLite backend, which keeps a store in one file."""

import json
import os
import sqlite3
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import Connection, Engine, NullPool, Table, create_engine

from ngstore.errors import InputError, StoreError
from ngstore.ngrams.arrays import Ints
from ngstore.ngrams.sparse import Counts
from ngstore.results import Rows
from ngstore.runtime.sqlite_files import sqlite_uri
from ngstore.storage import schema
from ngstore.storage.backends.base import (
    COUNTS,
    PRIVATE_MODE,
    CountColumns,
    Database,
    Extent,
    Mode,
    Transaction,
    column_list,
    rolled_back_on_error,
)
from ngstore.storage.backends.lines import Lines, entry_batches, for_json
from ngstore.storage.backends.parameters import Parameters, bound
from ngstore.storage.backends.sqlite_file import SqliteFile, settled_version

#: This version is the first with `->>` and built-in JSON. Before 3.37, `group_concat` drops a NUL separator.
OLDEST_SQLITE = (3, 38)

_OPEN_FILE = "ngstore.file"
#: The pragmas that a transaction changes on its connection.
_SETTINGS = ("busy_timeout", "secure_delete", "cache_size", "wal_autocheckpoint")
_BUSY_TIMEOUT_MS = 250
_SHORT_BUSY_TIMEOUT_MS = 20

_JSON_PARAMETER = "json_each(CAST(? AS TEXT))"
# Without a WHERE clause, SQLite would take ON for the start of a join's condition.
_MERGE = """WHERE true ON CONFLICT (scheme, ngram, category)
    DO UPDATE SET count = count + excluded.count, documents = documents + excluded.documents"""

_READ_ACTIONS = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
_READ_ONLY_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "index_info"}


class SqliteTransaction(Transaction):
    def insert_values(self, table: Table, rows: Iterable[Sequence[Any]]) -> None:
        places = ",".join("?" * len(table.columns))
        self.raw.executemany(f"INSERT INTO {table.name} ({column_list(table)}) VALUES ({places})", rows)

    def add_counts(self, scheme: int, deltas: Counts, extent: Extent) -> None:
        merge = "" if extent == "first" else _MERGE
        for lines, rows, (categories, counts, documents) in entry_batches(deltas, for_json):
            self._insert_counts(scheme, lines, rows, (categories, counts, documents), merge)
            if len(lowered := rows[documents < 0]):
                self.raw.execute(
                    "DELETE FROM _counts WHERE scheme = ? AND documents = 0 "
                    f"AND ngram IN (SELECT value FROM {_JSON_PARAMETER})",
                    (scheme, b"[%s]" % lines.format('"%",', lowered)[0][:-1]),
                )

    def _insert_counts(
        self, scheme: int, lines: Lines, rows: Ints, columns: Sequence[Ints], merge: str
    ) -> None:
        """Insert rows as one JSON object, which needs no Python object for each value.

        A key is an n-gram, and is repeated for each category. Its value has the `columns` as bit fields.
        """
        packed, fields, shift = np.zeros(len(rows), np.int64), [], 0
        for column in columns:
            lowest = int(column.min())
            bits = (int(column.max()) - lowest).bit_length()
            packed |= np.subtract(column, lowest, dtype=np.int64) << shift
            fields.append(f"(value >> {shift} & {2**bits - 1}) + {lowest}")
            shift += bits
        if shift > 63:
            for half in (slice(len(rows) // 2), slice(len(rows) // 2, None)):
                self._insert_counts(scheme, lines, rows[half], [column[half] for column in columns], merge)
            return
        # OR FAIL spares SQLite a journal for each statement; a failure rolls everything back anyway.
        self.raw.execute(
            f"INSERT OR FAIL INTO {COUNTS} SELECT ?, key, {', '.join(fields)} FROM {_JSON_PARAMETER} {merge}",
            (scheme, b"{%s}" % lines.format('"%":%,', rows, packed)[0][:-1]),
        )

    def counts_of(self, scheme: int, ngrams: Sequence[str]) -> tuple[Ints, CountColumns]:
        places, rows = self._count_rows(
            "group_concat(wanted.key)",
            "json_each(?) AS wanted CROSS JOIN _counts ON scheme = ? AND ngram = wanted.value",
            (json.dumps(ngrams, ensure_ascii=False), scheme),
        )
        return _numbers(places), rows

    def counts_between(
        self, scheme: int, first: str, beyond: str | None
    ) -> tuple[bytes | None, CountColumns]:
        return self._count_rows(
            "CAST(group_concat(ngram, char(0)) AS BLOB)",
            "_counts WHERE scheme = ? AND ngram >= ?" + (" AND ngram < ?" if beyond else ""),
            (scheme, first, beyond) if beyond else (scheme, first),
        )

    def _count_rows(self, ngrams: str, rows: str, parameters: Sequence[object]) -> tuple[Any, CountColumns]:
        """Read count rows as one string per column, which costs a third as much as a tuple per row.

        `ngrams` is the SQL aggregate that identifies the rows' n-grams, and `rows` is the FROM clause.
        """
        # The category id and the document count are both below 2**31, so one number can carry both.
        width = self.next_number(schema.categories)
        columns = f"{ngrams}, group_concat(documents * {width} + category), group_concat(count)"
        first, both, counts = self.raw.execute(f"SELECT {columns} FROM {rows}", parameters).fetchone()
        documents, categories = np.divmod(_numbers(both), width)
        return first, CountColumns(categories, _numbers(counts), documents)

    def query(self, statement: str, parameters: Parameters = ()) -> Rows:
        def authorize(action: int, subject: str | None, *_: object) -> int:
            # A first use of json_each is reported as an update of the catalogue, which nothing else may do.
            harmless = (action == sqlite3.SQLITE_PRAGMA and subject in _READ_ONLY_PRAGMAS) or (
                action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master"
            )
            return sqlite3.SQLITE_OK if action in _READ_ACTIONS or harmless else sqlite3.SQLITE_DENY

        self.raw.set_authorizer(authorize)
        # Python handles Ctrl-C only while Python code runs, so a long query must call back periodically.
        self.raw.set_progress_handler(lambda: 0, 1_000_000)
        try:
            cursor = self.raw.execute(statement, bound(parameters, infers_types=False))
            return Rows((column[0] for column in cursor.description or ()), cursor)
        except (sqlite3.Error, OverflowError) as error:
            name = getattr(error, "sqlite_errorname", None)
            if name == "SQLITE_INTERRUPT":
                raise KeyboardInterrupt from None
            reason = "the store is read-only here" if name == "SQLITE_AUTH" else error
            raise InputError(f"the query failed: {reason}", parameter="query") from None
        finally:
            self.raw.set_authorizer(None)
            self.raw.set_progress_handler(None, 0)

    def tables(self) -> set[str]:
        return {name for (name,) in self.raw.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def analyze(self) -> None:
        """Do nothing. Without statistics SQLite relies on the keys, which suits every view."""

    def size(self) -> int:
        statement = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int(self.raw.execute(statement).fetchone()[0])

    def create_namespace(self) -> None:
        """Do nothing, because SQLite creates the file when it connects."""


def _numbers(joined: str | None) -> Ints:
    """Parse comma-separated integers."""
    return np.fromstring(joined or "", np.int64, sep=",")


class Sqlite(Database):
    """A store in SQLite. No connection outlives its transaction, so the file can be replaced between two."""

    def __init__(self, path: Path | None, wait: float, engine: Engine | None = None) -> None:
        """Prepare to open the file at `path`, which is None only for an `engine` that is in memory."""
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise StoreError(
                f"this Python has SQLite {sqlite3.sqlite_version}, and a store needs "
                f"{'.'.join(map(str, OLDEST_SQLITE))} or later: use a newer Python or SQLite, or Postgres"
            )
        self._path = path and path.absolute()
        #: Holds the URI that the engine's next connection in this thread will open.
        self._next_connection = threading.local()
        owned = engine is None
        engine = engine or create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(self._next_connection.uri, uri=True, check_same_thread=False),
            isolation_level="AUTOCOMMIT",
            poolclass=NullPool,
        )
        super().__init__(engine, str(path or "the database in memory"), wait, owned=owned)

    def file_mode(self) -> int:
        found = self._path.stat().st_mode if self._path and self._path.exists() else PRIVATE_MODE
        return found & 0o666 | PRIVATE_MODE

    def has_log(self) -> bool:
        return bool(self._path and SqliteFile(self._path).log_size())

    def file_version(self) -> Hashable:
        return settled_version(str(self._path)) if self._path and self._owned else None

    def reserve(self, mode: int) -> None:
        if self._path:
            with suppress(OSError):  # Either the file exists, or connecting will report the problem.
                os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, mode))

    @contextmanager
    def _transaction(self, mode: Mode, *, create: bool) -> Iterator[Transaction]:
        file = SqliteFile(self._path) if self._path else None
        writable = not file or file.is_writable()
        with self._connection(file, mode, create=create, writable=writable) as connection:
            transaction = SqliteTransaction(connection)
            with rolled_back_on_error(transaction), ExitStack() as locks:
                self._begin(transaction, mode, create=create)
                if file and mode != "read":
                    locks.enter_context(file.writer_lock())
                with self._detecting_replacement(file, connection, mode):
                    yield transaction
                transaction.raw.execute("ROLLBACK" if mode == "read" else "COMMIT")
                if transaction.rewrite:
                    self._retry_while_busy(lambda: transaction.raw.execute("VACUUM"))
            if file and writable:
                _checkpoint(file, transaction)

    @contextmanager
    def _connection(
        self, file: SqliteFile | None, mode: Mode, *, create: bool, writable: bool
    ) -> Iterator[Connection]:
        """Check that the file exists and allows this mode, and open a connection for one transaction."""
        if file and not file.path.is_file():
            if file.path.is_dir():
                raise self.not_a_store("it is a folder")
            if not create:
                raise self.missing()
            if not file.path.parent.is_dir():
                raise StoreError(f"cannot make a store at {self.name}: there is no folder {file.path.parent}")
        if mode != "read" and not writable:
            message = f"cannot change {self.name}: that needs permission to write it and its folder"
            raise StoreError(message, code="read_only")
        with ExitStack() as stack:
            if file and self._owned:
                if writable:
                    access = "mode=rwc" if create else "mode=rw"
                else:
                    access = stack.enter_context(file.read_only_access())
                self._next_connection.uri = sqlite_uri(file.path, access)
            connection = stack.enter_context(self._connect(file))
            if not self._owned:
                stack.enter_context(_settings_restored(connection.connection.driver_connection))
            yield connection

    def _connect(self, file: SqliteFile | None) -> Connection:
        """Return a connection, discarding any pooled one whose file has since been replaced."""
        while True:
            version = file.version() if file else None
            connection = self._engine.connect()
            version = version or (file.version() if file else None)
            identity = version and version.identity
            if connection.info.setdefault(_OPEN_FILE, identity) == identity:
                return connection
            connection.invalidate()
            connection.close()

    def _begin(self, transaction: Transaction, mode: Mode, *, create: bool) -> None:
        """Set the connection's pragmas and begin a transaction. A writer waits for the write lock."""
        raw = transaction.raw
        if mode == "read":
            raw.execute("PRAGMA busy_timeout = 30000")
            raw.execute("BEGIN")
            raw.execute("PRAGMA schema_version")  # The first read fixes the transaction's snapshot.
            return

        def begin() -> None:
            if create and not transaction.tables():
                raw.execute("PRAGMA journal_mode = WAL")
            raw.execute("PRAGMA secure_delete = ON")
            raw.execute("PRAGMA cache_size = -65536")
            raw.execute("PRAGMA wal_autocheckpoint = 0")  # Only `_checkpoint` may do it, under its lock.
            raw.execute("BEGIN IMMEDIATE")

        # Even the mode `try` waits briefly, because a connection that is closing locks the file.
        raw.execute(
            f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_MS if mode == 'write' else _SHORT_BUSY_TIMEOUT_MS}"
        )
        if mode == "write":
            self._retry_while_busy(begin)
        else:
            begin()

    @contextmanager
    def _detecting_replacement(
        self, file: SqliteFile | None, connection: Connection, mode: Mode
    ) -> Iterator[None]:
        """Raise an error if the file is replaced or overwritten during the block.

        This error takes the place of any other error that the replacement caused.
        """
        if not file:
            yield
            return
        # No checkpoint can change the file under a writer, or under a reader that found the log empty.
        log_size = file.log_size()
        must_not_change = not log_size if mode == "read" else log_size is not None
        before = file.version()
        try:
            yield
        finally:
            after = file.version()
            same_file = bool(after and after.identity == connection.info[_OPEN_FILE])
            overwritten = same_file and must_not_change and after != before
            # A file that was only moved away is still intact, so a reader may finish with it.
            if overwritten or (not same_file and mode != "read"):
                cause = f"{self.name} was replaced or overwritten while in use"
                raise StoreError(f"{cause}. Nothing was changed: try again.", code="replaced")

    def _retry_while_busy(self, begin: Callable[[], object]) -> None:
        """Call `begin` until it stops failing with SQLITE_BUSY, or until `wait` runs out."""

        def acquired() -> bool:
            try:
                begin()
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise
                return False
            return True

        self._wait_for_write_lock(acquired)

    def _describe_error(self, error: Any) -> str:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_NOTADB":
            return self.not_a_store("it is not an SQLite database").message
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            return f"{self.name}: {error}. Nothing was changed; free some disk space and try again."
        if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
            return f"{self.name}: {error}. Check the permissions of the file and of its folder."
        return f"{self.name}: {error}. Nothing was changed."


def _checkpoint(file: SqliteFile, transaction: Transaction) -> None:
    """Copy the write-ahead log into the file and truncate it, if that is safe now.

    The log may hold old copies of erased text. Readers try too, because an open reader may be what prevented
    the writer's checkpoint.
    """
    if not file.log_size():
        return
    with suppress(sqlite3.Error), file.checkpoint_lock() as allowed:
        if allowed:
            transaction.raw.execute(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_MS if transaction.rewrite else 0}")
            transaction.raw.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def _settings_restored(raw: Any) -> Iterator[None]:
    """Restore the pragmas of a caller's connection when the block ends."""
    before = {name: raw.execute(f"PRAGMA {name}").fetchone()[0] for name in _SETTINGS}
    if before["secure_delete"] == 2:  # SQLite reports FAST as 2, but does not accept 2 for it.
        before["secure_delete"] = "FAST"
    try:
        yield
    finally:
        for name, value in before.items():
            raw.execute(f"PRAGMA {name} = {value}")

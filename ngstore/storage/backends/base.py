"""The interface that both backends implement: a database, and transactions on it."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from itertools import islice
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypeVar

from sqlalchemy import Connection, CursorResult, Engine, Executable, Select, Table, func, select, text
from sqlalchemy.exc import DBAPIError

from ngstore.errors import NoStoreError, StoreError
from ngstore.messages import Message
from ngstore.ngrams.arrays import Ints
from ngstore.ngrams.sparse import Counts
from ngstore.results import Rows
from ngstore.runtime.progress import note
from ngstore.storage import schema
from ngstore.storage.backends.parameters import Parameters
from ngstore.storage.migrate import create_tables
from ngstore.storage.schema import StateRow

T = TypeVar("T")

_JSON = json.JSONEncoder(ensure_ascii=False)

#: The mode `try` is a write that gives up at once if another writer holds the lock.
Mode = Literal["read", "write", "try"]

#: How much of a scheme a write changes: it adds the first rows, or changes a large or a small share.
Extent = Literal["first", "large", "small"]

#: The number of seconds that a writer waits for the write lock.
DEFAULT_WAIT = 600.0

PRIVATE_MODE = 0o600
#: The table and the columns that `add_counts` writes, in the order of its values.
COUNTS = "_counts (scheme, ngram, category, count, documents)"

_STATE = select(schema.state)
_VERSION = text(f"SELECT version_num FROM {schema.VERSION_TABLE}")


class CountColumns(NamedTuple):
    """Rows of the counts table as parallel arrays, without their n-grams."""

    categories: Ints
    counts: Ints
    documents: Ints


class Transaction(ABC):
    """An open transaction. Each subclass reads and writes in bulk in its database's fastest way."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        #: A monotonic time. The transaction sees everything that was committed before it.
        self.began = time.monotonic()
        #: The driver's own connection.
        self.raw: Any = connection.connection.driver_connection
        #: How many texts a writer has deleted or replaced.
        self.erased = 0
        #: If this is set, the store is vacuumed after the commit. It says whether to wait for older readers.
        self.rewrite: Literal["patiently", "at once"] | None = None
        #: Whether the store itself was made in this transaction.
        self.created = False
        self._state: StateRow | None = None

    def run(self, statement: Executable, parameters: Any = None) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement, parameters)

    def rows(self, kind: type[T], query: Executable) -> list[T]:
        """Run a query and return each row as a `kind`, a dataclass whose fields are the query's columns."""
        result = self.run(query)
        names = list(result.keys())
        return [kind(**dict(zip(names, row, strict=True))) for row in result]

    def rows_in(self, query: Select[*tuple[Any, ...]], column: Any, values: Iterable[Any]) -> Iterator[Any]:
        """Yield the query's rows in which `column` has one of the values, however many values there are."""
        for batch in batches(values):
            yield from self.run(query.where(column.in_(batch)))

    @property
    def state(self) -> StateRow:
        """The single row of the store's state table, which is cached until `set_state` changes it."""
        if self._state is None:
            [self._state] = self.rows(StateRow, _STATE)
        return self._state

    def set_state(self, **values: object) -> None:
        self.run(schema.state.update().values(**values))
        self._state = None

    def next_number(self, table: Table) -> int:
        """Return the next unused value of a table's integer primary key."""
        return int(self.run(select(func.max(*table.primary_key))).scalar() or 0) + 1

    def delete(self, column: Any, values: Iterable[Any]) -> None:
        """Delete the rows of a column's table in which the column has one of these values."""
        for batch in batches(values):
            self.run(column.table.delete().where(column.in_(batch)))

    def insert(self, table: Table, rows: Iterable[object]) -> None:
        """Insert rows that are instances of the table's dataclass."""
        self.insert_values(table, map(attrgetter(*table.c.keys()), rows))

    @abstractmethod
    def insert_values(self, table: Table, rows: Iterable[Sequence[Any]]) -> None:
        """Insert rows that are sequences of values, in the order of `table.columns`."""

    @abstractmethod
    def add_counts(self, scheme: int, deltas: Counts, extent: Extent) -> None:
        """Add signed counts to a scheme's rows, and delete the rows that reach zero.

        The columns of `deltas` are category ids.
        """

    @abstractmethod
    def counts_of(self, scheme: int, ngrams: Sequence[str]) -> tuple[Ints, CountColumns]:
        """Look up n-grams. Return the index in `ngrams` of each row found, and the rows."""

    @abstractmethod
    def counts_between(
        self, scheme: int, first: str, beyond: str | None
    ) -> tuple[bytes | None, CountColumns]:
        """Read the rows whose n-gram is at least `first` and, if `beyond` is given, less than `beyond`.

        Return their n-grams as NUL-separated UTF-8, or None if there are none, and the rows.
        """

    @abstractmethod
    def query(self, statement: str, parameters: Parameters = ()) -> Rows:
        """Run one SQL statement from the user. The database itself prevents it from writing."""

    @abstractmethod
    def tables(self) -> set[str]:
        """Return the names of the tables in the store's file or schema."""

    @abstractmethod
    def analyze(self) -> None:
        """Update the query planner's statistics after a bulk load."""

    @abstractmethod
    def size(self) -> int:
        """Return the store's size on disk, in bytes."""

    @abstractmethod
    def create_namespace(self) -> None:
        """Create the schema in which the first migration will create its tables."""

    @contextmanager
    def keeping_grants(self) -> Iterator[None]:
        """Preserve roles' privileges while the block migrates the schema. Only Postgres has any."""
        yield


class Database(ABC):
    """The place where a store is kept. It opens transactions, and checks the store's format in each."""

    def __init__(self, engine: Engine, name: str, wait: float, *, owned: bool) -> None:
        # ngstore issues BEGIN itself, because the drivers begin too late for a SELECT or for DDL.
        self._engine = engine if owned else engine.execution_options(isolation_level="AUTOCOMMIT")
        self._owned = owned
        #: The name to show in messages. It never contains a password.
        self.name = name
        self.wait = wait
        #: The store's revision after the last write through this object.
        self.own_revision = 0

    def close(self) -> None:
        """Close the pooled connections, unless the engine belongs to the caller."""
        if self._owned:
            self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """Open a read-only transaction, which sees one revision from start to end."""
        with self.transaction("read") as transaction:
            self.require_format(self.format(transaction))
            yield transaction

    @contextmanager
    def writing(self, *, create: bool = False, wait: bool = True) -> Iterator[Transaction]:
        """Open a transaction that holds the write lock, and commits when the block ends without an error.

        With `create`, a missing store is created. With `wait=False`, the call fails if another writer is
        active.
        """
        with self.transaction("write" if wait else "try", create=create) as transaction:
            found = self.format(transaction)
            if found is None and create:
                transaction.create_namespace()
                create_tables(transaction.connection)
                transaction.created = True
            else:
                self.require_format(found)
            yield transaction
            if wait:  # Only writes to the cache do not wait, and they make no revision.
                self.own_revision = transaction.state.revision

    @contextmanager
    def transaction(self, mode: Mode, *, create: bool = False) -> Iterator[Transaction]:
        """Open a transaction without checking the format, and turn driver errors into `StoreError`."""
        try:
            with self._transaction(mode, create=create) as transaction:
                yield transaction
        except (DBAPIError, self._engine.dialect.loaded_dbapi.Error) as error:
            raise StoreError(self._describe_error(getattr(error, "orig", error))) from None

    def format(self, transaction: Transaction) -> str | None:
        """Return the id of the last migration applied, or None if the database is empty."""
        tables = transaction.tables()
        if schema.VERSION_TABLE in tables:
            return str(transaction.run(_VERSION).scalar())
        if tables:
            raise self.not_a_store(f"it holds other tables, such as '{min(tables)}'")
        return None

    def exists(self) -> bool:
        try:
            with self.transaction("read") as transaction:
                return self.format(transaction) is not None
        except NoStoreError:
            return False

    def missing(self) -> NoStoreError:
        """Return the error which says that no store exists here."""
        template = (
            "there is no store at {name}: make one with {command.train}, or name another with {option.db}"
        )
        return NoStoreError(Message(template, name=self.name), parameter="db")

    def not_a_store(self, reason: str) -> StoreError:
        """Return the error which says that this place holds something other than a store."""
        template = "{name} is not an ngstore store: {reason}. Name another place with {option.db}."
        return StoreError(
            Message(template, name=self.name, reason=reason), code="not_a_store", parameter="db"
        )

    def require_format(self, found: str | None, *, older_will_do: bool = False) -> str:
        """Return the format `found`, or raise an error if this version of ngstore cannot use it."""
        if found is None:
            raise self.missing()
        if found > schema.FORMAT:
            message = f"{self.name} has format {found}, newer than this ngstore's {schema.FORMAT}"
            raise StoreError(f"{message}: upgrade ngstore", code="newer_format")
        if found < schema.FORMAT and not older_will_do:
            cause = f"{self.name} has format {found}, older than this ngstore's {schema.FORMAT}"
            raise StoreError(Message("{cause}: run {command.upgrade}", cause=cause), code="older_format")
        return found

    def _wait_for_write_lock(self, acquired: Callable[[], bool]) -> None:
        """Call `acquired` until it takes the lock or `wait` runs out. Polling lets Ctrl-C interrupt."""
        deadline = time.monotonic() + self.wait
        if acquired():
            return
        note(f"Waiting for another writer to finish with {self.name}.")
        while time.monotonic() < deadline:
            time.sleep(0.01)
            if acquired():
                return
        raise self._lock_timeout_error()

    def _lock_timeout_error(self) -> StoreError:
        template = "another writer still held {name} after {wait:g} s: try again, or raise {option.wait}"
        return StoreError(Message(template, name=self.name, wait=self.wait), code="busy", parameter="wait")

    def has_log(self) -> bool:
        """Return whether a write-ahead log holds pages that are waiting for a checkpoint."""
        return False

    def file_version(self) -> Hashable:
        """Return a value that changes whenever the store does, or None if only a query can tell."""
        return None

    def file_mode(self) -> int:
        """Return the widest permissions that a file holding this store's texts should have."""
        return PRIVATE_MODE

    def reserve(self, mode: int) -> None:  # noqa: B027 (a server has no file)
        """Create the empty file of a new store, with at most these permissions."""

    @abstractmethod
    def _transaction(self, mode: Mode, *, create: bool) -> AbstractContextManager[Transaction]:
        """Begin a transaction. Commit a write when the block ends, and always roll a read back."""

    @abstractmethod
    def _describe_error(self, error: Any) -> str:
        """Return a message for the user that explains an error from the database driver."""


@contextmanager
def rolled_back_on_error(transaction: Transaction) -> Iterator[None]:
    """Roll the transaction back if the block raises an exception."""
    try:
        yield
    except BaseException:
        with suppress(Exception):  # A full disk or a lost connection may have ended the transaction already.
            transaction.raw.execute("ROLLBACK")
        raise


def column_list(table: Table) -> str:
    """Return the table's quoted column names, separated by commas."""
    return ", ".join(f'"{column.name}"' for column in table.columns)


def batches(items: Iterable[T], size: int = 5_000) -> Iterator[list[T]]:
    """Split items into lists of at most `size`. The default fits one statement's parameter limit."""
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def to_json(value: object) -> str:
    return _JSON.encode(value)


def now() -> str:
    """Return the current time in UTC, in the ISO 8601 form that the tables use."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

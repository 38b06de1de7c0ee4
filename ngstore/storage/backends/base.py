"""What SQLite and Postgres have in common: transactions that begin by checking the store's format."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from itertools import islice
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypeVar

from sqlalchemy import Connection, CursorResult, Engine, Executable, Table, func, select, text
from sqlalchemy.exc import DBAPIError

from ngstore.errors import NoStoreError, StoreError
from ngstore.ngrams.arrays import Ints
from ngstore.ngrams.sparse import Counts
from ngstore.results import Rows
from ngstore.runtime.progress import note
from ngstore.storage import schema
from ngstore.storage.backends.parameters import Parameters
from ngstore.storage.migrate import migrate
from ngstore.storage.schema import StateRow

T = TypeVar("T")

#: `try` is a write that gives up at once if another is under way.
Mode = Literal["read", "write", "try"]

#: Whether some counts are a scheme's first, or else whether they change a large share of its rows.
Extent = Literal["first", "large", "small"]

#: Seconds that a writer waits for its turn.
DEFAULT_WAIT = 600.0

PRIVATE_MODE = 0o600
#: The table and the columns that `add_counts` writes, in the order of its values.
COUNTS = "_counts (scheme, ngram, category, count, documents)"

_STATE = select(schema.state)
_VERSION = text(f"SELECT version_num FROM {schema.VERSION_TABLE}")


class CountColumns(NamedTuple):
    """Rows of category counts by column, without their n-grams."""

    categories: Ints
    counts: Ints
    documents: Ints


class Transaction(ABC):
    """A subclass moves rows in bulk, in the way that is quickest on its database."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        #: The driver's own connection.
        self.raw: Any = connection.connection.driver_connection
        #: How many texts a writer has deleted or replaced.
        self.erased = 0
        #: Set to have the store rewritten once this has committed.
        self.rewrite: Literal["patiently", "at once"] | None = None
        #: Whether the store itself was made in this transaction.
        self.created = False
        self._state: StateRow | None = None

    def run(self, statement: Executable, parameters: Any = None) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement, parameters)

    def rows(self, kind: type[T], query: Executable) -> list[T]:
        """The query's rows as a dataclass whose fields are its columns."""
        result = self.run(query)
        names = list(result.keys())
        return [kind(**dict(zip(names, row, strict=True))) for row in result]

    @property
    def state(self) -> StateRow:
        if self._state is None:
            [self._state] = self.rows(StateRow, _STATE)
        return self._state

    def set_state(self, **values: object) -> None:
        self.run(schema.state.update().values(**values))
        self._state = None

    def next_number(self, table: Table) -> int:
        return int(self.run(select(func.max(*table.primary_key))).scalar() or 0) + 1

    def delete(self, column: Any, values: Iterable[Any]) -> None:
        for batch in batches(values):
            self.run(column.table.delete().where(column.in_(batch)))

    def insert(self, table: Table, rows: Iterable[object]) -> None:
        """`rows` are of the table's dataclass."""
        self.insert_values(table, map(attrgetter(*table.c.keys()), rows))

    @abstractmethod
    def insert_values(self, table: Table, rows: Iterable[Sequence[Any]]) -> None:
        """Each row has a value for each of `table.columns`, which the statement names."""

    @abstractmethod
    def add_counts(self, scheme: int, deltas: Counts, extent: Extent) -> None:
        """Columns are category ids. Rows that come to 0 go."""

    @abstractmethod
    def counts_of(self, scheme: int, ngrams: Sequence[str]) -> tuple[Ints, CountColumns]:
        """The rows of these n-grams, and the place of each row's n-gram among them."""

    @abstractmethod
    def counts_between(
        self, scheme: int, first: str, beyond: str | None
    ) -> tuple[bytes | None, CountColumns]:
        """The rows in a range of n-grams, and their spellings with a NUL between each two."""

    @abstractmethod
    def query(self, statement: str, parameters: Parameters = ()) -> Rows:
        """Run one statement of the user's, which the database itself keeps from writing."""

    @abstractmethod
    def tables(self) -> set[str]: ...

    @abstractmethod
    def analyze(self) -> None:
        """Bring the query planner up to date after a bulk load."""

    @abstractmethod
    def size(self) -> int:
        """Bytes on disk."""

    @abstractmethod
    def create_namespace(self) -> None:
        """Make the place that the first migration creates its tables in."""

    @contextmanager
    def keeping_grants(self) -> Iterator[None]:
        yield


class Database(ABC):
    def __init__(self, engine: Engine, name: str, wait: float, *, owned: bool) -> None:
        # Transactions are begun by hand: the drivers' own begin too late for a SELECT or for DDL.
        self._engine = engine if owned else engine.execution_options(isolation_level="AUTOCOMMIT")
        self._owned = owned
        #: For messages. It never holds a password.
        self.name = name
        self.wait = wait
        #: The store's revision after the last write through this object.
        self.own_revision = 0

    def close(self) -> None:
        if self._owned:
            self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Transaction]:
        """Sees one revision from start to end."""
        with self.transaction("read") as transaction:
            self.require_format(self.format(transaction))
            yield transaction

    @contextmanager
    def writing(self, *, create: bool = False, wait: bool = True) -> Iterator[Transaction]:
        """The only writer until the block ends, when all of its work is committed or none."""
        with self.transaction("write" if wait else "try", create=create) as transaction:
            found = self.format(transaction)
            if found is None and create:
                transaction.create_namespace()
                migrate(transaction.connection)
                transaction.created = True
            else:
                self.require_format(found)
            yield transaction
            if wait:  # as all but a write to the cache do
                self.own_revision = transaction.state.revision

    @contextmanager
    def transaction(self, mode: Mode, *, create: bool = False) -> Iterator[Transaction]:
        try:
            with self._transaction(mode, create=create) as transaction:
                yield transaction
        except (DBAPIError, self._engine.dialect.loaded_dbapi.Error) as error:
            raise StoreError(self._explain(getattr(error, "orig", error))) from None

    def format(self, transaction: Transaction) -> str | None:
        """The last migration applied, or None where there is nothing yet."""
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
        message = (
            f"there is no store at {self.name}: make one with `Store.train()`, or name another with `db`"
        )
        return NoStoreError(message, parameter="db")

    def not_a_store(self, reason: str) -> StoreError:
        message = f"{self.name} is not an ngstore store: {reason}. Name another place with `db`."
        return StoreError(message, code="not_a_store", parameter="db")

    def require_format(self, found: str | None, *, older_will_do: bool = False) -> str:
        if found is None:
            raise self.missing()
        if found > schema.FORMAT:
            message = f"{self.name} has format {found}, newer than this ngstore's {schema.FORMAT}"
            raise StoreError(f"{message}: upgrade ngstore", code="newer_format")
        if found < schema.FORMAT and not older_will_do:
            message = f"{self.name} has format {found}, older than this ngstore's {schema.FORMAT}"
            raise StoreError(f"{message}: run `Store.upgrade()`", code="older_format")
        return found

    def _wait_for_turn(self, acquired: Callable[[], bool]) -> None:
        """Try for the write lock in short steps, between which Ctrl-C is heard."""
        deadline = time.monotonic() + self.wait
        if acquired():
            return
        note(f"Waiting for another writer to finish with {self.name}.")
        while time.monotonic() < deadline:
            time.sleep(0.01)
            if acquired():
                return
        raise self._timed_out()

    def _timed_out(self) -> StoreError:
        message = f"another writer still held {self.name} after {self.wait:g} s: try again, or raise `wait`"
        return StoreError(message, code="busy", parameter="wait")

    def has_log(self) -> bool:
        """Whether old copies of pages are waiting for a checkpoint."""
        return False

    def file_version(self) -> Hashable:
        """A value that is equal later only if the store is unchanged; None if only a query can tell."""
        return None

    def file_mode(self) -> int:
        """The widest permissions for a file that holds this store's texts."""
        return PRIVATE_MODE

    def reserve(self, mode: int) -> None:  # noqa: B027 (a server has no file)
        """Make the file of a new store, with at most these permissions."""

    @abstractmethod
    def _transaction(self, mode: Mode, *, create: bool) -> AbstractContextManager[Transaction]:
        """A write is committed when the block ends. A read is rolled back, so nothing in it lasts."""

    @abstractmethod
    def _explain(self, error: Any) -> str: ...


@contextmanager
def rolled_back_on_error(transaction: Transaction) -> Iterator[None]:
    try:
        yield
    except BaseException:
        with suppress(Exception):  # a full disk or a lost connection has ended the transaction already
            transaction.raw.execute("ROLLBACK")
        raise


def column_list(table: Table) -> str:
    return ", ".join(f'"{column.name}"' for column in table.columns)


def batches(items: Iterable[T], size: int = 5_000) -> Iterator[list[T]]:
    """By default, lists that fit one statement's parameters on either database."""
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

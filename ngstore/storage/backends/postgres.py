"""The Postgres backend, which keeps a store in one schema of a database."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import psycopg
from psycopg import sql
from sqlalchemy import Connection, Engine, Table, create_engine
from sqlalchemy.exc import DBAPIError

from ngstore.errors import StoreError
from ngstore.messages import Message
from ngstore.ngrams.arrays import Ints
from ngstore.ngrams.sparse import Counts
from ngstore.results import Rows
from ngstore.storage import schema
from ngstore.storage.backends import postgres_counts
from ngstore.storage.backends.base import (
    CountColumns,
    Database,
    Extent,
    Mode,
    Transaction,
    column_list,
    rolled_back_on_error,
)
from ngstore.storage.backends.parameters import Parameters
from ngstore.storage.backends.postgres_query import run_query
from ngstore.storage.backends.postgres_url import PostgresUrl
from ngstore.storage.backends.postgres_vacuum import vacuum

_SHORT_WAIT_SECONDS = 0.25

_PACKED_NUMBERS = (
    "string_agg(int4send(category), ''), string_agg(int8send(count), ''), string_agg(int4send(documents), '')"
)
_RELATIONS = (
    "pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace AND n.nspname = %(schema)s "
    "AND c.relkind IN ('r', 'v')"
)


class PostgresTransaction(Transaction):
    def __init__(self, connection: Connection, schema_name: str) -> None:
        super().__init__(connection)
        self.schema_name = schema_name

    def insert_values(self, table: Table, rows: Iterable[Sequence[Any]]) -> None:
        with self.raw.cursor().copy(f"COPY {table.name} ({column_list(table)}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def add_counts(self, scheme: int, deltas: Counts, extent: Extent) -> None:
        postgres_counts.add(self.raw, scheme, deltas, extent)

    def counts_of(self, scheme: int, ngrams: Sequence[str]) -> tuple[Ints, CountColumns]:
        # OFFSET 0 forces one index look-up per n-gram, whatever the planner's statistics say.
        places, rows = self._count_rows(
            "string_agg(int8send(place - 1), '')",
            "unnest(%b::text[]) WITH ORDINALITY AS wanted (spelling, place), "
            "LATERAL (SELECT * FROM _counts WHERE scheme = %s AND ngram = spelling OFFSET 0) AS found",
            (list(ngrams), scheme),
        )
        return _numbers(places, ">i8"), rows

    def counts_between(
        self, scheme: int, first: str, beyond: str | None
    ) -> tuple[bytes | None, CountColumns]:
        return self._count_rows(
            r"string_agg(textsend(ngram), '\x00'::bytea)",
            "_counts WHERE scheme = %s AND ngram >= %s" + (" AND ngram < %s" if beyond else ""),
            (scheme, first, beyond) if beyond else (scheme, first),
        )

    def _count_rows(self, ngrams: str, rows: str, parameters: Sequence[object]) -> tuple[Any, CountColumns]:
        """Read count rows as one binary string per column, which is faster than a tuple per row.

        `ngrams` is the SQL aggregate that identifies the rows' n-grams, and `rows` is the FROM clause.
        """
        statement = f"SELECT {ngrams}, {_PACKED_NUMBERS} FROM {rows}"
        first, *packed = self.raw.execute(statement, parameters, binary=True, prepare=False).fetchone()
        return first, CountColumns(*map(_numbers, packed, (">i4", ">i8", ">i4")))

    def query(self, statement: str, parameters: Parameters = ()) -> Rows:
        return run_query(self.raw, statement, parameters)

    def tables(self) -> set[str]:
        rows = self.raw.execute(f"SELECT relname FROM {_RELATIONS}", {"schema": self.schema_name})
        return {name for (name,) in rows}

    def analyze(self) -> None:
        self.raw.execute("SET LOCAL default_statistics_target = 20")
        self.raw.execute(f"ANALYZE {', '.join(schema.metadata.tables)}")

    def size(self) -> int:
        statement = f"SELECT sum(pg_total_relation_size(c.oid)) FROM {_RELATIONS}"
        return int(self.raw.execute(statement, {"schema": self.schema_name}).fetchone()[0])

    def create_namespace(self) -> None:
        # CREATE SCHEMA IF NOT EXISTS needs the CREATE privilege even if the schema exists.
        found = self.raw.execute("SELECT 1 FROM pg_namespace WHERE nspname = %s", (self.schema_name,))
        if not found.fetchone():
            self.raw.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(self.schema_name)))

    @contextmanager
    def keeping_grants(self) -> Iterator[None]:
        """Restore the grants of recreated views, and give new relations those of the state table."""
        before = self.tables()
        grants = self.raw.execute(
            "SELECT relname, privilege_type, is_grantable, "
            "CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END "
            f"FROM {_RELATIONS}, aclexplode(c.relacl) WHERE grantee <> c.relowner",
            {"schema": self.schema_name},
        ).fetchall()
        yield
        for relation in self.tables():
            model = relation if relation in before else schema.state.name
            for privilege, grantable, role in (grant[1:] for grant in grants if grant[0] == model):
                name = sql.Identifier(relation).as_string(self.raw)
                option = " WITH GRANT OPTION" if grantable else ""
                self.raw.execute(f"GRANT {privilege} ON {name} TO {role}{option}")


def _numbers(packed: bytes | None, kind: str) -> Ints:
    """Decode concatenated binary integers whose numpy dtype is `kind`."""
    return np.frombuffer(packed or b"", kind).astype(np.int64)


@contextmanager
def _discarded_if_lost(connection: Connection) -> Iterator[None]:
    """Keep a connection that is lost in the block from going back to the pool.

    SQLAlchemy does not see the driver's own errors. It would fail to reset it, and log a traceback.
    """
    raw: Any = connection.connection.driver_connection
    try:
        yield
    finally:
        if raw.closed:
            connection.invalidate()


class Postgres(Database):
    def __init__(self, url: PostgresUrl, wait: float, engine: Engine | None) -> None:
        if engine and engine.dialect.driver != "psycopg":
            raise StoreError("the engine must use psycopg 3: begin its URL with postgresql+psycopg://")
        self._url = url
        owned = engine is None
        engine = engine or create_engine(
            "postgresql+psycopg://",
            # A pooler such as PgBouncer may give each transaction another session, so nothing is prepared.
            connect_args={"connect_timeout": "10", **url.parameters}
            | {"client_encoding": "utf8", "prepare_threshold": None},
            isolation_level="AUTOCOMMIT",
            pool_pre_ping=True,
            max_overflow=-1,
        )
        super().__init__(engine, url.shown, wait, owned=owned)

    @contextmanager
    def _transaction(self, mode: Mode, *, create: bool) -> Iterator[Transaction]:
        try:
            connection = self._engine.connect()
        except DBAPIError as error:
            raise StoreError(
                f"cannot connect to {self.name}: {self._reason(error.orig)}. "
                "Check the URL, and that the server is running.",
                code="unreachable",
                parameter="db",
            ) from None
        with connection, _discarded_if_lost(connection):
            transaction = PostgresTransaction(connection, self._url.schema)
            with rolled_back_on_error(transaction):
                self._begin(transaction.raw, mode, create=create)
                yield transaction
                transaction.raw.execute("ROLLBACK" if mode == "read" else "COMMIT")
            if transaction.rewrite:
                wait = self.wait if transaction.rewrite == "patiently" else _SHORT_WAIT_SECONDS
                vacuum(transaction.raw, self._url.schema, wait)

    def _begin(self, raw: Any, mode: Mode, *, create: bool) -> None:
        """Begin a transaction in the store's schema, and take the write lock unless it is a read."""
        # Under REPEATABLE READ, a writer that had waited for the lock would see an outdated revision.
        isolation = "REPEATABLE READ READ ONLY" if mode == "read" else "READ COMMITTED"
        path = sql.Identifier(self._url.schema).as_string(raw)
        raw.execute(f"BEGIN ISOLATION LEVEL {isolation}; SET LOCAL search_path = {path}; SET LOCAL jit = off")
        if create and raw.info.parameter_status("server_encoding") != "UTF8":
            raise StoreError(f"{self.name} cannot hold every script: create a database with ENCODING 'UTF8'")
        if mode != "read":
            self._lock(raw, mode)

    def _lock(self, raw: Any, mode: Mode) -> None:
        """Take the store's advisory lock.

        It polls, so that a role's statement_timeout or lock_timeout cannot cut the wait short.
        """
        lock = zlib.crc32(b"ngstore") << 31 ^ zlib.crc32(self._url.schema.encode())

        def acquired() -> bool:
            return bool(raw.execute(f"SELECT pg_try_advisory_xact_lock({lock})").fetchone()[0])

        if mode == "write":
            self._wait_for_write_lock(acquired)
        elif not acquired():
            raise self._lock_timeout_error()

    def _describe_error(self, error: Any) -> str:
        cause = f"{self.name}: {self._reason(error)}"
        if isinstance(error, psycopg.errors.UndefinedTable):
            return f"{cause}. Does this role have USAGE on the schema?"
        if isinstance(error, psycopg.OperationalError):
            return Message("{cause}. The store is whole: {command.history} shows its state", cause=cause)
        return f"{cause}. Nothing was changed."

    def _reason(self, error: Any) -> str:
        """Return the first line of a driver's error, with any password hidden."""
        return self._url.without_secrets(str(error).strip().partition("\n")[0].rstrip("."))

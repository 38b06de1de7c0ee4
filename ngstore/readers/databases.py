"""A table or a query in the user's own database: streamed from one snapshot, and never written to."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ngstore.documents import digest
from ngstore.errors import InputError
from ngstore.readers.columns import listed
from ngstore.readers.options import ReadOptions
from ngstore.readers.rows import ColumnError, Row, Rows
from ngstore.readers.tables import distinct
from ngstore.sqlite_uri import sqlite_uri
from ngstore.urls import UNREADABLE_URL, is_secret, may_be_url, without_secrets

_ROWS_AT_A_TIME = 1_000
_SQLITE_READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}


class UserDatabase:
    def __init__(self, location: str, options: ReadOptions) -> None:
        """`location` is an SQLAlchemy URL, or the path of an SQLite file."""
        if options.table and options.query:
            raise InputError("give `table` or `query`, not both", parameter="query")
        self._table, self._query = options.table, (options.query or "").strip().rstrip(";")
        self._url = url = (
            _parsed(location) if may_be_url(location) else sa.URL.create("sqlite", database=location)
        )
        self._backend = url.get_backend_name()
        if self._backend == "sqlite":
            place = os.path.realpath(url.database or "")
        else:
            port = f":{url.port}" if url.port else ""
            place = (
                f"{url.database or self._backend} on {url.host or url.query.get('host') or 'localhost'}{port}"
            )
        what = f"query {digest(' '.join(self._query.split()))[:8]}" if self._query else f"table {self._table}"
        #: What a store records, and messages show. Nothing can be run from it, and it holds no password.
        self.name = f"{what} in {place}" if self._query or self._table else place
        table, self.is_whole_table = (
            _only_table(self._query, self._backend) if self._query else (self._table, True)
        )
        #: The `name` of the table that all its rows come from, if there is one.
        self.table_name = f"table {table} in {place}" if table else None

    def rows(self) -> Iterator[tuple[list[str], Rows]]:
        """One pair: the columns' names, and the rows, which must be read before this goes on."""
        with self._reported(), self._connection() as connection:
            result = self._result(connection.execution_options(stream_results=True, no_parameters=True))
            if not result.returns_rows:
                raise ColumnError("`query` must be a SELECT", parameter="query")
            names = distinct(list(result.keys()))
            yield names, self._numbered(names, result.yield_per(_ROWS_AT_A_TIME))

    def _numbered(self, names: list[str], result: Any) -> Rows:
        with self._reported():
            for number, cells in enumerate(result, 1):
                yield Row(dict(zip(names, cells, strict=True)), f"row {number}")

    def _result(self, connection: sa.Connection) -> sa.CursorResult[Any]:
        """One statement, which every database answers from one snapshot."""
        statement = self._query or f"SELECT * FROM {self._quoted_table(connection)}"
        if self._backend == "sqlite":
            driver: Any = connection.connection.driver_connection
            driver.set_authorizer(_only_reading)
        elif self._backend != "postgresql":  # only a query can stand there
            statement = f"SELECT * FROM ({statement}\n) ngstore_input"
        return connection.exec_driver_sql(statement)

    def _quoted_table(self, connection: sa.Connection) -> str:
        schema, _, name = (self._table or "").rpartition(".")
        inspector, quote = (
            sa.inspect(connection.execution_options(stream_results=False)),
            connection.dialect.identifier_preparer.quote,
        )
        found = name and inspector.has_table(name, schema or None)
        names = (
            []
            if found
            else inspector.get_table_names(schema or None) + inspector.get_view_names(schema or None)
        )
        connection.execution_options(stream_results=True)
        if not found:
            problem = (
                f"there is no table {self._table!r}" if name else "it is a database: give `table` or `query`"
            )
            raise ColumnError(f"{problem}. Tables found: {listed(sorted(names))}", parameter="table")
        return ".".join(map(quote, filter(None, [schema, name])))

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        """Whatever is done on it is rolled back."""
        url, settings = self._url, {}
        if self._backend == "sqlite":
            uri = sqlite_uri(Path(url.database or "").absolute(), "mode=ro")
            url, settings = sa.make_url("sqlite://"), {"creator": lambda: sqlite3.connect(uri, 30, uri=True)}
        elif self._backend == "postgresql":
            url = url.difference_update_query(["schema"])  # so that a store's own URL will do
            url = url.update_query_dict({"connect_timeout": url.query.get("connect_timeout", "10")})
        with sa.create_engine(url, poolclass=sa.NullPool, **settings).connect() as connection:
            if self._backend == "postgresql":
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield connection

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.NoSuchModuleError, ImportError) as error:
            cure = (
                "pip install 'psycopg[binary]'"
                if self._backend == "postgresql"
                else getattr(error, "name", None)
            )
            message = f"no driver for '{self._backend}' databases is installed" + (
                f" ({cure})" if cure else ""
            )
            raise ColumnError(message) from None
        except sa.exc.SQLAlchemyError as error:
            reason = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
            secrets = [self._url.password, *(x for key, x in self._url.query.items() if is_secret(key))]
            raise ColumnError(
                f"it cannot be read: {without_secrets(reason, map(str, filter(None, secrets)))}",
                code="unreadable_database",
            ) from None


def _only_table(query: str, backend: str) -> tuple[str | None, bool]:
    """Return the table that a query selects from, if it joins no other, and whether it selects every row."""
    import sqlglot
    from sqlglot import exp

    dialect = {"postgresql": "postgres", "mariadb": "mysql"}.get(backend, backend)
    try:
        select = sqlglot.parse_one(query, dialect=dialect, error_level=sqlglot.ErrorLevel.IMMEDIATE)
    except (sqlglot.errors.SqlglotError, ValueError):  # the database may still understand it
        return None, False
    clauses = {name.rstrip("_"): clause for name, clause in select.args.items() if clause}
    if (
        not isinstance(select, exp.Select)
        or "from" not in clauses
        or clauses.keys() & {"joins", "with", "group"}
    ):
        return None, False
    if not isinstance(table := clauses["from"].this, exp.Table) or not table.name:
        return None, False
    name = ".".join(part.name if part.args.get("quoted") else part.name.lower() for part in table.parts)
    return name, clauses.keys() <= {"expressions", "from", "order"}


def _parsed(location: str) -> sa.URL:
    try:
        url = sa.make_url(location)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(UNREADABLE_URL) from None
    if url.drivername in ("http", "https", "ftp", "s3", "gs"):
        raise InputError("ngstore downloads nothing: fetch the file first, or pipe it in")
    if url.drivername != "sqlite" and "@" in f"{url.host}{url.database}":  # the rest of a password
        raise InputError(UNREADABLE_URL)
    return url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url


def _only_reading(action: int, subject: str | None, *_: object) -> int:
    """A read-only connection can still make files, by ATTACH and VACUUM INTO."""
    # A first use of json_each is reported as an update of the catalogue.
    harmless = action in _SQLITE_READING or (action, subject) == (sqlite3.SQLITE_UPDATE, "sqlite_master")
    return sqlite3.SQLITE_OK if harmless else sqlite3.SQLITE_DENY

"""A table or a query in the user's own database: streamed from one snapshot, and never written to."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from ngstore.core.documents import digest
from ngstore.errors import InputError
from ngstore.readers.columns import distinct_names, listed
from ngstore.readers.dialects import dialect_of
from ngstore.readers.options import ReadOptions
from ngstore.readers.rows import ColumnError, Row, Rows
from ngstore.runtime.urls import UNREADABLE_URL, is_secret, may_be_url, without_secrets

_DRIVER_ADVICE = {
    "postgresql+psycopg": "pip install 'psycopg[binary]'",
    "duckdb": "pip install duckdb-engine",
    "mariadb": "pip install pymysql, and begin the URL with mariadb+pymysql://",
    "mysql": "pip install pymysql, and begin the URL with mysql+pymysql://",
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
        """Yield one pair: the columns' names, and the rows, which must be read before this goes on."""
        dialect = dialect_of(self._url)
        # Closing the connection rolls back whatever was done on it.
        with self._reported(), dialect.engine(self._url).connect() as connection:
            dialect.begin(connection)
            # Every database answers one statement from one snapshot.
            statement = self._query or f"SELECT * FROM {self._quoted_table(connection)}"
            with dialect.run(connection, dialect.as_query(connection, statement)) as (columns, rows):
                names = distinct_names(columns)
                yield names, self._numbered(names, rows)

    def _numbered(self, names: list[str], rows: Iterator[Sequence[Any]]) -> Rows:
        with self._reported():
            for number, cells in enumerate(rows, 1):
                yield Row(dict(zip(names, cells, strict=True)), f"row {number}")

    def _quoted_table(self, connection: sa.Connection) -> str:
        schema, _, name = (self._table or "").rpartition(".")
        inspector = sa.inspect(connection)
        if not name or not inspector.has_table(name, schema or None):
            names = inspector.get_table_names(schema or None) + inspector.get_view_names(schema or None)
            problem = (
                f"there is no table {self._table!r}" if name else "it is a database: give `table` or `query`"
            )
            raise ColumnError(f"{problem}. Tables found: {listed(sorted(names))}", parameter="table")
        return ".".join(map(connection.dialect.identifier_preparer.quote, filter(None, [schema, name])))

    @contextmanager
    def _reported(self) -> Iterator[None]:
        """Word the errors of SQLAlchemy and of the driver for the user, without any password."""
        try:
            driver_error = self._url.get_dialect().import_dbapi().Error
        except (sa.exc.NoSuchModuleError, ImportError) as error:
            cure = _DRIVER_ADVICE.get(self._url.drivername) or getattr(error, "name", None)
            message = f"no driver for '{self._backend}' databases is installed"
            raise ColumnError(f"{message} ({cure})" if cure else message) from None
        try:
            yield
        except (sa.exc.SQLAlchemyError, driver_error, UnicodeError, OverflowError) as error:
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

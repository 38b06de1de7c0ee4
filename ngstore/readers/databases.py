"""Reads a table or a query from the user's own database, in one snapshot and without ever writing to it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa

from ngstore.core.documents import digest
from ngstore.errors import InputError
from ngstore.messages import Message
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
    """A table or a query that is used as an input."""

    def __init__(self, location: str, options: ReadOptions) -> None:
        """Name the input without connecting. `location` is an SQLAlchemy URL or an SQLite file's path."""
        if options.table and options.query:
            raise InputError(Message("give {option.table} or {option.query}, not both"), parameter="query")
        self._table, self._query = options.table, (options.query or "").strip().rstrip(";")
        url = _parse_url(location) if may_be_url(location) else sa.URL.create("sqlite", database=location)
        self._url = url
        self._backend = url.get_backend_name()
        if self._backend == "sqlite":
            place = os.path.realpath(url.database or "")
        else:
            port = f":{url.port}" if url.port else ""
            host = url.host or url.query.get("host") or "localhost"
            place = f"{url.database or self._backend} on {host}{port}"
        what = f"query {digest(' '.join(self._query.split()))[:8]}" if self._query else f"table {self._table}"
        #: The source name, for the store and for messages. It holds neither the query nor a password.
        self.name = f"{what} in {place}" if self._query or self._table else place
        table, self.is_whole_table = self._table, True
        if self._query:
            table, self.is_whole_table = _only_table(self._query, self._backend)
        #: The source name of the table that all the rows come from, if there is one.
        self.table_name = f"table {table} in {place}" if table else None

    @contextmanager
    def read(self) -> Iterator[tuple[list[str], Rows]]:
        """Run the query, and give its column names and its rows for the length of a `with` block."""
        dialect = dialect_of(self._url)
        # Closing the connection rolls back whatever was done on it.
        with self._reporting_errors(), dialect.engine(self._url).connect() as connection:
            dialect.begin(connection)
            # Every database answers one statement from one snapshot.
            statement = self._query or f"SELECT * FROM {self._quoted_table(connection)}"
            with dialect.run(connection, dialect.as_query(connection, statement)) as (columns, rows):
                names = distinct_names(columns)
                values = (dict(zip(names, cells, strict=True)) for cells in rows)
                yield names, (Row(row, f"row {number}") for number, row in enumerate(values, 1))

    def _quoted_table(self, connection: sa.Connection) -> str:
        """Return the table's name, quoted for SQL. If there is no such table, list those that exist."""
        schema, _, name = (self._table or "").rpartition(".")
        inspector = sa.inspect(connection)
        if not name or not inspector.has_table(name, schema or None):
            names = inspector.get_table_names(schema or None) + inspector.get_view_names(schema or None)
            problem = f"there is no table {self._table!r}"
            if not name:
                problem = Message("it is a database: give {option.table} or {option.query}")
            message = Message(
                "{problem}. Tables found: {names}", problem=problem, names=listed(sorted(names))
            )
            raise ColumnError(message, parameter="table")
        return ".".join(map(connection.dialect.identifier_preparer.quote, filter(None, [schema, name])))

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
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
    except (sqlglot.errors.SqlglotError, ValueError):  # The database may still understand the query.
        return None, False
    clauses = {name.rstrip("_"): clause for name, clause in select.args.items() if clause}
    is_simple = "from" in clauses and not clauses.keys() & {"joins", "with", "group"}
    if not isinstance(select, exp.Select) or not is_simple:
        return None, False
    if not isinstance(table := clauses["from"].this, exp.Table) or not table.name:
        return None, False
    name = ".".join(part.name if part.args.get("quoted") else part.name.lower() for part in table.parts)
    return name, clauses.keys() <= {"expressions", "from", "order"}


def _parse_url(location: str) -> sa.URL:
    """Parse a database URL, with psycopg as the default driver for Postgres."""
    try:
        url = sa.make_url(location)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(UNREADABLE_URL) from None
    if url.drivername in ("http", "https", "ftp", "s3", "gs"):
        raise InputError("ngstore downloads nothing: fetch the file first, or pipe it in")
    # An "@" here means that part of a password was taken for the host or the database.
    if url.drivername != "sqlite" and "@" in f"{url.host}{url.database}":
        raise InputError(UNREADABLE_URL)
    return url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url

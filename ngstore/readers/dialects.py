"""Opens each kind of source database read-only, runs one query on it, and converts the cells."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ngstore.messages import Message
from ngstore.readers.cells import UnreadableCell, decoded_cell
from ngstore.readers.rows import ColumnError
from ngstore.runtime.sqlite_files import sqlite_uri

_ROWS_AT_A_TIME = 1_000

#: A query's result is the names of its columns, and the cells of each row.
Result = tuple[list[str], Iterator[Sequence[Any]]]


class Dialect:
    """The default way to read a database, which suits any that SQLAlchemy has a driver for."""

    def engine(self, url: sa.URL) -> sa.Engine:
        """Create an engine that connects to the database."""
        return sa.create_engine(url, poolclass=sa.NullPool)

    def begin(self, connection: sa.Connection) -> None:
        """Prepare a new connection for reading."""

    def as_query(self, connection: sa.Connection, statement: str) -> str:
        """Return a form of the statement that can only be a query, or raise an error."""
        return f"SELECT * FROM ({statement}\n) ngstore_input"

    @contextmanager
    def run(self, connection: sa.Connection, query: str) -> Iterator[Result]:
        """Run a query, and stream its rows."""
        options = {"stream_results": True, "no_parameters": True}
        with connection.exec_driver_sql(query, execution_options=options) as result:
            if not result.returns_rows:
                raise _not_a_query()
            yield list(result.keys()), self.rows(result.yield_per(_ROWS_AT_A_TIME))

    def rows(self, result: sa.CursorResult[Any]) -> Iterator[Sequence[Any]]:
        """Return the cells of each row."""
        return iter(result)


class SQLite(Dialect):
    """An SQLite file, which is opened in read-only mode."""

    def engine(self, url: sa.URL) -> sa.Engine:
        def connect() -> sqlite3.Connection:
            uri = sqlite_uri(Path(url.database or "").absolute(), "mode=ro")
            connection = sqlite3.connect(uri, 30, uri=True)
            connection.text_factory = decoded_cell
            return connection

        return sa.create_engine("sqlite://", poolclass=sa.NullPool, creator=connect)

    def as_query(self, connection: sa.Connection, statement: str) -> str:
        driver: Any = connection.connection.driver_connection
        driver.set_authorizer(self._authorize)
        return statement

    @staticmethod
    def _authorize(action: int, _subject: str | None, argument: str | None, *_: object) -> int:
        """Deny what a read-only connection can still do: change a setting, or make a file by attaching it.

        VACUUM INTO attaches its file too. Writes are left for the connection to refuse, because virtual
        tables such as FTS5 and R-trees prepare some of their own even when they are only read.
        """
        is_denied = action == sqlite3.SQLITE_ATTACH or (action == sqlite3.SQLITE_PRAGMA and argument)
        return sqlite3.SQLITE_DENY if is_denied else sqlite3.SQLITE_OK


class Postgres(Dialect):
    """Postgres through any driver, in a read-only transaction."""

    def engine(self, url: sa.URL) -> sa.Engine:
        url = url.difference_update_query(["schema"])  # This lets the user give a store's own URL.
        url = url.update_query_dict({"connect_timeout": url.query.get("connect_timeout", "10")})
        return super().engine(url)

    def begin(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    def as_query(self, connection: sa.Connection, statement: str) -> str:
        return statement  # Postgres declares a cursor only for a query.


class Psycopg(Postgres):
    """Postgres through its default driver, which lets each cell be converted on its own."""

    def engine(self, url: sa.URL) -> sa.Engine:
        def assume_utf8(driver: Any, _: object) -> None:
            # SQL_ASCII means that the database does not know its encoding. psycopg would return bytes.
            if driver.info.parameter_status("client_encoding") == "SQL_ASCII":
                driver.execute("SET client_encoding TO UTF8")
                driver.commit()

        engine = super().engine(url)
        sa.event.listen(engine, "connect", assume_utf8, insert=True)
        return engine

    @contextmanager
    def run(self, connection: sa.Connection, query: str) -> Iterator[Result]:
        driver: Any = connection.connection.driver_connection
        with driver.cursor("ngstore_input") as cursor:
            columns = cursor.execute(query).description or []
            loaders = [self._loader(driver, column.type_code) for column in columns]
            yield [column.name for column in columns], self._fetch_rows(driver, loaders)

    @staticmethod
    def _fetch_rows(driver: Any, loaders: Sequence[Callable[[bytes], Any]]) -> Iterator[Sequence[Any]]:
        """Fetch the cursor's rows in batches, and convert each cell with its column's loader."""
        fetch = f"FETCH {_ROWS_AT_A_TIME} FROM ngstore_input"
        encoding = driver.info.parameter_status("client_encoding")
        is_unchecked = driver.info.parameter_status("server_encoding") == "SQL_ASCII"
        while True:
            # Otherwise, the server would end the query at the first invalid byte in any column.
            if is_unchecked:
                driver.execute("SET LOCAL client_encoding TO SQL_ASCII", prepare=False)
            batch = driver.execute(fetch, prepare=False).pgresult
            if is_unchecked:
                driver.execute(f"SET LOCAL client_encoding TO '{encoding}'", prepare=False)
            if not batch.ntuples:
                return
            for row in range(batch.ntuples):
                cells = (batch.get_value(row, column) for column in range(len(loaders)))
                yield [None if x is None else load(x) for load, x in zip(loaders, cells, strict=True)]

    @staticmethod
    def _loader(driver: Any, type_code: int) -> Callable[[bytes], Any]:
        """Return a function that converts the cells of one type."""
        import psycopg

        loader = psycopg.adapt.Transformer(driver).get_loader(type_code, psycopg.pq.Format.TEXT)

        def load(data: bytes) -> Any:
            try:
                return loader.load(data)
            except (psycopg.DataError, ValueError, OverflowError, RecursionError):
                # Python has no such value, as for the date 'infinity', so it stays as Postgres writes it.
                return decoded_cell(data, driver.info.encoding)

        return load


class MariaDB(Dialect):
    """MariaDB and MySQL."""

    # The protocol's codes for column types. BINARY shares its code with CHAR, whose cells are not bytes.
    _BIT, _BINARY = 16, 254

    def begin(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("SET SESSION TRANSACTION READ ONLY")

    def as_query(self, connection: sa.Connection, statement: str) -> str:
        # A subquery loses its ORDER BY, so the server only parses it as one. That rules out INTO OUTFILE too.
        check = f"SELECT EXISTS ({statement}\n)"
        connection.execute(sa.text("SET @ngstore_check = :check"), {"check": check})
        connection.exec_driver_sql("PREPARE ngstore_check FROM @ngstore_check")
        return statement

    def rows(self, result: sa.CursorResult[Any]) -> Iterator[Sequence[Any]]:
        types = [column[1] for column in result.cursor.description]
        for row in result:
            yield [
                self._from_bytes(cell, code) if isinstance(cell, bytes | bytearray) else cell
                for cell, code in zip(row, types, strict=True)
            ]

    def _from_bytes(self, data: bytes | bytearray, type_code: object) -> int | str | UnreadableCell:
        """Convert a BIT, BINARY or BLOB cell to a number or a text."""
        if type_code == self._BIT:
            return int.from_bytes(data)
        if type_code != self._BINARY:
            return decoded_cell(bytes(data))
        # BINARY pads its value with zero bytes. It usually holds a UUID or a hash, which is given in hex.
        text = decoded_cell(bytes(data).rstrip(b"\0"))
        return text if isinstance(text, str) and text.strip() and text.isprintable() else data.hex()


class DuckDB(Dialect):
    """DuckDB, whose own parser checks that the statement is a query."""

    def engine(self, url: sa.URL) -> sa.Engine:
        # A database in memory, from which a query can read files, cannot be opened read-only.
        is_stored = bool(url.database) and not str(url.database).startswith(":memory:")
        return sa.create_engine(url, poolclass=sa.NullPool, connect_args={"read_only": is_stored})

    def as_query(self, connection: sa.Connection, statement: str) -> str:
        # A read-only connection can still write other files, by COPY and EXPORT.
        driver: Any = connection.connection.driver_connection
        if [parsed.type.name for parsed in driver.extract_statements(statement)] != ["SELECT"]:
            raise _not_a_query()
        return statement


def dialect_of(url: sa.URL) -> Dialect:
    """Choose how to read the database at a URL."""
    if url.drivername == "postgresql+psycopg":
        return Psycopg()
    known = {"sqlite": SQLite, "postgresql": Postgres, "mariadb": MariaDB, "mysql": MariaDB, "duckdb": DuckDB}
    return known.get(url.get_backend_name(), Dialect)()


def _not_a_query() -> ColumnError:
    """Return the error for a statement that is not a SELECT."""
    return ColumnError(Message("{option.query} must be a SELECT"), parameter="query")

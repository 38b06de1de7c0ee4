"""A store in one schema of a Postgres database."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import numpy as np
import psycopg
from psycopg import sql
from psycopg.types.string import TextLoader
from sqlalchemy import URL, Connection, Engine, Table, create_engine
from sqlalchemy.exc import DBAPIError

from ngstore.errors import InputError, StoreError
from ngstore.ngrams.arrays import Ints
from ngstore.ngrams.tables import Counts
from ngstore.progress import note
from ngstore.store import schema
from ngstore.store.database import CountRows, Database, Mode, Transaction

_NGRAMS_PER_SLAB = 50_000
_COPY_ESCAPES = {"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"}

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

    def insert(self, table: Table, rows: Iterable[Sequence[Any]]) -> None:
        with self.raw.cursor().copy(f"COPY {table.name} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def add_counts(self, scheme: int, deltas: Counts, *, first: bool) -> None:
        if first:
            with self.raw.cursor().copy("COPY _counts FROM STDIN") as copy:
                for slab in deltas.slabs(_NGRAMS_PER_SLAB):
                    copy.write(_copy_lines(scheme, slab))
            return
        for slab in deltas.slabs(_NGRAMS_PER_SLAB):
            ngrams = np.array(slab.ngrams.spell(), object)[slab.rows]
            self.raw.execute(
                "INSERT INTO _counts AS old "
                "SELECT %s, * FROM unnest(%b::text[], %b::int[], %b::bigint[], %b::int[]) "
                "ON CONFLICT (scheme, ngram, category) DO UPDATE "
                "SET count = old.count + excluded.count, documents = old.documents + excluded.documents",
                (scheme, *(array.tolist() for array in (ngrams, slab.columns, slab.values, slab.documents))),
            )
            if lowered := ngrams[slab.documents < 0].tolist():
                self.raw.execute(
                    "DELETE FROM _counts WHERE scheme = %s AND documents = 0 AND ngram = ANY(%b::text[])",
                    (scheme, lowered),
                    prepare=False,
                )

    def counts_of(self, scheme: int, ngrams: Sequence[str]) -> tuple[Ints, CountRows]:
        # OFFSET 0 holds the planner to one index look-up per n-gram, whatever its statistics say.
        places, rows = self._count_rows(
            "string_agg(int8send(place - 1), '')",
            "unnest(%b::text[]) WITH ORDINALITY AS wanted (spelling, place), "
            "LATERAL (SELECT * FROM _counts WHERE scheme = %s AND ngram = spelling OFFSET 0) AS found",
            (list(ngrams), scheme),
        )
        return _numbers(places, ">i8"), rows

    def counts_between(self, scheme: int, first: str, beyond: str | None) -> tuple[bytes | None, CountRows]:
        return self._count_rows(
            r"string_agg(textsend(ngram), '\x00'::bytea)",
            "_counts WHERE scheme = %s AND ngram >= %s" + (" AND ngram < %s" if beyond else ""),
            (scheme, first, beyond) if beyond else (scheme, first),
        )

    def _count_rows(self, ngrams: str, rows: str, parameters: Sequence[object]) -> tuple[Any, CountRows]:
        statement = f"SELECT {ngrams}, {_PACKED_NUMBERS} FROM {rows}"
        first, *packed = self.raw.execute(statement, parameters, binary=True, prepare=False).fetchone()
        return first, CountRows(*map(_numbers, packed, (">i4", ">i8", ">i4")))

    def query(self, statement: str) -> tuple[list[str], Iterator[Sequence[Any]]]:
        cursor = self.raw.cursor()
        cursor.adapters.register_loader("jsonb", TextLoader)
        cursor.adapters.register_loader("json", TextLoader)
        self.raw.execute(
            "SELECT set_config('search_path', current_setting('search_path') || ',public', true)"
        )
        try:
            # A pipeline uses the extended protocol, in which the server takes exactly one statement.
            with self.raw.pipeline():
                cursor.execute(statement, prepare=False)
        except psycopg.Error as error:
            raise InputError(f"the query failed: {error.diag.message_primary or error}") from None
        if cursor.description is None:
            raise InputError("the query failed: the store is read-only here")
        return [column.name for column in cursor.description], iter(cursor.fetchall())

    def tables(self) -> set[str]:
        rows = self.raw.execute(f"SELECT relname FROM {_RELATIONS}", {"schema": self.schema_name})
        return {name for (name,) in rows}

    def analyze(self) -> None:
        self.raw.execute("SET LOCAL default_statistics_target = 20")
        self.raw.execute(f"ANALYZE {', '.join(schema.metadata.tables)}")

    def size(self) -> int:
        statement = f"SELECT sum(pg_total_relation_size(c.oid)) FROM {_RELATIONS}"
        return int(self.raw.execute(statement, {"schema": self.schema_name}).fetchone()[0])

    def make_room(self) -> None:
        # CREATE SCHEMA IF NOT EXISTS needs the right to create one even where it does exist.
        if not self.raw.execute(
            "SELECT 1 FROM pg_namespace WHERE nspname = %s", (self.schema_name,)
        ).fetchone():
            self.raw.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(self.schema_name)))

    @contextmanager
    def keeping_grants(self) -> Iterator[None]:
        """A view made again keeps its grants, and a new relation gets those of the store's state table."""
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
                self.raw.execute(f"GRANT {privilege} ON {name} TO {role}" + " WITH GRANT OPTION" * grantable)


def _numbers(packed: bytes | None, kind: str) -> Ints:
    return np.frombuffer(packed or b"", kind).astype(np.int64)


def _copy_lines(scheme: int, slab: Counts) -> str:
    joined = "\0".join(slab.ngrams.spell())
    for plain, escape in _COPY_ESCAPES.items():
        joined = joined.replace(plain, escape)
    pieces = np.empty((len(slab.values), 5), object)
    pieces[:, 0] = f"{scheme}\t"
    pieces[:, 1] = np.array(joined.split("\0"), object)[slab.rows]
    numbers = (slab.columns, "\t{}\t"), (slab.values, "{}\t"), (slab.documents, "{}\n")
    for index, (column, form) in enumerate(numbers, 2):
        distinct, places = np.unique(column, return_inverse=True)
        pieces[:, index] = np.array(list(map(form.format, distinct.tolist())), object)[places]
    return "".join(pieces.ravel().tolist())


class Postgres(Database):
    def __init__(self, url: URL, wait: float, engine: Engine | None, schema_name: str | None) -> None:
        self._schema = schema_name or str(url.query.get("schema", "ngstore"))
        if not 0 < len(self._schema.encode()) < 64:
            raise StoreError("a schema's name is 1 to 63 bytes long")
        if engine and engine.dialect.driver != "psycopg":
            raise StoreError("the engine must use psycopg 3: begin its URL with postgresql+psycopg://")
        hidden = [key for key in url.query if re.search("pass|pwd|secret", key, re.IGNORECASE)]
        secrets = [url.password, *(url.query[key] for key in hidden)]
        self._secrets = [form for secret in secrets if secret for form in (str(secret), quote(str(secret)))]
        shown = url.set(drivername="postgresql").difference_update_query(hidden)
        name = shown.update_query_dict({"schema": self._schema}).render_as_string(hide_password=True)

        own = url.set(drivername="postgresql+psycopg").difference_update_query(["schema"])
        own = own.update_query_dict({"connect_timeout": "10", **own.query, "client_encoding": "utf8"})
        owned = engine is None
        engine = engine or create_engine(
            own, isolation_level="AUTOCOMMIT", pool_pre_ping=True, max_overflow=-1
        )
        super().__init__(engine, name, wait, owned=owned)

    def _connect(self, *, create: bool) -> Connection:
        try:
            return self._engine.connect()
        except DBAPIError as error:
            raise StoreError(
                f"cannot connect to {self.name}: {self._reason(error.orig)}. "
                "Check the URL, and that the server is running."
            ) from None

    def _begin(self, connection: Connection, mode: Mode, *, create: bool) -> Transaction:
        transaction = PostgresTransaction(connection, self._schema)
        raw = transaction.raw
        # A writer that queued under REPEATABLE READ would go on to see the revision from before its wait.
        isolation = "REPEATABLE READ READ ONLY" if mode == "read" else "READ COMMITTED"
        path = sql.Identifier(self._schema).as_string(raw)
        raw.execute(f"BEGIN ISOLATION LEVEL {isolation}; SET LOCAL search_path = {path}; SET LOCAL jit = off")
        if create and raw.info.parameter_status("server_encoding") != "UTF8":
            raise StoreError(f"{self.name} cannot hold every script: create a database with ENCODING 'UTF8'")
        if mode != "read":
            self._lock(raw, mode)
        return transaction

    def _lock(self, raw: Any, mode: Mode) -> None:
        lock = zlib.crc32(b"ngstore") << 31 ^ zlib.crc32(self._schema.encode())
        if raw.execute(f"SELECT pg_try_advisory_xact_lock({lock})").fetchone()[0]:
            return
        if mode == "try":
            raise self._timed_out()
        note(f"Waiting for another writer to finish with {self.name}.")
        try:
            raw.execute(f"SET LOCAL lock_timeout = {int(min(max(self.wait * 1000, 1), 2**31 - 1))}")
            raw.execute(f"SELECT pg_advisory_xact_lock({lock})")
        except psycopg.errors.LockNotAvailable:
            raise self._timed_out() from None

    def _vacuum(self, transaction: Transaction) -> None:
        schema_name = sql.Identifier(self._schema).as_string(transaction.raw)
        transaction.raw.execute(
            f"VACUUM FULL {', '.join(f'{schema_name}.{t}' for t in schema.metadata.tables)}"
        )

    def _after_commit(self, transaction: Transaction, mode: Mode) -> None:
        """Dead rows are for the server's own vacuum to clear."""

    def _explain(self, error: Any) -> str:
        if isinstance(error, psycopg.errors.UndefinedTable):
            return f"{self.name}: {self._reason(error)}. Does this role have USAGE on the schema?"
        if isinstance(error, psycopg.OperationalError):
            return (
                f"{self.name}: {self._reason(error)}. The store is whole: `ngstore history` shows its state."
            )
        return f"{self.name}: {self._reason(error)}. Nothing was changed."

    def _reason(self, error: Any) -> str:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        for secret in self._secrets:
            reason = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", reason)
        return reason

"""Choice of the backend for a location, which is a path, a URL or an SQLAlchemy engine."""

import os
import re
from pathlib import Path

from sqlalchemy import Engine, create_engine, make_url

from ngstore.errors import StoreError
from ngstore.runtime.urls import UNREADABLE_URL, may_be_url
from ngstore.storage.backends.base import Database
from ngstore.storage.backends.sqlite import Sqlite

Location = str | os.PathLike[str] | Engine


def locate(location: Location | None, wait: float, schema: str | None = None) -> Database:
    """Return the database at a location, without opening or creating anything.

    The default location is `NGSTORE_DB`, or else ngstore.db. `wait` is the timeout of the write lock, in
    seconds.
    """
    if location is None:
        location = default_location()
    engine = location if isinstance(location, Engine) else None
    text = location.url.render_as_string(False) if isinstance(location, Engine) else os.fspath(location)
    if not may_be_url(text):
        return _sqlite(os.path.expanduser(text), wait, None)
    if not (scheme := re.match(r"(\w+)(?:\+\w+)?://", text)):
        raise StoreError(UNREADABLE_URL, parameter="db")

    if scheme[1] == "sqlite":
        return _sqlite((engine.url if engine else make_url(text)).database or "", wait, engine)
    if scheme[1] in ("postgres", "postgresql"):
        try:
            from ngstore.storage.backends.postgres import Postgres
            from ngstore.storage.backends.postgres_url import PostgresUrl
        except ImportError:
            message = "Postgres needs its driver: pip install 'psycopg[binary]'"
            raise StoreError(message, parameter="db") from None
        return Postgres(PostgresUrl.parse(text, schema), wait, engine)
    raise StoreError(f"a store is kept in SQLite or Postgres, not in '{scheme[1]}'", parameter="db")


def default_location() -> str:
    """Return the location of the store that is used when none is named."""
    return os.environ.get("NGSTORE_DB") or "ngstore.db"


def empty_store() -> Database:
    """Create an empty store in memory, to stand in for one that does not exist yet."""
    database = Sqlite(None, 0, create_engine("sqlite://"))
    with database.writing(create=True):
        return database


def _sqlite(name: str, wait: float, engine: Engine | None) -> Sqlite:
    in_memory = name in ("", ":memory:") or name.startswith("file::memory:")
    if in_memory and not engine:
        raise StoreError(
            "a store needs a file, such as tickets.db, or else an SQLAlchemy engine", parameter="db"
        )
    return Sqlite(None if in_memory else Path(name), wait, engine)

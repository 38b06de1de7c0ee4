"""From what the user names, a path, a URL or an engine, to a database."""

import os
import re
from pathlib import Path

from sqlalchemy import Engine, make_url
from sqlalchemy.exc import ArgumentError

from ngstore.errors import StoreError
from ngstore.store.database import Database
from ngstore.store.sqlite import Sqlite

Location = str | os.PathLike[str] | Engine

# Anything that may hold a password is never repeated in a message, or taken for a file's name.
_MISTYPED_URL = re.compile(r"password\s*=|^postgres[\w+]*:|^[^/\\]{2,}:.*@", re.IGNORECASE)
_UNREADABLE = (
    "the database URL cannot be read. Write it as postgresql://user:password@host:5432/database, "
    "with %40 for an @ in the password"
)


def locate(location: Location | None, wait: float, schema: str | None = None) -> Database:
    """Nothing is opened or created yet."""
    if location is None:
        location = os.environ.get("NGSTORE_DB") or "ngstore.db"
    engine = location if isinstance(location, Engine) else None
    if isinstance(location, Engine):
        url = location.url
    else:
        text = os.fspath(location)
        if "://" not in text and not _MISTYPED_URL.search(text):
            return Sqlite(Path(text).expanduser(), wait)
        try:
            url = make_url(text)
        except (ArgumentError, ValueError):
            raise StoreError(_UNREADABLE) from None
        if url.password and text.count("@") > 1 + (url.username or "").count("@"):
            raise StoreError(_UNREADABLE)

    backend = url.get_backend_name()
    if backend == "sqlite":
        in_memory = url.database in (None, "", ":memory:")
        if in_memory and not engine:
            raise StoreError("a store needs a file: name one, as in sqlite:///tickets.db")
        return Sqlite(None if in_memory else Path(url.database or ""), wait, engine)
    if backend in ("postgres", "postgresql"):
        try:
            from ngstore.store.postgres import Postgres
        except ImportError:
            raise StoreError("Postgres needs its driver: pip install 'psycopg[binary]'") from None
        return Postgres(url, wait, engine, schema)
    raise StoreError(f"a store is kept in SQLite or Postgres, not in '{backend}'")

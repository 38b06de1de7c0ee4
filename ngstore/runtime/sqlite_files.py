"""Recognising and naming SQLite files, for a store and for a user's own database."""

import os
from pathlib import Path, PurePath
from urllib.parse import quote

_SQLITE_HEADER = b"SQLite format 3\0"


def sqlite_uri(path: PurePath, parameters: str) -> str:
    """Return a URI from which SQLite decodes exactly this path.

    `Path.as_uri` would make the server of a Windows network path the URI's authority, which SQLite refuses.
    """
    return f"file:{quote(os.fsencode(path), safe='')}?{parameters}"


def is_sqlite(path: str | Path) -> bool:
    """Return whether a path is a readable file that begins with SQLite's header."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER

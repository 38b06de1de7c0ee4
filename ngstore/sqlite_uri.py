"""Naming a file to SQLite, for a store and for a user's own database."""

import os
from pathlib import PurePath
from urllib.parse import quote


def sqlite_uri(path: PurePath, parameters: str) -> str:
    """Return a URI from which SQLite decodes exactly this path.

    `Path.as_uri` would make the server of a Windows network path the URI's authority, which SQLite refuses.
    """
    return f"file:{quote(os.fsencode(path), safe='')}?{parameters}"

"""The token that `serve` makes for a store when it is given none, kept so that a restart signs nobody out.

It is kept in the user's own state folder. The store would be the wrong place, since it is copied and shared.
"""

import os
import secrets
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from ngstore.core.documents import digest
from ngstore.runtime.urls import hide_password, may_be_url

_LENGTH = 32


def random_token() -> str:
    """Make a token that cannot be guessed."""
    return secrets.token_urlsafe(_LENGTH)[:_LENGTH]


def kept_token(db: str, *, renew: bool = False) -> str:
    """Return the token for the store at `db`, making one if none is kept or if `renew` is set.

    It raises `OSError` if a new token cannot be kept.
    """
    location = hide_password(db) if may_be_url(db) else os.path.realpath(os.path.expanduser(db))
    path = _folder() / digest(ascii(location))
    if not renew and (token := _read(path)):
        return token
    token = random_token()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A temporary file is private from the moment that it is made.
    with NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        file.write(token)
    os.replace(file.name, path)
    return token


def _folder() -> Path:
    """Return the folder that has a file for each store's token."""
    state = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_STATE_HOME")
    folder = Path(state or os.path.expanduser("~/.local/state"))
    if not folder.is_absolute():
        raise OSError("there is no home folder")
    return folder / "ngstore" / "tokens"


def _read(path: Path) -> str | None:
    """Return the token in a file, unless it is damaged or another user could have read or written it."""
    with suppress(OSError, UnicodeError), path.open(encoding="ascii") as file:
        status = os.fstat(file.fileno())
        if sys.platform != "win32" and (status.st_uid != os.geteuid() or status.st_mode & 0o077):
            return None
        token = file.read().strip()
        return token if len(token) == _LENGTH else None
    return None

"""Resolves each path or URL that the user gives, so that a wrong one is refused before anything is read."""

import os
import stat
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.readers.options import ReadOptions
from ngstore.runtime.sqlite_files import is_sqlite
from ngstore.runtime.urls import may_be_url

if TYPE_CHECKING:
    from ngstore.readers.databases import UserDatabase

STDIN, STDIN_SOURCE = "-", "stdin"


@dataclass(frozen=True)
class Location:
    """A file, a folder, a pipe, a member of an archive, or a database."""

    path: str
    #: The name that a store records for it.
    source: str
    is_pipe: bool = False
    #: The part of the path that is inside an archive, such as train.csv in data.zip/train.csv.
    member: tuple[str, ...] = ()
    database: "UserDatabase | None" = None

    @staticmethod
    def of(path: str, options: ReadOptions) -> "Location":
        """Find what a path or a URL refers to. Raise `InputError` if it does not exist or cannot be read."""
        if path == STDIN:
            if sys.stdin is None:
                raise InputError("stdin: it is closed")
            return Location(path, STDIN_SOURCE, sys.stdin.isatty() or not sys.stdin.buffer.seekable())
        if options.upload_name:
            return Location(path, f"upload {options.upload_name}")
        try:
            # Opening a database to look at it would drop the locks that the caller may hold on it.
            is_database = os.path.isfile(path) and (options.table or options.query or is_sqlite(path))
            if is_database or (may_be_url(path) and not os.path.exists(path)):
                from ngstore.readers.databases import UserDatabase

                database = UserDatabase(os.path.abspath(path) if os.path.exists(path) else path, options)
                return Location("", printable(database.name), database=database)
            source = printable(os.path.realpath(path))
            if archive := next((above for above in Path(path).parents if above.is_file()), None):
                return Location(str(archive), source, member=Path(path).relative_to(archive).parts)
            mode = os.stat(path).st_mode
        except FileNotFoundError:
            raise InputError(f"{path}: there is no such file or folder") from None
        except OSError as error:
            raise unreadable_error(error).at(path) from None
        return Location(path, source, stat.S_ISFIFO(mode) or stat.S_ISCHR(mode))


def printable(text: str) -> str:
    """Escape the undecodable bytes that a file's name may have brought into a text or a message."""
    if isinstance(text, Message):
        values = {name: printable(x) if isinstance(x, str) else x for name, x in text.values.items()}
        return Message(text.template, **values)
    return text.encode(errors="backslashreplace").decode()


def unreadable_error(error: OSError) -> InputError:
    """Convert an operating system's error into an `InputError`."""
    return InputError(f"it cannot be read ({error.strerror or error})")

"""Atomic writing of an output file, so that a failure never destroys the file that was there."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.runtime.sqlite_files import is_sqlite

_SQLITE_COMPANION = re.compile(r"-(?:wal|shm|journal)$")


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` when the block ends without an error.

    An existing file keeps its permissions, and a new file never has more than those of `mode`. A device or a
    pipe is written directly. An SQLite database is never overwritten.
    """
    if re.match(r"\w[\w+]+:/", path.as_posix()):
        message = Message("the output is a URL, not a file. A store's URL goes in {option.db}")
        raise InputError(message, parameter="db")
    target = path.resolve()
    is_device = path.exists() and not path.is_file()
    partial = path if is_device else target.with_name(f".{target.name}.{os.getpid()}")
    try:
        if is_sqlite(target) or is_sqlite(Path(_SQLITE_COMPANION.sub("", str(target)))):
            raise InputError(f"{path} is a database, which this would overwrite: choose another name")
        target.parent.mkdir(parents=True, exist_ok=True)
        first_mode = 0o600 if target.is_file() else mode
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, first_mode)) as file:
            if target.is_file():
                partial.chmod(target.stat().st_mode)
            yield file
        if not is_device:
            partial.replace(target)
    except BrokenPipeError:
        raise
    except FileExistsError:
        raise InputError(f"cannot write {path}: {path.parent} is a file, not a folder") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if not is_device and partial.exists():
            partial.unlink()

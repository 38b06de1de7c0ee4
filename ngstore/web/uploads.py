"""Temporary files for uploads."""

import os
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import BinaryIO

from starlette.requests import Request


@asynccontextmanager
async def received(request: Request) -> AsyncIterator[str]:
    """Write the request's body to a temporary file, and give a path by which this process can read it.

    Except on Windows, the file has no name, so the system frees it even if the server is killed.
    """
    with _temporary_file() as (file, path):
        async for chunk in request.stream():
            file.write(chunk)
        file.seek(0)
        yield path


@contextmanager
def _temporary_file() -> Iterator[tuple[BinaryIO, str]]:
    """Open a temporary file for writing, and provide it with a path by which it can be read."""
    if sys.platform == "win32":  # Windows cannot reopen a file that has no name.
        with tempfile.TemporaryDirectory() as folder, open(os.path.join(folder, "upload"), "wb") as named:
            yield named, named.name
    else:
        with tempfile.TemporaryFile() as file:
            yield file, f"/dev/fd/{file.fileno()}"

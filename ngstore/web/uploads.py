"""Holding an upload while it is read."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import Request


@asynccontextmanager
async def received(request: Request) -> AsyncIterator[str]:
    """Write the request's body to a temporary file, and give a path by which this process can read it.

    The file has no name in any folder, so the system frees it even if the server is killed.
    """
    with tempfile.TemporaryFile() as file:
        async for chunk in request.stream():
            file.write(chunk)
        file.seek(0)
        yield f"/dev/fd/{file.fileno()}"

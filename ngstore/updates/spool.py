"""Temporary storage for rows that one step of an update produces and a later step writes."""

import pickle
from collections.abc import Iterator
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import Generic, TypeVar

from ngstore.errors import StoreError

T = TypeVar("T")

#: A spool moves from memory to an unnamed temporary file once it is larger than this.
MEMORY_BYTES = 8 * 2**20


class Spool(Generic[T]):
    """A sequence of batches that is filled first and read afterwards, in bounded memory."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115 (`close` closes it)
        self._batches = 0
        #: The number of items in all the batches.
        self.size = 0

    def append(self, batch: list[T]) -> None:
        """Add a batch, unless it is empty."""
        if not batch:
            return
        try:
            pickle.dump(batch, self._file)
            self._file.flush()
        except OSError as error:
            raise StoreError(f"the update cannot be held in the temporary folder: {error}") from None
        self._batches += 1
        self.size += len(batch)

    def __iter__(self) -> Iterator[list[T]]:
        self._file.seek(0)
        for _ in range(self._batches):
            yield pickle.load(self._file)  # This file is private, and only `append` has written to it.

    def close(self) -> None:
        with suppress(OSError):  # On a full disk, closing repeats the error that `append` has reported.
            self._file.close()

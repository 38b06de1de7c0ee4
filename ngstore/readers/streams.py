"""A file or a pipe as chunks of bytes, unpacked if it is gzipped."""

import gzip
import io
import zlib
from collections.abc import Iterator
from itertools import chain

from ngstore.readers.rows import BadFileError

CHUNK_BYTES = 1 << 18
# Text packs 3 to 20 times. Small files are exempt, since they do no harm however well they pack.
MAX_EXPANSION = 200
EXEMPT_BYTES = 100_000_000
_GZIP_SIGNATURE = b"\x1f\x8b"


def byte_chunks(stream: io.BufferedIOBase, *, live: bool) -> Iterator[bytes]:
    """A `live` stream is passed on as it arrives, without waiting for a chunk to fill."""
    read = stream.read1 if live else stream.read
    chunks = iter(lambda: read(CHUNK_BYTES), b"")
    first = next(chunks, b"")
    if first.startswith(_GZIP_SIGNATURE):
        yield from _unpacked(_Counted(chain([first], chunks)))
    elif first:
        yield from chain([first], chunks)


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(EXEMPT_BYTES, MAX_EXPANSION * packed):
        raise BadFileError(
            f"it unpacks to more than {MAX_EXPANSION} times its size, the limit for a compressed file"
        )


class _Counted(io.RawIOBase):
    """Chunks as a file that knows how much of it has been read."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._chunk, self.consumed = chunks, io.BytesIO(), 0

    def read(self, size: int = -1) -> bytes:
        data = self._chunk.read(size)
        while len(data) < size and (chunk := next(self._chunks, b"")):
            self._chunk = io.BytesIO(chunk)
            data += self._chunk.read(size - len(data))
        self.consumed += len(data)
        return data


def _unpacked(packed: _Counted) -> Iterator[bytes]:
    file, size, held = gzip.GzipFile(fileobj=packed), 0, []
    try:
        while chunk := file.read(CHUNK_BYTES):
            held.append(chunk)
            size += len(chunk)
            check_expansion(packed.consumed, size)
            # What may be a bomb is held back: parsing millions of tiny rows would delay the refusal.
            if size <= MAX_EXPANSION * (packed.consumed - CHUNK_BYTES):  # `gzip` reads ahead
                yield from held
                held = []
    except EOFError:
        raise BadFileError("the gzip data ends early: the file is cut short") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise BadFileError(f"the gzip data is damaged ({error})") from None
    yield from held

"""Reads a file or a pipe as chunks of bytes, and decompresses it if it is compressed."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from ngstore.readers.rows import BadFileError

CHUNK_BYTES = 1 << 18
# Text compresses 3 to 20 times. Small files are exempt, since they do no harm however well they compress.
MAX_EXPANSION = 200
EXEMPT_BYTES = 100_000_000

_OPENERS: dict[str, Callable[[Any], Any]] = {
    "gzip": gzip.open,
    "bzip2": lambda packed: ChunkFile(_concatenated_streams(packed, bz2.BZ2Decompressor)),
    "xz": lambda packed: ChunkFile(
        _concatenated_streams(packed, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ))
    ),
}
_SIGNATURES = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)")


def byte_chunks(stream: io.BufferedIOBase, *, live: bool = False) -> Iterator[bytes]:
    """Yield a stream's bytes in chunks, decompressing gzip, bzip2 and xz.

    The data of a `live` stream is passed on as it arrives, without waiting for a chunk to fill.
    """
    read = stream.read1 if live else stream.read
    chunks = iter(lambda: read(CHUNK_BYTES), b"")
    first = next(chunks, b"")
    if found := _SIGNATURES.match(first):
        yield from _decompress(ChunkFile(chain([first], chunks)), str(found.lastgroup))
    elif first:
        yield from chain([first], chunks)


def is_compressed(stream: io.BufferedIOBase) -> bool:
    """Return whether a seekable stream is in gzip, bzip2 or xz format. Its position does not change."""
    position = stream.tell()
    stream.seek(0)
    start = stream.read(10)
    stream.seek(position)
    return bool(_SIGNATURES.match(start))


def expansion_limit(packed: int) -> int:
    """Return the most bytes that a compressed file of this size may expand to."""
    return max(EXEMPT_BYTES, MAX_EXPANSION * packed)


def check_expansion(packed: int, unpacked: int) -> None:
    """Raise `BadFileError` if data expands so much that it may be a decompression bomb."""
    if unpacked > expansion_limit(packed):
        raise BadFileError(
            f"it unpacks to more than {MAX_EXPANSION} times its size, the limit for a compressed file"
        )


class Expansion:
    """One limit on the decompressed size of all the members of an archive, which may be compressed again."""

    def __init__(self, packed: int) -> None:
        self.packed, self._unpacked = packed, 0

    def counted(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Yield a member's chunks, and count them against the limit."""
        for chunk in chunks:
            self._unpacked += len(chunk)
            check_expansion(self.packed, self._unpacked)
            yield chunk


class ChunkFile(io.RawIOBase):
    """A readable file over an iterator of chunks. `consumed` is the number of bytes read so far."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._chunk, self.consumed = chunks, io.BytesIO(), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        view, size = memoryview(buffer), self._chunk.readinto(buffer)
        while size < len(view) and (chunk := next(self._chunks, b"")):
            self._chunk = io.BytesIO(chunk)
            size += self._chunk.readinto(view[size:])
        self.consumed += size
        return size


def _concatenated_streams(
    packed: ChunkFile, new_decompressor: Callable[[], bz2.BZ2Decompressor | lzma.LZMADecompressor]
) -> Iterator[bytes]:
    """Decompress streams that are joined end to end, with any zero bytes as padding after each.

    `bz2.open` and `lzma.open` take padding, or a later stream that starts badly, for the end of the file.
    """
    pending = b""
    while pending := pending or packed.read(io.DEFAULT_BUFFER_SIZE):
        pending = pending.lstrip(b"\0")
        if not pending:
            continue
        decompressor = new_decompressor()
        while not decompressor.eof:
            if decompressor.needs_input and not pending:
                pending = packed.read(io.DEFAULT_BUFFER_SIZE)
                if not pending:
                    raise EOFError
            if chunk := decompressor.decompress(pending, CHUNK_BYTES):
                yield chunk
            pending = b""
        pending = decompressor.unused_data


def _decompress(packed: ChunkFile, method: str) -> Iterator[bytes]:
    """Yield decompressed chunks. Raise `BadFileError` for damaged data or a decompression bomb."""
    file, size, held = _OPENERS[method](packed), 0, []
    try:
        while chunk := file.read(CHUNK_BYTES):
            held.append(chunk)
            size += len(chunk)
            check_expansion(packed.consumed, size)
            # Hold back what may be a bomb, because parsing millions of tiny rows would delay the refusal.
            if size <= MAX_EXPANSION * (packed.consumed - CHUNK_BYTES):  # The libraries read ahead.
                yield from held
                held = []
    except EOFError:
        raise BadFileError(f"the {method} data ends early: the file is cut short") from None
    except (OSError, zlib.error, lzma.LZMAError) as error:
        raise BadFileError(f"the {method} data is damaged ({error})") from None
    yield from held

"""A file or a pipe as chunks of bytes, unpacked if it is gzipped."""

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
_GZIP_FRAMING = zlib.MAX_WBITS | 16


def byte_chunks(stream: io.BufferedIOBase) -> Iterator[bytes]:
    """Never waits for more than one read, so that a pipe is answered as its lines arrive."""
    chunks = iter(lambda: stream.read1(CHUNK_BYTES), b"")
    first = next(chunks, b"")
    if first.startswith(_GZIP_SIGNATURE):
        yield from _unpacked(chain([first], chunks))
    elif first:
        yield from chain([first], chunks)


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(EXEMPT_BYTES, MAX_EXPANSION * packed):
        raise BadFileError(
            f"it unpacks to more than {MAX_EXPANSION} times its size, the limit for a compressed file"
        )


def _unpacked(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Uses zlib rather than `gzip`, to see how much goes in for what comes out."""
    packed = unpacked = 0
    held: list[bytes] = []
    member = zlib.decompressobj(_GZIP_FRAMING)
    for data in chunks:
        packed += len(data)
        while data:
            if member.eof:
                # Gzip files may be joined end to end, and padded with zeros.
                if not (data := data.lstrip(b"\0")):
                    break
                member = zlib.decompressobj(_GZIP_FRAMING)
            try:
                chunk = member.decompress(data, CHUNK_BYTES)
            except zlib.error as error:
                raise BadFileError(f"the gzip data is damaged ({error})") from None
            data = member.unused_data if member.eof else member.unconsumed_tail
            unpacked += len(chunk)
            check_expansion(packed - len(data), unpacked)
            if chunk:
                held.append(chunk)
            # What may be a bomb is held back: parsing millions of tiny rows would delay the refusal.
            if unpacked <= MAX_EXPANSION * (packed - len(data)):
                yield from held
                held = []
    yield from held
    if not member.eof:
        raise BadFileError("the gzip data ends early: the file is cut short")

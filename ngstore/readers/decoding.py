"""Bytes into text, through at most one chardet call a file, and text into lines."""

import codecs
import io
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from ngstore.core.documents import MAX_TEXT_LENGTH
from ngstore.errors import InputError
from ngstore.readers.rows import BadFileError

# JSON may spend six characters on one.
MAX_ROW_LENGTH = 6 * MAX_TEXT_LENGTH
ROW_TOO_LONG = f"the row is longer than the limit of {MAX_ROW_LENGTH:,} characters"

# Stands for bytes that do not decode, so that only their row is lost. No decoder produces a lone surrogate.
UNDECODABLE = "\udfff"
UNDECODABLE_CAUSE = "some bytes are not in the encoding of the rest; name the file's encoding with `encoding`"
codecs.register_error("ngstore.mark", lambda error: (UNDECODABLE, getattr(error, "end", 0)))

#: Below this confidence, chardet's guess is as likely to be damaged UTF-8 as a legacy code page.
_LEAST_CONFIDENCE = 0.05


class UnsureEncodingError(BadFileError):
    """chardet could only guess, so the user must choose."""

    code = "unsure_encoding"


def check_encoding(name: str) -> None:
    try:
        "".join(codecs.iterdecode([" ".encode(name)], name))
    except (LookupError, UnicodeError):
        raise InputError(
            f"{name!r} is not a known text encoding; examples are utf-8, utf-16, cp1252 and gbk",
            parameter="encoding",
        ) from None


def text_chunks(
    chunks: Iterator[bytes],
    encoding: str | None,
    note_encoding: Callable[[str], None],
    remembered: str | None = None,
) -> Iterator[str]:
    """Yield the text without its byte-order mark, and with line feeds for line ends.

    `remembered` is the encoding that the user chose for such a file before. It settles chardet's doubts.
    """
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    at_start = True
    for text in _decoded(chunks, encoding, note_encoding, remembered):
        if at_start and text:
            text, at_start = text.lstrip("\ufeff"), False
        if text := newlines.decode(text):
            yield text
    if text := newlines.decode("", final=True):
        yield text


def numbered_lines(chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Lines without their ends. Unlike `splitlines`, only a line feed ends one."""
    number = length = 0
    unfinished: list[str] = []
    for chunk in chunks:
        *lines, rest = chunk.split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished, length = [], 0
            yield from enumerate(lines, number + 1)
            number += len(lines)
        unfinished.append(rest)
        length += len(rest)
        if length > MAX_ROW_LENGTH:
            raise BadFileError(ROW_TOO_LONG, f"line {number + 1}")
    if length:
        yield number + 1, "".join(unfinished)


def _decoded(
    chunks: Iterator[bytes],
    encoding: str | None,
    note_encoding: Callable[[str], None],
    remembered: str | None,
) -> Iterator[str]:
    if encoding is None:
        # ASCII says nothing about the encoding, so chardet is asked where it ends, however late that is.
        for index, chunk in enumerate(chunks):
            if not chunk.isascii() or (index == 0 and b"\0" in chunk.partition(b"\n")[0]):
                break
            yield chunk.decode("ascii")
        else:
            return
        if not chunk.endswith((b"\n", b"\n\0")):  # it may end within a character
            chunk += next(chunks, b"")
        encoding, chunks = _detect(chunk, remembered), chain([chunk], chunks)
    name = codecs.lookup(encoding).name
    if name not in ("utf-8", "utf-8-sig", "ascii"):
        note_encoding(name)
    try:
        yield from codecs.iterdecode(chunks, name, "ngstore.mark")
    except UnicodeError as error:
        raise BadFileError(f"it is not {name} ({error}); name its `encoding`", parameter="encoding") from None


def _detect(sample: bytes, remembered: str | None) -> str:
    import chardet

    if b"\0" not in sample:  # among much English, a few words in another language would pass for Western text
        sample = b"".join(line for line in sample.splitlines(keepends=True) if not line.isascii())
    found = chardet.detect(
        sample, max_bytes=len(sample), prefer_superset=not sample.isascii(), compat_names=False
    )
    if (guess := found["encoding"]) is None:
        raise binary_file(found["mime_type"])
    if found["confidence"] >= _LEAST_CONFIDENCE:
        return guess
    if remembered:
        return remembered
    line = next((line for line in sample.decode(guess, "replace").splitlines() if not line.isascii()), "")
    start = max(next((place for place, letter in enumerate(line) if not letter.isascii()), 0) - 40, 0)
    raise UnsureEncodingError(
        f"its encoding is unclear. The best guess is {guess}, in which it has {line[start : start + 100]!r}. "
        f"If that reads well, give `encoding` {guess}. If it is UTF-8 with damaged bytes, give `encoding` "
        "utf-8, and `skip_bad` to leave out their rows",
        parameter="encoding",
    )


def binary_file(kind: str | None) -> BadFileError:
    cure = (
        "if it is text, give `encoding`"
        if kind == "application/octet-stream"
        else "that needs a reader plugin"
    )
    return BadFileError(f"it is a binary file ({kind}), not text; {cure}")

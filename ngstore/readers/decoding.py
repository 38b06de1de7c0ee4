"""Bytes into text, through at most one chardet call a file, and text into lines."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from ngstore.documents import MAX_TEXT_LENGTH
from ngstore.errors import InputError
from ngstore.readers.rows import BadFileError

# JSON may spend six characters on one.
MAX_ROW_LENGTH = 6 * MAX_TEXT_LENGTH
ROW_TOO_LONG = f"the row is longer than the limit of {MAX_ROW_LENGTH:,} characters"

# Stands for bytes that do not decode, so that only their row is lost. No decoder produces a lone surrogate.
UNDECODABLE = "\udfff"
UNDECODABLE_CAUSE = "some bytes are not in the encoding of the rest; name the file's encoding with `encoding`"
codecs.register_error("ngstore.mark", lambda error: (UNDECODABLE, getattr(error, "end", 0)))

# chardet is this unsure of UTF-8 with a damaged byte, and surer of even one line in a legacy code page.
_LEAST_CONFIDENCE = 0.05
# UTF-16 and binary files can be all ASCII bytes too. A NUL further down is part of some text.
_NUL_IN_FIRST_LINE = re.compile(rb"[^\n\0]*+\n?\0")
_LONG_ASCII_RUN = re.compile(rb"(?<![\x01-\x7f])([\x01-\x7f]{100})[\x01-\x7f]+([\x01-\x7f]{100})")


def check_encoding(name: str) -> None:
    try:
        "".join(codecs.iterdecode([" ".encode(name)], name))
    except (LookupError, UnicodeError):
        raise InputError(
            f"{name!r} is not a known text encoding; examples are utf-8, utf-16, cp1252 and gbk",
            parameter="encoding",
        ) from None


def text_chunks(
    chunks: Iterator[bytes], encoding: str | None, note_encoding: Callable[[str], None]
) -> Iterator[str]:
    """The text without its byte-order mark, and with line feeds for line ends."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    at_start = True
    for text in _decoded(chunks, encoding, note_encoding):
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
    chunks: Iterator[bytes], encoding: str | None, note_encoding: Callable[[str], None]
) -> Iterator[str]:
    if encoding is None:
        # ASCII says nothing about the encoding, so chardet is asked where it ends, however late that is.
        for index, chunk in enumerate(chunks):
            if not chunk.isascii() or (index == 0 and _NUL_IN_FIRST_LINE.match(chunk)):
                break
            yield chunk.decode("ascii")
        else:
            return
        chunk += (
            b"" if chunk.endswith((b"\n", b"\n\0")) else next(chunks, b"")
        )  # it may end within a character
        encoding, chunks = _detect(chunk), chain([chunk], chunks)
    name = codecs.lookup(encoding).name
    if name not in ("utf-8", "utf-8-sig", "ascii"):
        note_encoding(name)
    try:
        yield from codecs.iterdecode(chunks, name, "ngstore.mark")
    except UnicodeError as error:
        raise BadFileError(f"it is not {name} ({error}); name its `encoding`", parameter="encoding") from None


def _detect(sample: bytes) -> str:
    import chardet

    # Among much English, a few words in another language would pass for a Western code page.
    evidence = _LONG_ASCII_RUN.sub(rb"\1 \2", sample)
    found = chardet.detect(evidence, prefer_superset=not evidence.isascii(), compat_names=False)
    if (encoding := found["encoding"]) is None:
        raise binary_file(found["mime_type"])
    return "utf-8" if encoding == "ascii" or found["confidence"] < _LEAST_CONFIDENCE else encoding


def binary_file(kind: str | None) -> BadFileError:
    cure = (
        "if it is text, give `encoding`"
        if kind == "application/octet-stream"
        else "that needs a reader plugin"
    )
    return BadFileError(f"it is a binary file ({kind}), not text; {cure}")

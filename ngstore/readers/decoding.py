"""Decodes bytes into text, with at most one chardet call for each file, and splits text into lines."""

import codecs
import io
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from ngstore.core.documents import MAX_TEXT_LENGTH
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.readers.rows import BadFileError

# A JSON escape takes six characters to write one.
MAX_ROW_LENGTH = 6 * MAX_TEXT_LENGTH
ROW_TOO_LONG = f"the row is longer than the limit of {MAX_ROW_LENGTH:,} characters"

# This replaces bytes that cannot be decoded, so that only their row is lost. It is a lone surrogate, which no
# decoder produces.
UNDECODABLE = "\udfff"
UNDECODABLE_CAUSE = Message(
    "some bytes are not in the encoding of the rest; name the file's encoding with {option.encoding}"
)
codecs.register_error("ngstore.mark", lambda error: (UNDECODABLE, getattr(error, "end", 0)))

#: Below this confidence, chardet's guess is as likely to be damaged UTF-8 as a legacy code page.
_MIN_CONFIDENCE = 0.05


class UnsureEncodingError(BadFileError):
    """The encoding could not be detected with confidence, so the user must name it."""

    code = "unsure_encoding"


def check_encoding(name: str) -> None:
    """Raise `InputError` unless Python knows this name as a text encoding."""
    try:
        "".join(codecs.iterdecode([" ".encode(name)], name))
    except (LookupError, UnicodeError):
        raise InputError(
            f"{name!r} is not a known text encoding; examples are utf-8, utf-16, cp1252 and gbk",
            parameter="encoding",
        ) from None


def normalise_text(chunks: Iterable[str]) -> Iterator[str]:
    """Yield chunks of text without a leading byte-order mark, and with line feeds for line ends."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    at_start = True
    for text in chunks:
        if at_start and text:
            text, at_start = text.lstrip("\ufeff"), False
        if text := newlines.decode(text):
            yield text
    if text := newlines.decode("", final=True):
        yield text


def decode_bytes(data: bytes, encoding: str | None = None) -> str:
    """Decode and normalise bytes that are already in memory, in the same way as a file."""
    return "".join(normalise_text(decode_chunks(iter([data]), encoding, None, lambda _: None)))


def numbered_lines(chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, and without its end. Only a line feed ends a line."""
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


def decode_chunks(
    chunks: Iterator[bytes],
    encoding: str | None,
    remembered: str | None,
    note_encoding: Callable[[str], None],
) -> Iterator[str]:
    """Decode chunks in the given encoding, or in one detected from the first chunk that is not ASCII.

    `remembered` is the encoding that the user gave for a similar file, which is used if detection is unsure.
    `note_encoding` is called with any encoding other than UTF-8 and ASCII.
    """
    if encoding is None:
        # ASCII text says nothing about the encoding, so detection waits for the first other byte.
        for index, chunk in enumerate(chunks):
            if not chunk.isascii() or (index == 0 and b"\0" in chunk.partition(b"\n")[0]):
                break
            yield chunk.decode("ascii")
        else:
            return
        if not chunk.endswith((b"\n", b"\n\0")):  # The chunk may end in the middle of a character.
            chunk += next(chunks, b"")
        encoding, chunks = _detect_encoding(chunk, remembered), chain([chunk], chunks)
    name = codecs.lookup(encoding).name
    if name not in ("utf-8", "utf-8-sig", "ascii"):
        note_encoding(name)
    try:
        yield from codecs.iterdecode(chunks, name, "ngstore.mark")
    except UnicodeError as error:
        message = Message("{cause}; name its {option.encoding}", cause=f"it is not {name} ({error})")
        raise BadFileError(message, parameter="encoding") from None


def _detect_encoding(sample: bytes, remembered: str | None) -> str:
    """Return the encoding of a sample of bytes.

    Raise an error if it is binary, or if its encoding is unclear.
    """
    import chardet

    # Drop the ASCII lines. Among much English, a few foreign words would be detected as Western European.
    if b"\0" not in sample:
        sample = b"".join(line for line in sample.splitlines(keepends=True) if not line.isascii())
    found = chardet.detect(
        sample, max_bytes=len(sample), prefer_superset=not sample.isascii(), compat_names=False
    )
    if (guess := found["encoding"]) is None:
        raise binary_file_error(found["mime_type"])
    if found["confidence"] >= _MIN_CONFIDENCE:
        return guess
    if remembered:
        return remembered
    line = next((line for line in sample.decode(guess, "replace").splitlines() if not line.isascii()), "")
    start = max(next((place for place, letter in enumerate(line) if not letter.isascii()), 0) - 40, 0)
    message = Message(
        "its encoding is unclear. The best guess is {guess}, in which it has {excerpt!r}. If that reads "
        "well, give {option.encoding} {guess}. If it is UTF-8 with damaged bytes, give {option.encoding} "
        "utf-8, and {option.skip_bad} to leave out their rows",
        guess=guess,
        excerpt=line[start : start + 100],
    )
    raise UnsureEncodingError(message, parameter="encoding")


def binary_file_error(mime_type: str | None) -> BadFileError:
    """Return the error for a binary file that was to be read as text."""
    cure = "that needs a reader plugin"
    if mime_type == "application/octet-stream":
        cure = Message("if it is text, give {option.encoding}")
    return BadFileError(Message("it is a binary file ({kind}), not text; {cure}", kind=mime_type, cure=cure))

"""What a format's reader is given, and what it declares. `ngstore.api` exports these."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import BinaryIO, TypeVar

from ngstore.readers.columns import ColumnRules
from ngstore.readers.decoding import (
    UNDECODABLE,
    UNDECODABLE_CAUSE,
    check_encoding,
    numbered_lines,
    text_chunks,
)
from ngstore.readers.rows import BadFileError, Rows
from ngstore.readers.streams import Expansion, byte_chunks, is_compressed

MAX_WHOLE_BYTES = 500_000_000
HEAD_LENGTH = 1 << 16
# If this matches as ASCII, a declared UTF-16 is untrue, as it is in many files that .NET writes.
_XML_ENCODING = re.compile(rb"""\s*<\?xml\s[^>]*?encoding\s*=\s*["'](?!(?i:utf-?(?:16|32)))([\w.:-]+)["']""")


class InputFile:
    """A file, a pipe or a member of an archive, already decompressed. Read it in one way, and once."""

    def __init__(
        self,
        stream: io.BufferedIOBase,
        name: str | None,
        rules: ColumnRules,
        *,
        live: bool = False,
        within: Expansion | None = None,
    ) -> None:
        """A `live` pipe is read as it arrives. `within` counts the bytes that come out of its archive."""
        #: None for a pipe.
        self.name = name
        self.rules = rules
        self.options = rules.options
        #: Set once text has been read in an encoding other than UTF-8.
        self.encoding: str | None = None
        #: The file as it is on disk, if it can be read again.
        self.on_disk = stream if not within and name and stream.seekable() else None
        self._live = live
        chunks = byte_chunks(stream, live=live)
        chunks = within.counted(chunks) if within else chunks
        #: Its first bytes.
        self.start = next(chunks, b"")
        self._chunks = chain([self.start], chunks)
        #: The chunks that `head` was made from, until it is known that only text is wanted.
        self._peeked: list[bytes] | None = []

    def chunks(self) -> Iterator[bytes]:
        return chain(self._peeked or (), self._chunks)

    def text(self) -> Iterator[str]:
        """Chunks with line feeds for line ends. Bytes that do not decode have become `UNDECODABLE`."""
        head, self._peeked = self.head, None
        return chain(filter(None, [head]), self._texts)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered from 1, and without their ends."""
        for number, line in numbered_lines(self.text()):
            if UNDECODABLE in line:
                raise BadFileError(UNDECODABLE_CAUSE, f"line {number}")
            yield number, line

    def seekable(self) -> BinaryIO:
        """At its start. Anything but a plain file is held in memory for this."""
        self._whole.seek(0)
        return self._whole

    @cached_property
    def head(self) -> str:
        """The start of its text. Looking at this uses nothing up."""
        head = ""
        for text in self._texts:
            head += text
            if len(head) >= HEAD_LENGTH or (self._live and "\n" in text):
                break
        return head

    @cached_property
    def _texts(self) -> Iterator[str]:
        if not (encoding := self.options.encoding) and (declared := _XML_ENCODING.match(self.start)):
            check_encoding(encoding := declared[1].decode())
        chunks, remembered = map(self._noted, self._chunks), self._remembered_encoding()
        return text_chunks(chunks, encoding, lambda name: setattr(self, "encoding", name), remembered)

    def _remembered_encoding(self) -> str | None:
        """Return the encoding that the user gave for an earlier file, if this one has the same columns."""
        mapping = self.rules.mapping
        if not mapping.encoding:
            return None
        check_encoding(mapping.encoding)
        start = self.start[:HEAD_LENGTH].decode(mapping.encoding, "replace")
        return mapping.encoding if all(name in start for name in mapping.encoding_columns) else None

    def _noted(self, chunk: bytes) -> bytes:
        if self._peeked is not None:
            self._peeked.append(chunk)
        return chunk

    @cached_property
    def _whole(self) -> BinaryIO:
        if self.on_disk and not is_compressed(self.on_disk):
            return self.on_disk  # type: ignore[return-value]
        data = io.BytesIO()
        for chunk in self.chunks():
            data.write(chunk)
            if data.tell() > MAX_WHOLE_BYTES:
                limit = f"{MAX_WHOLE_BYTES:,} bytes"
                raise BadFileError(f"it is over the limit of {limit} for a packed or piped file of its kind")
        return data


@dataclass(frozen=True)
class Traits:
    """The arguments of `reader`."""

    suffixes: Sequence[str] = ()
    signature: bytes | None = None
    opening: str | None = None
    columns: Sequence[str] | None = None
    one_document: bool = False
    in_folders: bool = False
    line_by_line: bool = False


ReaderFunction = TypeVar("ReaderFunction", bound=Callable[[InputFile], Rows])


def reader(
    *,
    suffixes: Sequence[str] = (),
    signature: bytes | None = None,
    opening: str | None = None,
    columns: Sequence[str] | None = None,
    one_document: bool = False,
    in_folders: bool = False,
    line_by_line: bool = False,
) -> Callable[[ReaderFunction], ReaderFunction]:
    """Facts about a reader, which is a function from an `InputFile` to its rows.

    Args:
        suffixes: Of the files that it reads, such as ".arff".
        signature: A pattern that matches the first bytes of such a file, whatever its name.
        opening: A pattern that matches the start of the text, for a file with no known suffix.
        columns: The names that its rows always have, if the user has no columns to choose from.
        one_document: Whether a file is one document, which then gets its id from the file's path.
        in_folders: Whether its suffixes also count in a folder of categories. `one_document` implies it.
        line_by_line: Whether it yields each row as soon as that row's line has arrived.
    """
    traits = Traits(
        suffixes, signature, opening, columns, one_document, in_folders or one_document, line_by_line
    )

    def decorate(function: ReaderFunction) -> ReaderFunction:
        vars(function)["traits"] = traits
        return function

    return decorate

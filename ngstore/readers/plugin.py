"""The input that a reader plugin receives, and the decorator that declares its format."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import BinaryIO, TypeVar

from ngstore.core.documents import MAX_TEXT_LENGTH
from ngstore.readers import decoding
from ngstore.readers.columns import ColumnRules
from ngstore.readers.decoding import UNDECODABLE, UNDECODABLE_CAUSE, check_encoding
from ngstore.readers.rows import BadFileError, Rows
from ngstore.readers.streams import ChunkFile, Expansion, byte_chunks, is_compressed

MAX_WHOLE_BYTES = 500_000_000
HEAD_LENGTH = 1 << 16
# A declaration that is readable as ASCII cannot be in UTF-16, although many .NET files claim that it is.
_XML_ENCODING = re.compile(rb"""\s*<\?xml\s[^>]*?encoding\s*=\s*["'](?!(?i:utf-?(?:16|32)))([\w.:-]+)["']""")


class InputFile:
    """A decompressed file, pipe or archive member. A reader uses one of its reading methods, once."""

    def __init__(
        self,
        stream: io.BufferedIOBase,
        name: str | None,
        rules: ColumnRules,
        *,
        live: bool = False,
        within: Expansion | None = None,
    ) -> None:
        """Wrap an open stream, and read its first chunk.

        A `live` pipe is read as its data arrives. For an archive member, `within` is the archive's size
        limit.
        """
        #: The file's path, or None for a pipe.
        self.name = name
        self.rules = rules
        self.options = rules.options
        #: The detected or given encoding, once text has been read in one other than UTF-8.
        self.encoding: str | None = None
        #: The stream before decompression, if it is a file on disk that can be read again.
        self.on_disk = stream if not within and name and stream.seekable() else None
        self._live = live
        chunks = byte_chunks(stream, live=live)
        chunks = within.counted(chunks) if within else chunks
        #: The first chunk of bytes.
        self.start = next(chunks, b"")
        self._chunks = chain([self.start], chunks)
        #: The chunks that `head` has consumed, which `chunks` replays. It is None once `text` is called.
        self._peeked: list[bytes] | None = []

    @property
    def has_stable_path(self) -> bool:
        """Whether the file's path can serve as an id, which that of a pipe or an upload cannot."""
        return self.name is not None and not self.options.upload_name

    @property
    def shows_top(self) -> bool:
        """Whether a preview asks for `reading.FirstRows`. A format that has no header row ignores this."""
        return self.rules.needs.preview and self.options.header_row is None and not self.options.columns

    def stream(self) -> BinaryIO:
        """Return the content as a binary file that can only be read forwards."""
        return io.BufferedReader(ChunkFile(self.chunks()))

    def chunks(self) -> Iterator[bytes]:
        """Return the content as chunks of bytes."""
        return chain(self._peeked or (), self._chunks)

    def text(self) -> Iterator[str]:
        """Return the content as chunks of text, with line feeds for line ends.

        Bytes that cannot be decoded are replaced by `UNDECODABLE`.
        """
        head, self._peeked = self.head, None
        return chain(filter(None, [head]), self._text_chunks)

    def lines(self, *, strict: bool = True) -> Iterator[tuple[int, str]]:
        """Yield each line with its number, counted from 1, and without its line end.

        Bytes that cannot be decoded raise `BadFileError` if `strict` is set, and become `UNDECODABLE` if not.
        """
        for number, line in decoding.numbered_lines(self.text()):
            if strict and UNDECODABLE in line:
                raise BadFileError(UNDECODABLE_CAUSE, f"line {number}")
            yield number, line

    def whole_text(self) -> str:
        """Return the content as one text. Raise `BadFileError` if it cannot be the text of a document."""
        content = io.StringIO()
        for chunk in self.text():
            content.write(chunk)
            if content.tell() > MAX_TEXT_LENGTH:
                raise BadFileError(f"the text is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
        text = content.getvalue()
        if (position := text.find(UNDECODABLE)) >= 0:
            line = text.count("\n", 0, position) + 1
            raise BadFileError(UNDECODABLE_CAUSE, f"line {line}")
        # PDF is the one common binary format that can be all ASCII, in which case chardet never sees it.
        if text.startswith("%PDF-"):
            raise decoding.binary_file_error("application/pdf")
        return text

    def decode(self, data: bytes) -> str:
        """Decode a part of the file in the encoding that the user gave, or else in a detected one."""
        return decoding.decode_bytes(data, self.options.encoding)

    def seekable(self) -> BinaryIO:
        """Return the content as a seekable binary file. Anything but a plain file is loaded into memory."""
        self._seekable_file.seek(0)
        return self._seekable_file

    @cached_property
    def head(self) -> str:
        """The start of the text, for detecting the format.

        The reading methods still return all the content.
        """
        head = ""
        for text in self._text_chunks:
            head += text
            if len(head) >= HEAD_LENGTH or (self._live and "\n" in text):
                break
        return head

    @cached_property
    def _text_chunks(self) -> Iterator[str]:
        """The one iterator of decoded chunks, which `head` and `text` share."""
        if not (encoding := self.options.encoding) and (declared := _XML_ENCODING.match(self.start)):
            check_encoding(encoding := declared[1].decode())
        chunks, remembered = map(self._keep_for_replay, self._chunks), self._remembered_encoding()
        texts = decoding.decode_chunks(chunks, encoding, remembered, partial(setattr, self, "encoding"))
        return decoding.normalise_text(texts)

    def _remembered_encoding(self) -> str | None:
        """Return the encoding that the user gave for an earlier file, if this one has the same columns."""
        mapping = self.rules.mapping
        if not mapping.encoding:
            return None
        check_encoding(mapping.encoding)
        start = self.start[:HEAD_LENGTH].decode(mapping.encoding, "replace")
        return mapping.encoding if all(name in start for name in mapping.encoding_columns) else None

    def _keep_for_replay(self, chunk: bytes) -> bytes:
        """Keep a chunk so that `chunks` can replay it, and return it."""
        if self._peeked is not None:
            self._peeked.append(chunk)
        return chunk

    @cached_property
    def _seekable_file(self) -> BinaryIO:
        """The file on disk if it is not compressed, and otherwise a decompressed copy in memory."""
        if self.on_disk and not is_compressed(self.on_disk):
            return self.on_disk  # type: ignore[return-value]
        data = io.BytesIO()
        for chunk in self.chunks():
            data.write(chunk)
            if data.tell() > MAX_WHOLE_BYTES:
                limit = f"{MAX_WHOLE_BYTES:,} bytes"
                raise BadFileError(f"it is over the limit of {limit} for a packed or piped file of its kind")
        return data


ReaderFunction = TypeVar("ReaderFunction", bound=Callable[[InputFile], Rows])


@dataclass(frozen=True, kw_only=True)
class Traits:
    """A decorator that describes the format of a reader, which is a function from an `InputFile` to its rows.

    Args:
        suffixes: The suffixes of the files that it reads, such as ".arff".
        signature: A pattern that matches the first bytes of such a file, whatever its name.
        opening: A pattern that matches the start of the text, for a file with no known suffix.
        columns: The names that its rows always have, if the user has no columns to choose from.
        one_document: Whether a file is one document, which then gets its id from the file's path.
        in_folders: Whether its suffixes also count in a folder of categories. `one_document` implies it.
        line_by_line: Whether it yields each row as soon as that row's line has arrived.
    """

    suffixes: Sequence[str] = ()
    signature: bytes | None = None
    opening: str | None = None
    columns: Sequence[str] | None = None
    one_document: bool = False
    in_folders: bool = False
    line_by_line: bool = False

    def __call__(self, function: ReaderFunction) -> ReaderFunction:
        vars(function)["traits"] = replace(self, in_folders=self.in_folders or self.one_document)
        return function


#: Plugins apply the decorator as `@reader(...)`.
reader = Traits

"""Mail: one message to a file, or a mailbox of them."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from ngstore.documents import id_for
from ngstore.readers.columns import column_key, matching
from ngstore.readers.decoding import MAX_ROW_LENGTH, UNDECODABLE, text_chunks
from ngstore.readers.formats.html import visible_text
from ngstore.readers.plugin import InputFile, reader
from ngstore.readers.rows import BadFileError, BadRow, Row, Rows
from ngstore.readers.streams import ChunkFile

_HEADERS = ("subject", "from", "to", "date", "message-id")
#: The line above each message. A sentence may begin with "From" too.
_ENVELOPE = rb"From .*\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .*\d:\d\d.*\d"
#: Mail programs name these and send the larger ones.
_SUPERSETS = {"iso-8859-1": "cp1252", "iso-8859-9": "cp1254", "gb2312": "gb18030", "us-ascii": "ascii"}
_TOO_LONG = f"the message is longer than the limit of {MAX_ROW_LENGTH:,} bytes"


@reader(suffixes=(".eml",), one_document=True)
def mail(file: InputFile) -> Rows:
    """One message: its subject and its decoded body."""
    data = io.BufferedReader(ChunkFile(file.chunks())).read(MAX_ROW_LENGTH + 1)
    yield BadRow(_TOO_LONG, "") if len(data) > MAX_ROW_LENGTH else _row(data, file, "")


@reader(suffixes=(".mbox", ".mbx"), opening=_ENVELOPE.decode() + r".*\n[\w-]+: ", in_folders=True)
def mbox(file: InputFile) -> Rows:
    """A mailbox, with a document for each message."""
    seen: Counter[str] = Counter()
    for line, data in _messages(file):
        if isinstance(row := _row(data, file, f"line {line}"), Row):
            # It stays the same when other messages come and go, and when this one moves to another mailbox.
            key = id_for(repr([row.values[name] for name in (*_HEADERS, "text")]))
            seen[key] += 1
            row = Row({"id": key if seen[key] == 1 else f"{key}#{seen[key]}", **row.values}, row.at)
        yield row


def _messages(file: InputFile) -> Iterator[tuple[int, bytes]]:
    """The standard library's mailbox reads only plain files on disk."""
    stream, start, message = io.BufferedReader(ChunkFile(file.chunks())), 0, bytearray()
    for number, line in enumerate(iter(lambda: stream.readline(MAX_ROW_LENGTH + 1), b""), 1):
        if re.match(_ENVELOPE, line[:1000].removeprefix(b"\xef\xbb\xbf")):
            if start:
                yield start, bytes(message)
            start, message = number, bytearray()
        elif start:
            message += re.sub(rb"^>(>*From )", rb"\1", line)
            if len(message) > MAX_ROW_LENGTH:
                raise BadFileError(_TOO_LONG, f"line {start}")
        elif line.strip():
            raise BadFileError(
                'a mailbox must begin with a "From " line. For one message, give `input_format` mail'
            )
    if start:
        yield start, bytes(message)


def _row(data: bytes, file: InputFile, at: str) -> Row | BadRow:
    try:
        message = _parser().parsebytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n"))
        if not message.keys():
            return BadRow("it has no mail headers. To read it as it is, give `input_format` text", at)
        body = _body(message, file)
        # Any other header is a column only if it is asked for, so that none can pass for the text or a label.
        asked = [
            *file.options.named_columns,
            *file.rules.mapping.keep_columns,
            *file.rules.mapping.label_columns,
        ]
        others = {name.lower() for name in matching(message.keys(), asked)}
        values = {name: _header(message, name, file) for name in (*_HEADERS, *sorted(others))}
    except (ValueError, IndexError, AttributeError, RecursionError) as error:  # what odd headers raise
        return BadRow(f"it cannot be read as mail ({type(error).__name__})", at)
    except BadFileError as error:
        return BadRow(str(error), at)
    if UNDECODABLE in body + values["subject"]:
        return BadRow("the message is not in the encoding that it names: give `encoding`", at)
    values["text"] = "\n".join(filter(None, [values["subject"], body]))
    return Row(values | ({"body": body} if "body" in map(column_key, file.options.text_columns) else {}), at)


def _header(message: Any, name: str, file: InputFile) -> Any:
    """A list, if it is a repeated one that was asked for."""
    found = []
    for raw in (value for key, value in message.raw_items() if key.lower() == name):
        text = raw if raw.isascii() else _decoded(raw.encode(errors="surrogateescape"), None, file)
        found.append(
            text if UNDECODABLE in text else str(message.policy.header_fetch_parse(name, text)).strip()
        )
    return found if len(found) > 1 and name not in _HEADERS else "".join(found[:1])


def _body(part: Any, file: InputFile) -> str:
    """Of alternatives, the plain text or else the HTML. Attachments are left out."""
    if part.is_attachment() or part.get_content_maintype() not in ("text", "multipart"):
        return ""
    if part.is_multipart():
        if part.get_content_subtype() != "alternative":
            return "\n".join(filter(None, (_body(inner, file) for inner in part.iter_parts())))
        plain_first = sorted(part.iter_parts(), key=lambda inner: inner.get_content_type() != "text/plain")
        return next(filter(None, (_body(inner, file) for inner in plain_first)), "")
    if part.get_content_subtype() not in ("plain", "html"):
        return ""
    if transfer := part.get("content-transfer-encoding"):  # with a space after it, it would be ignored
        part.replace_header("content-transfer-encoding", transfer.strip())
    text = _decoded(part.get_payload(decode=True), part.get_content_charset(), file)
    return (
        text if part.get_content_subtype() == "plain" or UNDECODABLE in text else visible_text(text)
    ).strip()


def _decoded(data: bytes, charset: str | None, file: InputFile) -> str:
    """Bytes that are not in the charset that they name are read as a file is."""
    with suppress(LookupError, UnicodeError):
        return data.decode(_SUPERSETS.get(charset or "us-ascii", str(charset)))
    return "".join(text_chunks(iter([data]), file.options.encoding, lambda _: None))


@cache
def _parser() -> Any:
    from email import headerregistry, parser, policy

    # An address or a date stays as it was written, however far that is from the standard.
    headers: Any = headerregistry.HeaderRegistry()
    for name in [name for name in headers.registry if not name.startswith("content-")]:
        headers.map_to_type(name, headerregistry.UnstructuredHeader)
    return parser.BytesParser(policy=policy.default.clone(header_factory=headers))

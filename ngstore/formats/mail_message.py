"""Converts one mail message into a row of its decoded headers and its text."""

import base64
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from ngstore.api import BadFileError, BadRow, InputFile, Message, Row, reading

MAIN_HEADERS = ("subject", "from", "to", "date", "message-id")
#: The `email` package takes quadratic time and memory to parse a header. The limit for Content-* headers is
#: lower, because every part of a message has them.
MAX_HEADER_LENGTH = 100_000
MAX_CONTENT_HEADER_LENGTH = 10_000

#: Mail programs name these charsets and send a superset, or use a name that Python does not know.
_CODECS = {
    "iso-8859-1": "cp1252",
    "iso-8859-9": "cp1254",
    "iso-8859-8-i": "iso-8859-8",
    **dict.fromkeys(["gb2312", "gbk", "x-gbk"], "gb18030"),
    **dict.fromkeys(["ks_c_5601-1987", "euc-kr", "windows-949"], "cp949"),
    **dict.fromkeys(["shift_jis", "shift-jis", "x-sjis", "windows-31j"], "cp932"),
    **dict.fromkeys(["windows-874", "tis-620"], "cp874"),
}
_ENCODED_WORD = r"=\?[^?\s]*\?[bq]\?[ ->@-~]*\?="
#: Adjacent words are decoded together, because a character may be split between two of them.
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:[ \t]*{_ENCODED_WORD})*", re.IGNORECASE | re.ASCII)
_FIRST_BOUNDARY = re.compile(rb"^--([!#-~]{1,70})\r?\ncontent-", re.IGNORECASE | re.MULTILINE)

_NO_HEADERS = Message("it has no mail headers. To read it as it is, give {option.input_format} text")
_WRONG_ENCODING = Message("the message is not in the encoding that it names: give {option.encoding}")


class MessageReader:
    """A parser for the messages of one file."""

    codecs: Mapping[str, str] = _CODECS

    def __init__(self, file: InputFile) -> None:
        self._file = file

    def row(self, data: bytes, at: str) -> Row | BadRow:
        """Parse a message, and return its columns or the reason why it cannot be read."""
        options, mapping = self._file.options, self._file.rules.mapping
        try:
            message = _parse(data)
            if not message.keys():
                return BadRow(_NO_HEADERS, at)
            body = self._body(message)
            # Other headers become columns only on request, so that none is mistaken for the text or a label.
            asked = [*options.named_columns, *mapping.keep_columns, *mapping.label_columns]
            asked += self._file.rules.evidence_names
            others = {name.lower() for name in reading.matching(message.keys(), asked)}
            values = {name: self._header(message, name) for name in (*MAIN_HEADERS, *sorted(others))}
        # Malformed headers raise these.
        except (ValueError, IndexError, AttributeError, RecursionError) as error:
            return BadRow(f"it cannot be read as mail ({type(error).__name__})", at)
        except BadFileError as error:
            return BadRow(error.message, at)
        if reading.UNDECODABLE in body + values["subject"]:
            return BadRow(_WRONG_ENCODING, at)
        values["text"] = _joined(values["subject"], body)
        if "body" in map(reading.column_key, options.text_columns):
            values["body"] = body
        return Row(values, at)

    def _header(self, message: Any, name: str) -> Any:
        """Return a header's text, or a list of texts for a repeated header that was asked for."""
        found = []
        for raw in (value for key, value in message.raw_items() if key.lower() == name):
            _check_length(name, raw)
            text = raw if raw.isascii() else self._decoded(raw.encode(errors="surrogateescape"), None)
            found.append(text if reading.UNDECODABLE in text else self._header_text(text).strip())
        return found if len(found) > 1 and name not in MAIN_HEADERS else "".join(found[:1])

    def _header_text(self, value: str) -> str:
        """Unfold a header and decode its encoded words (RFC 2047). An address or a date stays as written."""
        return _ENCODED_WORDS.sub(lambda words: self._decoded_words(words[0]), re.sub(r"[\r\n]", "", value))

    def _decoded_words(self, words: str) -> str:
        """Decode a run of encoded words as a body in their charset would be decoded."""
        from email import errors, header

        with suppress(errors.HeaderParseError, BadFileError):
            text = "".join(self._decoded(data, charset) for data, charset in header.decode_header(words))
            if reading.UNDECODABLE not in text:
                return text
        return standard_header_text(words)  # A damaged word is no reason to refuse the message.

    def _body(self, part: Any) -> str:
        """Return the text of a MIME part. Among alternatives, plain text is preferred to HTML."""
        if (enclosed := self._enclosed_message(part)) is not None:
            return _joined(self._header(enclosed, "subject"), self._body(enclosed))
        kind, _, subtype = part.get_content_type().partition("/")
        if part.is_attachment():
            return ""
        if kind == "text" and subtype in ("plain", "html"):
            return self._text(part)
        if kind != "multipart":
            return ""
        if not part.is_multipart():
            return self._body_without_boundary(part)
        if subtype != "alternative":
            return _joined(*map(self._body, part.iter_parts()))
        plain_first = sorted(part.iter_parts(), key=lambda inner: inner.get_content_type() != "text/plain")
        return next(filter(None, map(self._body, plain_first)), "")

    def _enclosed_message(self, part: Any) -> Any:
        """Return the message that a part forwards, or None if it is another kind of part."""
        if part.get_content_type() in ("message/rfc822", "message/global"):
            enclosed = part.get_payload(0)
            # The parser does not undo a transfer encoding here, so it finds a body with no headers.
            if not enclosed.keys() and part.get("content-transfer-encoding", "").strip().lower() == "base64":
                return _parse(base64.b64decode(enclosed.get_payload()))
            return enclosed
        if not part.is_multipart() and part.get_filename("").lower().endswith(".eml"):
            return _parse(_payload(part)) or None  # A message with no headers is falsy.
        return None

    def _body_without_boundary(self, part: Any) -> str:
        """Return the text of a multipart whose declared boundary never appears.

        It is split at the boundary that it does use, or else read as plain text.
        """
        data = _payload(part)
        if boundary := _FIRST_BOUNDARY.search(data):
            content_type = f'Content-Type: {part.get_content_type()}; boundary="{boundary[1].decode()}"'
            if (repaired := _parse(content_type.encode() + b"\n\n" + data)).is_multipart():
                return self._body(repaired)
        return self._text(part)

    def _text(self, part: Any) -> str:
        """Decode a plain-text or HTML part, and return its visible text."""
        text = self._decoded(_payload(part), part.get_content_charset())
        if part.get_content_subtype() == "html" and reading.UNDECODABLE not in text:
            text = self._visible_text(text)
        return text.strip()

    def _visible_text(self, page: str) -> str:
        """Return the text of an HTML part. The reader for former ids overrides this."""
        return reading.visible_text(page)

    def _decoded(self, data: bytes, charset: str | None) -> str:
        """Decode bytes in their declared charset, or as a file would be decoded if that fails."""
        name = (charset or "ascii").partition("*")[0]  # A language tag may follow the star.
        with suppress(LookupError, UnicodeError):
            return data.decode(self.codecs.get(name, name))
        return self._file.decode(data)


def standard_header_text(value: str) -> str:
    """Decode a header as the `email` package does, which gives U+FFFD for bytes outside the named charset."""
    from email import policy

    return str(policy.default.header_fetch_parse("subject", value))


def _joined(*texts: str) -> str:
    """Join the texts that are not empty with line feeds."""
    return "\n".join(filter(None, texts))


def _payload(part: Any) -> bytes:
    """Return the bytes of a part, with its transfer encoding undone."""
    # The `email` package ignores an encoding whose name is followed by a space.
    if transfer := part.get("content-transfer-encoding"):
        part.replace_header("content-transfer-encoding", transfer.strip())
    data: bytes = part.get_payload(decode=True)
    return data


def _check_length(name: str, value: str) -> None:
    """Raise `BadFileError` if a header is too long to be parsed safely."""
    limit = MAX_CONTENT_HEADER_LENGTH if name.lower().startswith("content-") else MAX_HEADER_LENGTH
    if len(value) > limit:
        raise BadFileError(f"its {name.title()} header is longer than the limit of {limit:,} characters")


def _parse(data: bytes) -> Any:
    """Parse a message, ignoring any byte-order mark and blank lines before it."""
    return _parser().parsebytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n"))


@cache
def _parser() -> Any:
    """Return a mail parser that limits the length of headers and caches the parsed ones."""
    from email import headerregistry, parser, policy

    registry = headerregistry.HeaderRegistry()

    @lru_cache(maxsize=32)  # A message would otherwise parse a header again at each look-up.
    def parse_header(name: str, value: str) -> Any:
        _check_length(name, value)
        return registry(name, value)

    return parser.BytesParser(policy=policy.default.clone(header_factory=parse_header))

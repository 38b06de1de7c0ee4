"""Computes the ids that ngstore 0.2.0 gave to mail, so that removals and corrections under them still hold.

Those ids are hashes of the text as that release read it, so this module repeats its reading where it differs.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ngstore.api import InputFile, Row, reading
from ngstore.formats import mailboxes
from ngstore.formats.html import former_visible_text
from ngstore.formats.mail_message import MessageReader, standard_header_text

_ENVELOPE = re.compile(r"From .*\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .*\d:\d\d.*\d", re.ASCII)
_CODECS = {"iso-8859-1": "cp1252", "iso-8859-9": "cp1254", "gb2312": "gb18030"}


class _FormerReader(MessageReader):
    """A message reader that behaves as that of ngstore 0.2.0 did."""

    codecs = _CODECS

    def _header_text(self, value: str) -> str:
        return standard_header_text(value)

    def _enclosed_message(self, part: Any) -> None:
        return None

    def _body_without_boundary(self, part: Any) -> str:
        return ""

    def _visible_text(self, page: str) -> str:
        return former_visible_text(page)


def former_text_ids(data: bytes, current: Row, file: InputFile) -> tuple[str, ...]:
    """Return the former id of a piped or uploaded message, which has no path and is known by its text."""
    row = _FormerReader(file).row(data, "")
    if not isinstance(row, Row):
        return ()
    columns = file.rules.layout(tuple(row.values)).texts
    texts = [row.values[column] for column in columns]
    if texts == [current.values[column] for column in columns]:
        return ()
    return reading.former_ids_for("\n".join(text for text in map(str, texts) if text.strip()))


class FormerMailbox:
    """A second reader of a mailbox, which splits a copy of its lines as ngstore 0.2.0 did."""

    def __init__(self, lines: Iterable[bytes], file: InputFile) -> None:
        self._messages = _former_messages(lines, file)
        self._latest: tuple[range, str | None] = range(0), None

    def ids_within(self, lines: range) -> list[str]:
        """Return the ids of the former messages that overlap these lines. Call it for each range in order."""
        overlapping = [self._latest] if self._latest[0].stop > lines.start else []
        while self._latest[0].stop < lines.stop and (message := next(self._messages, None)):
            self._latest = message
            overlapping.append(message)
        return [name for _, name in overlapping if name]


def _former_messages(lines: Iterable[bytes], file: InputFile) -> Iterator[tuple[range, str | None]]:
    """Yield the line numbers and the former id of each message. The id is None for an unreadable one."""
    reader, ids = _FormerReader(file), mailboxes.MessageIds()
    for message in mailboxes.split(lines, lambda _, line, __: bool(_ENVELOPE.match(line))):
        if not message.lines.start or len(message.data) > reading.MAX_ROW_LENGTH:
            return
        row = reader.row(message.data, "")
        yield message.lines, ids.next_for(row) if isinstance(row, Row) else None

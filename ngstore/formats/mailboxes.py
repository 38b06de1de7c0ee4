"""Splits an mbox file into messages, recognises the deleted ones, and gives the others their ids.

The standard library's `mailbox` reads only plain files on disk, and splits at every line that begins with
"From ".
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from ngstore.api import InputFile, Row, reading
from ngstore.formats.mail_message import MAIN_HEADERS

_WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
_SENDER = r"(?:[^\s@]+@\S+|-|MAILER-DAEMON)"
#: The envelope is the line above each message. This is its usual form, which no sentence has.
_STANDARD_ENVELOPE = rf"From .*\b{_WEEKDAY} \w\w\w +\d\d? +\d\d?:\d\d(?::\d\d)?(?: \S+)? \d{{4}}(?: \S+)?\s*$"
#: These looser forms count only above a header. The bare one also needs a blank line before it.
_DATED_ENVELOPE = rf"From (?=.*\d:\d\d)(?:{_SENDER} |(?=.*\d{{4}}).+ {_WEEKDAY},? )"
_BARE_ENVELOPE = rf"From {_SENDER}?[ \t\r]*(?=\n)"
_HEADER = r"[\w-]+:(?!//)"
#: This pattern recognises a mailbox that has no suffix.
OPENING = rf"(?:From .*\b{_WEEKDAY},? .*\d:\d\d|{_BARE_ENVELOPE}).*\n[\w-]+: "

#: Thunderbird's flags Expunged and IMAPDeleted, by the header that holds each.
_MOZILLA_DELETED = {b"X-Mozilla-Status": 0x0008, b"X-Mozilla-Status2": 0x00200000}


class RawMessage(NamedTuple):
    """One message of a mailbox, before it is parsed."""

    #: The numbers of its lines, starting with that of its envelope.
    lines: range
    #: The message without its envelope. One that is over `MAX_ROW_LENGTH` is cut short, and ends the mailbox.
    data: bytes


def lines_of(file: InputFile) -> Iterator[bytes]:
    """Yield a file's lines with their ends, and without byte-order marks before envelopes."""
    stream = file.stream()
    while line := stream.readline(reading.MAX_ROW_LENGTH + 1):
        yield line[3:] if line.startswith(b"\xef\xbb\xbfFrom ") else line


def is_envelope(previous: bytes, line: str, following: bytes) -> bool:
    """Decide whether a line that begins with "From " starts a message, or is a sentence in a body."""
    if re.match(_STANDARD_ENVELOPE, line):
        return True
    if not re.match(_HEADER.encode(), following):
        return False
    return bool(re.match(_DATED_ENVELOPE, line) or (not previous.strip() and re.match(_BARE_ENVELOPE, line)))


def split(
    lines: Iterable[bytes], starts_message: Callable[[bytes, str, bytes], bool]
) -> Iterator[RawMessage]:
    """Yield a mailbox's messages. If it begins with no envelope, yield just one that starts at line 0."""
    start, number, previous, data = 0, 0, b"", bytearray()
    for number, (line, following) in enumerate(pairwise(chain(lines, [b""])), 1):
        if line.startswith(b"From ") and starts_message(previous, line[:1000].decode("latin-1"), following):
            if start:
                yield RawMessage(range(start, number), bytes(data))
            start, data = number, bytearray()
        elif start:
            data += re.sub(rb"^>(>*From )", rb"\1", line) if line.startswith(b">") else line
            if len(data) > reading.MAX_ROW_LENGTH:
                break
        elif line.strip():
            yield RawMessage(range(number + 1), line)
            return
        previous = line
    if start:
        yield RawMessage(range(start, number + 1), bytes(data))


def is_deleted(message: RawMessage) -> bool:
    """Return whether a mail program has marked a message as deleted, to drop it at the next compaction."""
    headers = re.split(rb"\n\r?\n", message.data, maxsplit=1)[0]
    for name, flag in _MOZILLA_DELETED.items():
        status = re.search(rb"(?im)^%b: *([0-9a-f]{4,8})\s*$" % name, headers)
        if status and int(status[1], 16) & flag:
            return True
    return bool(re.search(rb"(?m)^X-Status: *[AFT]*D[AFT]*\s*$", headers))  # Mutt and Dovecot use this flag.


class MessageIds:
    """A source of ids that stay the same when other messages are added or removed, or a message is moved."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def next_for(self, row: Row) -> str:
        """Return a hash of the main headers and the text. Copies within the mailbox are numbered."""
        key = reading.id_for(repr([row.values[name] for name in (*MAIN_HEADERS, "text")]))
        self._seen[key] += 1
        return key if self._seen[key] == 1 else f"{key}#{self._seen[key]}"

"""The structure of an mbox file: where its messages begin, which are deleted, and what their ids are.

The standard library's `mailbox` reads only plain files on disk, and splits at every line that begins with
"From ".
"""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from ngstore.core.documents import id_for
from ngstore.readers.decoding import MAX_ROW_LENGTH
from ngstore.readers.formats.mail_message import MAIN_HEADERS
from ngstore.readers.plugin import InputFile
from ngstore.readers.rows import Row
from ngstore.readers.streams import ChunkFile

_WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
_SENDER = r"(?:[^\s@]+@\S+|-|MAILER-DAEMON)"
#: The envelope is the line above each message. This is its usual form, which no sentence has.
_STANDARD_ENVELOPE = rf"From .*\b{_WEEKDAY} \w\w\w +\d\d? +\d\d?:\d\d(?::\d\d)?(?: \S+)? \d{{4}}(?: \S+)?\s*$"
#: These looser forms count only above a header. The bare one also needs a blank line before it.
_DATED_ENVELOPE = rf"From (?=.*\d:\d\d)(?:{_SENDER} |(?=.*\d{{4}}).+ {_WEEKDAY},? )"
_BARE_ENVELOPE = rf"From {_SENDER}?[ \t\r]*(?=\n)"
_HEADER = r"[\w-]+:(?!//)"
#: The start of a mailbox that has no suffix.
OPENING = rf"(?:From .*\b{_WEEKDAY},? .*\d:\d\d|{_BARE_ENVELOPE}).*\n[\w-]+: "

#: Thunderbird's flags Expunged and IMAPDeleted, by the header that holds each.
_MOZILLA_DELETED = {b"X-Mozilla-Status": 0x0008, b"X-Mozilla-Status2": 0x00200000}


class Message(NamedTuple):
    #: The numbers of its lines, starting with that of its envelope.
    lines: range
    #: Without the envelope. If it is longer than `MAX_ROW_LENGTH`, it is cut short and is the last one.
    data: bytes


def lines_of(file: InputFile) -> Iterator[bytes]:
    """Yield a file's lines with their ends, and without byte-order marks before envelopes."""
    stream = io.BufferedReader(ChunkFile(file.chunks()))
    while line := stream.readline(MAX_ROW_LENGTH + 1):
        yield line[3:] if line.startswith(b"\xef\xbb\xbfFrom ") else line


def is_envelope(previous: bytes, line: str, following: bytes) -> bool:
    """Decide whether a line that begins with "From " starts a message, or is a sentence in a body."""
    if re.match(_STANDARD_ENVELOPE, line):
        return True
    if not re.match(_HEADER.encode(), following):
        return False
    return bool(re.match(_DATED_ENVELOPE, line) or (not previous.strip() and re.match(_BARE_ENVELOPE, line)))


def split(lines: Iterable[bytes], starts_message: Callable[[bytes, str, bytes], bool]) -> Iterator[Message]:
    """Yield a mailbox's messages. If it begins with no envelope, yield just one that starts at line 0."""
    start, number, previous, data = 0, 0, b"", bytearray()
    for number, (line, following) in enumerate(pairwise(chain(lines, [b""])), 1):
        if line.startswith(b"From ") and starts_message(previous, line[:1000].decode("latin-1"), following):
            if start:
                yield Message(range(start, number), bytes(data))
            start, data = number, bytearray()
        elif start:
            data += re.sub(rb"^>(>*From )", rb"\1", line) if line.startswith(b">") else line
            if len(data) > MAX_ROW_LENGTH:
                break
        elif line.strip():
            yield Message(range(number + 1), line)
            return
        previous = line
    if start:
        yield Message(range(start, number + 1), bytes(data))


def is_deleted(message: Message) -> bool:
    """Return whether a mail program has marked a message as deleted, to drop it at the next compaction."""
    headers = re.split(rb"\n\r?\n", message.data, maxsplit=1)[0]
    for name, flag in _MOZILLA_DELETED.items():
        status = re.search(rb"(?im)^%b: *([0-9a-f]{4,8})\s*$" % name, headers)
        if status and int(status[1], 16) & flag:
            return True
    return bool(re.search(rb"(?m)^X-Status: *[AFT]*D[AFT]*\s*$", headers))  # as Mutt and Dovecot write it


class MessageIds:
    """Gives ids that stay the same when other messages come and go, and when one moves to another mailbox."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def next_for(self, row: Row) -> str:
        """Return a hash of the main headers and the text. Copies within the mailbox are numbered."""
        key = id_for(repr([row.values[name] for name in (*MAIN_HEADERS, "text")]))
        self._seen[key] += 1
        return key if self._seen[key] == 1 else f"{key}#{self._seen[key]}"

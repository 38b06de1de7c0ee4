"""Formats without columns: a whole file, a document per line, and fastText's labelled lines."""

import re
from collections.abc import Iterable

from ngstore.documents import MAX_TEXT_LENGTH
from ngstore.readers.columns import ColumnRules
from ngstore.readers.decoding import UNDECODABLE, UNDECODABLE_CAUSE, numbered_lines
from ngstore.readers.rows import BadFileError, BadRow, Row, Rows

# A label starts a word, or follows a colour code in lines captured from a terminal.
FASTTEXT_LABEL = re.compile(r"(?:(?<!\S)|\x1b\[[0-9;]*m)__label__(\S*)\s*")


def whole_text_rows(chunks: Iterable[str], rules: ColumnRules) -> Rows:
    parts = []
    length = 0
    for chunk in chunks:
        parts.append(chunk)
        length += len(chunk)
        if length > MAX_TEXT_LENGTH:
            raise BadFileError(f"the text is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
    text = "".join(parts)
    if (position := text.find(UNDECODABLE)) >= 0:
        line = text.count("\n", 0, position) + 1
        raise BadFileError(UNDECODABLE_CAUSE, f"line {line}")
    # The one common binary format that can be all ASCII, and so is never shown to chardet.
    if text.startswith("%PDF-"):
        raise BadFileError("it is a binary file (application/pdf), not text")
    yield Row({"text": text}, "")


def line_rows(chunks: Iterable[str], rules: ColumnRules) -> Rows:
    for number, line in numbered_lines(chunks):
        at = f"line {number}"
        yield BadRow(UNDECODABLE_CAUSE, at) if UNDECODABLE in line else Row({"text": line}, at)


def fasttext_rows(chunks: Iterable[str], rules: ColumnRules) -> Rows:
    for row in line_rows(chunks, rules):
        if not isinstance(row, Row):
            yield row
            continue
        line = row.values["text"].lstrip("\ufeff")
        text, labels = FASTTEXT_LABEL.sub("", line).strip(), FASTTEXT_LABEL.findall(line)
        yield Row({"text": text, "labels": labels or None}, row.at)

"""Formats without columns: a whole file, a document per line, and fastText's labelled lines."""

import re

from ngstore.core.documents import MAX_TEXT_LENGTH, clean_text, id_for
from ngstore.readers.decoding import UNDECODABLE, UNDECODABLE_CAUSE, binary_file, numbered_lines
from ngstore.readers.plugin import InputFile, reader
from ngstore.readers.rows import BadFileError, BadRow, Row, Rows

# A label starts a word, or follows a colour code in lines captured from a terminal.
_FASTTEXT_LABEL = re.compile(r"(?:(?<!\S)|\x1b\[[0-9;]*m)__label__(\S*)\s*")


@reader(columns=("text",), one_document=True)
def text(file: InputFile) -> Rows:
    """A whole file as one document."""
    yield Row({"text": whole_text(file)}, "")


def whole_text(file: InputFile) -> str:
    parts = []
    length = 0
    for chunk in file.text():
        parts.append(chunk)
        length += len(chunk)
        if length > MAX_TEXT_LENGTH:
            raise BadFileError(f"the text is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
    whole = "".join(parts)
    if (position := whole.find(UNDECODABLE)) >= 0:
        line = whole.count("\n", 0, position) + 1
        raise BadFileError(UNDECODABLE_CAUSE, f"line {line}")
    # The one common binary format that can be all ASCII, and so is never shown to chardet.
    if whole.startswith("%PDF-"):
        raise binary_file("application/pdf")
    return whole


@reader(columns=("text",), line_by_line=True)
def lines(file: InputFile) -> Rows:
    """A document on each line."""
    for number, line in numbered_lines(file.text()):
        at = f"line {number}"
        yield BadRow(UNDECODABLE_CAUSE, at) if UNDECODABLE in line else Row({"text": line}, at)


@reader(columns=("text", "labels"), line_by_line=True)
def fasttext(file: InputFile) -> Rows:
    """Lines that mark their labels with __label__."""
    separator = file.rules.filled([]).label_separator
    for row in lines(file):
        if not isinstance(row, Row):
            yield row
            continue
        line = as_written = row.values["text"].lstrip("\ufeff")
        # doccano writes its lines as the cells of a table, so it quotes one that has a comma or a quote.
        if line.startswith('"__label__') and line.endswith('"'):
            line = line[1:-1].replace('""', '"')
        former_ids = (id_for(clean_text(_without_labels(as_written))),) if line != as_written else ()
        labels = [part for label in _FASTTEXT_LABEL.findall(line) for part in label.split(separator or None)]
        yield Row({"text": _without_labels(line), "labels": labels or None}, row.at, former_ids)


def _without_labels(line: str) -> str:
    return _FASTTEXT_LABEL.sub("", line).strip()

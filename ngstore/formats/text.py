"""Reads formats without columns: a whole file, a document on each line, and fastText's labelled lines."""

import re

from ngstore.api import BadRow, InputFile, Row, Rows, reader, reading

# A label starts a word, or follows a colour code in lines captured from a terminal.
_FASTTEXT_LABEL = re.compile(r"(?:(?<!\S)|\x1b\[[0-9;]*m)__label__(\S*)\s*")


@reader(columns=("text",), one_document=True)
def text(file: InputFile) -> Rows:
    """Read a whole file as one document."""
    yield Row({"text": file.whole_text()}, "")


@reader(columns=("text",), line_by_line=True)
def lines(file: InputFile) -> Rows:
    """Read each line as a document."""
    for number, line in file.lines(strict=False):
        at = f"line {number}"
        if reading.UNDECODABLE in line:
            yield BadRow(reading.UNDECODABLE_CAUSE, at)
        else:
            yield Row({"text": line}, at)


@reader(columns=("text", "labels"), line_by_line=True)
def fasttext(file: InputFile) -> Rows:
    """Read lines that mark their labels with __label__."""
    separator = file.rules.effective_options([]).label_separator
    for row in lines(file):
        if not isinstance(row, Row):
            yield row
            continue
        line = as_written = row.values["text"].lstrip("\ufeff")
        # doccano writes its lines as the cells of a table, so it quotes one that has a comma or a quote.
        if line.startswith('"__label__') and line.endswith('"'):
            line = line[1:-1].replace('""', '"')
        former_ids = reading.former_ids_for(_without_labels(as_written)) if line != as_written else ()
        labels = [part for label in _FASTTEXT_LABEL.findall(line) for part in label.split(separator or None)]
        yield Row({"text": _without_labels(line), "labels": labels or None}, row.at, former_ids)


def _without_labels(line: str) -> str:
    """Return a fastText line without its labels."""
    return _FASTTEXT_LABEL.sub("", line).strip()

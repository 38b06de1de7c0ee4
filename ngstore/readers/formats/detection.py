"""Which format a file is in, and its rows."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import PurePath

from ngstore.readers.columns import TEXT_NAMES, ColumnRules, matching
from ngstore.readers.decoding import text_chunks
from ngstore.readers.formats.csv import DELIMITERS, delimited_rows
from ngstore.readers.formats.json import json_lines_rows, json_rows
from ngstore.readers.formats.text import FASTTEXT_LABEL, fasttext_rows, line_rows, whole_text_rows
from ngstore.readers.rows import Rows

WITHOUT_COLUMNS = ("fasttext", "text", "lines")
_BY_SUFFIX = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".xml": "xml",
}
# Zip (xlsx, xlsm, xlsb, ods) and OLE (xls).
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_OBJECT_LINE = re.compile(r'\{\s*(?:"[^"\n]*"\s*:|\})')
_JSON_OPENING = re.compile(r'\[\s*(?:\{\s*(?:["}]|\Z)|\]\s*\Z|\Z)|\{[ \t]*\n\s*(?:"|\Z)')
_XML_OPENING = re.compile(r"<\?xml\s|<(?=.*?<text[\s>])", re.DOTALL | re.IGNORECASE)
_HEAD_LENGTH = 1 << 16


def format_of_name(name: str) -> str | None:
    return _BY_SUFFIX.get(PurePath(name.lower().removesuffix(".gz")).suffix)


def open_rows(
    chunks: Iterator[bytes],
    name: str | None,
    input_format: str | None,
    rules: ColumnRules,
    note_encoding: Callable[[str], None],
    live: bool = False,
) -> tuple[str, Rows]:
    """The format and the rows of a file, or of a pipe when there is no `name`."""
    first = next(chunks, b"")
    chunks = chain([first], chunks)
    if input_format == "excel" or (input_format is None and first.startswith(_WORKBOOK_SIGNATURES)):
        from ngstore.readers.formats.excel import workbook_rows

        return "excel", workbook_rows(chunks, rules)
    texts = text_chunks(chunks, rules.options.encoding, note_encoding, live)
    if input_format is None:
        head = _head(texts, live)
        texts = chain([head] if head else [], texts)
        input_format = _format_of(head[:_HEAD_LENGTH].lstrip(), name, rules)
    return input_format, _text_rows(input_format, texts, rules)


def _head(texts: Iterator[str], live: bool) -> str:
    head = ""
    for text in texts:
        head += text
        if len(head) >= _HEAD_LENGTH or (live and "\n" in text):
            break
    return head


def _format_of(head: str, name: str | None, rules: ColumnRules) -> str:
    named = format_of_name(name or "")
    first_line, _, rest = head.partition("\n")
    one_object = _JSON_OBJECT_LINE.match(first_line) and first_line.rstrip().endswith("}")
    # Either JSON suffix is commonly given to the other layout.
    if named == "json":
        return "jsonl" if one_object and rest.lstrip().startswith("{") else "json"
    if named == "jsonl":
        return "json" if _JSON_OPENING.match(head) else "jsonl"
    if named:
        return named
    if _JSON_OBJECT_LINE.match(first_line):
        return "jsonl"
    if _JSON_OPENING.match(head):
        return "json"
    if _XML_OPENING.match(head):
        return "xml"
    if FASTTEXT_LABEL.search(first_line if rules.purpose == "classify" else head):
        return "fasttext"
    if rules.purpose != "classify" or rules.options.text_columns or _is_header(first_line):
        return "csv"
    return "text" if name else "lines"


def _is_header(line: str) -> bool:
    """Stricter than the search in a known table, since the line may be a sentence to classify."""
    return any(
        delimiter in line
        and f"{delimiter} " not in line
        and matching([cell.strip('"') for cell in line.split(delimiter)], TEXT_NAMES)
        for delimiter in DELIMITERS
    )


def _text_rows(input_format: str, texts: Iterator[str], rules: ColumnRules) -> Rows:
    if input_format == "xml":
        from ngstore.readers.formats.xml import xml_rows

        return xml_rows(texts, rules)
    if input_format in ("csv", "tsv"):
        return delimited_rows(texts, rules)
    if input_format == "json":
        return json_rows(texts, rules)
    return {
        "jsonl": json_lines_rows,
        "fasttext": fasttext_rows,
        "text": whole_text_rows,
        "lines": line_rows,
    }[input_format](texts)

"""The table of formats, which format a file is in, and its rows."""

import pkgutil
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePath

from ngstore.readers.columns import TEXT_NAMES, ColumnRules, matching
from ngstore.readers.decoding import check_encoding, text_chunks
from ngstore.readers.formats.csv import DELIMITERS
from ngstore.readers.formats.text import FASTTEXT_LABEL
from ngstore.readers.rows import Rows


@dataclass(frozen=True)
class Format:
    #: The module here and its function, which takes the chunks and the `ColumnRules`. It is imported on use.
    function: str
    suffixes: tuple[str, ...] = ()
    #: Matches the start of a file that has none of the known suffixes.
    opening: str = "(?!)"
    has_columns: bool = True
    #: Whether each row can be yielded as soon as its line has arrived.
    line_by_line: bool = True


FORMATS = {
    "csv": Format("csv:csv_rows", (".csv",)),
    "tsv": Format("csv:csv_rows", (".tsv", ".tab")),
    "jsonl": Format("json:json_lines_rows", (".jsonl", ".ndjson"), r'\{[^\S\n]*(?:"[^"\n]*"[^\S\n]*:|\})'),
    "json": Format(
        "json:json_rows",
        (".json",),
        r'\[\s*(?:\{\s*(?:["}]|\Z)|\]\s*\Z|\Z)|\{[ \t]*\n\s*(?:"|\Z)',
        line_by_line=False,
    ),
    "excel": Format("excel:workbook_rows", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), line_by_line=False),
    "fasttext": Format("text:fasttext_rows", has_columns=False),
    "xml": Format("xml:xml_rows", (".xml",), r"(?is)<\?xml\s|<(?=.*?<text[\s>])", line_by_line=False),
    "text": Format("text:whole_text_rows", has_columns=False, line_by_line=False),
    "lines": Format("text:line_rows", has_columns=False),
}

# Zip (xlsx, xlsm, xlsb, ods) and OLE (xls).
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# If this matches as ASCII, a declared UTF-16 is untrue, as it is in many files that .NET writes.
_XML_ENCODING = re.compile(rb"""\s*<\?xml\s[^>]*?encoding\s*=\s*["'](?!(?i:utf-?(?:16|32)))([\w.:-]+)["']""")
_HEAD_LENGTH = 1 << 16


def format_of_name(name: str) -> str | None:
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    return next((key for key, known in FORMATS.items() if suffix in known.suffixes), None)


def open_rows(
    chunks: Iterator[bytes],
    name: str | None,
    input_format: str | None,
    rules: ColumnRules,
    note_encoding: Callable[[str], None],
    *,
    live: bool,
) -> tuple[str, Rows]:
    """The format and the rows of a file, or of a pipe when there is no `name`."""
    first = next(chunks, b"")
    content: Iterator[bytes] | Iterator[str] = (chunks := chain([first], chunks))
    input_format = input_format or ("excel" if first.startswith(_WORKBOOK_SIGNATURES) else None)
    if input_format != "excel":
        if not (encoding := rules.options.encoding) and (declared := _XML_ENCODING.match(first)):
            check_encoding(encoding := declared[1].decode())
        content = texts = text_chunks(chunks, encoding, note_encoding)
        if input_format is None:
            head = _head(texts, live)
            content = chain([head] if head else [], texts)
            input_format = _format_of(head[:_HEAD_LENGTH].lstrip(), name, rules)
    read = pkgutil.resolve_name(f"{__package__}.{FORMATS[input_format].function}")
    return input_format, read(content, rules)


def _head(texts: Iterator[str], live: bool) -> str:
    head = ""
    for text in texts:
        head += text
        if len(head) >= _HEAD_LENGTH or (live and "\n" in text):
            break
    return head


def _format_of(head: str, name: str | None, rules: ColumnRules) -> str:
    named = format_of_name(name or "")
    opened = next((key for key, known in FORMATS.items() if re.match(known.opening, head)), None)
    first_line, _, rest = head.partition("\n")
    # Either JSON suffix is commonly given to the other layout.
    object_per_line = (
        opened == "jsonl" and first_line.rstrip().endswith("}") and rest.lstrip().startswith("{")
    )
    if (named == "json" and object_per_line) or (named, opened) == ("jsonl", "json"):
        named = None
    # A workbook is known by its first bytes, so this is text that only has the suffix of one.
    if found := (named != "excel" and named) or opened:
        return found
    if FASTTEXT_LABEL.search(head if rules.needs.labels else first_line):
        return "fasttext"
    if rules.needs.labels or rules.options.text_columns or _is_header(first_line):
        return "csv"
    return "text" if name else "lines"


def _is_header(line: str) -> bool:
    """Stricter than the search in a known table, since the line may be a text itself."""
    return any(
        delimiter in line
        and f"{delimiter} " not in line
        and matching([cell.strip('"') for cell in line.split(delimiter)], TEXT_NAMES)
        for delimiter in DELIMITERS
    )

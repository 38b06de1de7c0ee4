"""Writing results as a table, JSON, JSON Lines, CSV, LaTeX, Excel or Parquet, to stdout or a file."""

import csv
import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass, replace
from decimal import Decimal
from enum import StrEnum
from functools import cache
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self, TextIO

from ngstore.cli import terminal, text_table
from ngstore.cli.parameters import Option
from ngstore.errors import InputError
from ngstore.readers.formulas import guard
from ngstore.report import latex
from ngstore.report.text import ACTIVE, visible
from ngstore.runtime.destinations import replacing

if TYPE_CHECKING:
    from ngstore.store import Store

Row = Mapping[str, Any]


class Format(StrEnum):
    table = "table"
    json = "json"
    jsonl = "jsonl"
    csv = "csv"
    tex = "tex"
    xlsx = "xlsx"
    parquet = "parquet"


_UNSUPPORTED = (
    "xls",
    "xlsm",
    "ods",
    "tsv",
    "gz",
    "bz2",
    "xz",
    "zip",
    "xml",
    "html",
    "pq",
    "arrow",
    "feather",
)
_BINARY = (Format.xlsx, Format.parquet)


@dataclass(frozen=True)
class Output:
    """The options that say where results go and in which format, with the methods that write them."""

    format: Annotated[
        Format | None,
        Option(
            metavar="NAME",
            help="table, json, jsonl, csv, tex, xlsx or parquet. Default: by --output's name.",
        ),
    ] = None
    output: Annotated[Path | None, Option("--output", "-o", help="Write here, not to stdout.")] = None
    #: The widest permissions that a new file may get. This field is not an option.
    mode: int = 0o666

    def chosen(self, default: Format = Format.table) -> Format:
        """Return the format that `--format` or the file's suffix selects, or fail if it cannot be written."""
        suffix = self.output.suffix[1:].lower() if self.output else ""
        if not self.format and suffix in _UNSUPPORTED:
            page = "; `report --html` writes a page" if suffix == "html" else ""
            raise InputError(
                f"--output writes no .{suffix} files: name a .csv, .json, .jsonl, .xlsx or .parquet{page}"
            )
        kind = self.format or Format.__members__.get(suffix, default)
        if kind in _BINARY and str(self.output or "-") == "-":
            raise InputError(f"{kind} is not text: name a file with --output")
        if kind is Format.parquet and not find_spec("pyarrow"):
            raise InputError("Parquet needs pyarrow: pip install pyarrow")
        return kind

    def as_private_as(self, store: "Store") -> Self:
        """Return a copy whose file gets no wider permissions than the store, for results that quote it."""
        return replace(self, mode=store.file_mode())

    def rows(
        self,
        items: Iterable[Any],
        columns: Sequence[str] | type | None = None,
        *,
        row: Callable[[Any], Row] | None = None,
        table: Callable[[Any], Row] | None = None,
        live: bool = False,
        note: str = "",
    ) -> None:
        """Write a row for each item, as the items arrive.

        Args:
            items: Dataclasses or mappings, unless `row` converts them.
            columns: The header of an empty result, as names or as a dataclass.
            row: Converts an item to a row.
            table: Replaces `row` in the formats that people read, which are `table` and `tex`.
            live: Whether to flush each row at once, for a reader at the other end of a pipe.
            note: A footnote for a LaTeX table.
        """
        kind = self.chosen()
        if table and kind in (Format.table, Format.tex):
            row = table
            if isinstance(columns, type):  # Its fields are not the columns that people see.
                columns = None
        rows: Iterator[Row] = map(row or as_row, items)
        # The first row is fetched before anything is written, so that an early failure leaves no header.
        head = list(islice(rows, 1))
        named = [field.name for field in fields(columns)] if isinstance(columns, type) else columns
        names, rows = list(head[0] if head else named or ()), chain(head, rows)
        if self.output and kind in _BINARY:
            from ngstore.report.data_files import write_parquet, write_workbook

            with replacing(self.output, self.mode) as target:
                (write_workbook if kind is Format.xlsx else write_parquet)(target, names, map(_json, rows))
            return
        with self._opened() as file:
            if kind is Format.json:
                pieces: Iterable[str] = _json_array(rows)
            elif kind is Format.jsonl:
                pieces = (f"{_json(row)}\n" for row in rows)
            elif kind is Format.csv:
                pieces = _csv(rows, names, for_terminal=file.isatty())
            elif kind is Format.tex:
                cells = [[text_table.shown(one.get(name)) for name in names] for one in rows]
                lines = latex.tabular(list(map(visible, names)), cells, note)
                pieces = (f"{line}\n" for line in lines if names)
            else:
                lines = text_table.lines(rows, names, 1 if live else text_table.PAGE)
                pieces = (f"{line}\n" for line in lines if names)
            for piece in pieces:
                file.write(piece)
                if live:
                    file.flush()

    def one(self, item: Any, prose: Callable[[], Iterable[str]], rows: Iterable[Any] | None = None) -> None:
        """Write a single result: the lines of `prose` for people, or `item` as one JSON object.

        A tabular format such as CSV gets `rows`, or else `item` as its only row.
        """
        kind = self.chosen()
        if kind in (Format.csv, Format.tex, *_BINARY):
            self.rows([item] if rows is None else rows)
            return
        with self._opened() as file:
            lines = prose() if kind is Format.table else [_json(item, 2 if kind is Format.json else None)]
            file.writelines(f"{line}\n" for line in lines)

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        """Open the output file or stdout.

        If the reader closes the pipe, as `head` does, the output ends but the command goes on.
        """
        try:
            if self.output and str(self.output) != "-":
                with (
                    replacing(self.output, self.mode) as file,
                    io.TextIOWrapper(file, "utf-8", newline="") as text,
                ):
                    yield text
                return
            if sys.stdout.isatty():
                terminal.stop_bars()
            yield sys.stdout
            sys.stdout.flush()
        except BrokenPipeError:
            # Python flushes stdout again on exit, which must not fail too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def as_row(item: Any) -> Row:
    """Return a dataclass's fields as a mapping, and a mapping as it is."""
    return vars(item) if is_dataclass(item) else item


def table(items: Iterable[Any]) -> list[str]:
    """Format items as the lines of a text table, for use within a command's prose."""
    rows = list(map(as_row, items))
    return list(text_table.lines(rows, list(rows[0]))) if rows else []


def _plain(item: Any) -> Any:
    """Convert a value that JSON has no type for."""
    if hasattr(type(item), "__dataclass_fields__"):
        return vars(item)
    return float(item) if isinstance(item, Decimal) else str(item)


@cache
def _encoder(indent: int | None) -> Callable[[Any], str]:
    return json.JSONEncoder(ensure_ascii=False, check_circular=False, default=_plain, indent=indent).encode


def _json(value: Any, indent: int | None = None) -> str:
    """Encode a value as strict JSON, escaping any character that a terminal would act on."""
    encode = _encoder(indent)
    text = encode(value)
    if "Infinity" in text or "NaN" in text:  # JSON lacks these values, so they become null.
        text = encode(json.loads(text, parse_constant=lambda _: None))
    if text.isascii() and "\x7f" not in text:  # The encoder has escaped the other ASCII controls.
        return text
    return ACTIVE.sub(lambda match: "\n" if match[0] == "\n" else f"\\u{ord(match[0]):04x}", text)


def _json_array(rows: Iterable[Row]) -> Iterator[str]:
    """Yield the pieces of a JSON array that has one row on each line."""
    opening = "["
    for row in rows:
        yield f"{opening}\n{_json(row)}"
        opening = ","
    yield "[]\n" if opening == "[" else "\n]\n"


class _Echo:
    """A stand-in for a file, which makes `csv.writer.writerow` return its line."""

    def write(self, line: str) -> str:
        return line


def _csv(rows: Iterable[Row], columns: Sequence[str], *, for_terminal: bool) -> Iterator[str]:
    """Yield the lines of a CSV file, with nested values as JSON and with formulas disarmed."""

    def cell(value: Any) -> str:
        if value is None:
            return ""
        is_scalar = type(value) in (str, int, float)
        if not is_scalar and (isinstance(value, (list, tuple, bool, Mapping)) or is_dataclass(value)):
            return _json(value)
        text = guard(str(value))
        return visible(text) if for_terminal else text

    writer, known = csv.writer(_Echo()), set(columns)
    if columns:
        yield writer.writerow(map(cell, columns))
    for row in rows:
        if not known.issuperset(row):
            extra = min(row.keys() - known)
            raise InputError(f"only some rows have the column '{extra}': use --format jsonl for these")
        yield writer.writerow(map(cell, map(row.get, columns)))

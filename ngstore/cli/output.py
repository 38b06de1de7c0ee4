"""Results as a table, JSON, JSON Lines, CSV, LaTeX, Excel or Parquet, on stdout or in a file."""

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
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self, TextIO

import typer

from ngstore.cli import terminal, text_table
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


_UNWRITTEN = ("xls", "xlsm", "ods", "tsv", "gz", "bz2", "xz", "zip", "xml", "html", "pq", "arrow", "feather")
_BINARY = (Format.xlsx, Format.parquet)


@dataclass(frozen=True)
class Output:
    format: Annotated[
        Format | None,
        typer.Option(
            metavar="NAME",
            help="table, json, jsonl, csv, tex, xlsx or parquet. Default: by --output's name.",
        ),
    ] = None
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write here, not to stdout.")] = None
    #: The widest permissions for a new file. No option sets it.
    mode: int = 0o666

    def chosen(self, default: Format = Format.table) -> Format:
        suffix = self.output.suffix[1:].lower() if self.output else ""
        if not self.format and suffix in _UNWRITTEN:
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

    @property
    def is_for_people(self) -> bool:
        return self.chosen() in (Format.table, Format.tex)

    def as_private_as(self, store: "Store") -> Self:
        """For results that show what the store holds."""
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
        """Stream dataclasses or mappings, or what `row` makes of each item; `table` makes a row for people.

        `columns` heads an empty result, and `note` stands under a table in LaTeX.
        """
        kind = self.chosen()
        rows: Iterator[Row] = map(table if table and self.is_for_people else row or as_row, items)
        head = list(islice(rows, 1))  # a failure at the start leaves no header behind
        named = [field.name for field in fields(columns)] if isinstance(columns, type) else columns
        names, rows = list(head[0] if head else named or ()), chain(head, rows)
        if self.output and kind in _BINARY:
            from ngstore.report.data_files import write_parquet, write_workbook

            with replacing(self.output, self.mode) as target:
                (write_workbook if kind is Format.xlsx else write_parquet)(target, names, map(_json, rows))
            return
        pieces: Iterable[str]
        with self._opened() as file:
            if kind is Format.table:
                pieces = (
                    f"{line}\n"
                    for line in text_table.lines(rows, names, 1 if live else text_table.PAGE)
                    if names
                )
            elif kind is Format.tex:
                cells = [[text_table.shown(one.get(name)) for name in names] for one in rows]
                pieces = (
                    f"{line}\n" for line in latex.tabular(list(map(visible, names)), cells, note) if names
                )
            elif kind is Format.csv:
                pieces = _csv(rows, names, for_terminal=file.isatty())
            else:
                pieces = _json_array(rows) if kind is Format.json else (f"{_json(row)}\n" for row in rows)
            for piece in pieces:
                file.write(piece)
                if live:
                    file.flush()

    def one(self, item: Any, prose: Callable[[], Iterable[str]], rows: Iterable[Any] | None = None) -> None:
        """One result: a JSON object, or `prose` for people. CSV and its like have its `rows`, if given."""
        kind = self.chosen()
        if kind in (Format.csv, Format.tex, *_BINARY):
            self.rows([item] if rows is None else rows)
            return
        with self._opened() as file:
            lines = prose() if kind is Format.table else [_json(item, 2 if kind is Format.json else None)]
            file.writelines(f"{line}\n" for line in lines)

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        """A reader that has had enough, as `head` does, ends the output but not the command."""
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
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again on exit


class WorkbookOutput(Output):
    """For a command whose Excel file is more than its rows."""

    @property
    def is_workbook(self) -> bool:
        return self.chosen() is Format.xlsx


def as_row(item: Any) -> Row:
    return vars(item) if is_dataclass(item) else item


def table(items: Iterable[Any]) -> list[str]:
    """A table within prose."""
    rows = list(map(as_row, items))
    return list(text_table.lines(rows, list(rows[0]))) if rows else []


def _json(value: Any, indent: int | None = None) -> str:
    def plain(item: Any) -> Any:
        return vars(item) if is_dataclass(item) else float(item) if isinstance(item, Decimal) else str(item)

    text = json.dumps(value, ensure_ascii=False, default=plain, indent=indent)
    if "Infinity" in text or "NaN" in text:  # which JSON does not have
        text = json.dumps(json.loads(text, parse_constant=lambda _: None), ensure_ascii=False, indent=indent)
    return ACTIVE.sub(lambda match: "\n" if match[0] == "\n" else f"\\u{ord(match[0]):04x}", text)


def _json_array(rows: Iterable[Row]) -> Iterator[str]:
    opening = "["
    for row in rows:
        yield f"{opening}\n{_json(row)}"
        opening = ","
    yield "[]\n" if opening == "[" else "\n]\n"


class _Echo:
    def write(self, line: str) -> str:
        return line


def _csv(rows: Iterable[Row], columns: Sequence[str], *, for_terminal: bool) -> Iterator[str]:
    def cell(value: Any) -> str:
        if isinstance(value, list | tuple | Mapping | bool) or is_dataclass(value):
            return _json(value)
        text = guard("" if value is None else str(value))
        return visible(text) if for_terminal else text

    writer = csv.writer(_Echo())
    if columns:
        yield writer.writerow(map(cell, columns))
    for row in rows:
        if extra := row.keys() - set(columns):
            raise InputError(f"only some rows have the column '{min(extra)}': use --format jsonl for these")
        yield writer.writerow(cell(row.get(column)) for column in columns)

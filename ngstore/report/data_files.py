"""Writing rows as an Excel workbook or a Parquet file, in bounded memory."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

from ngstore.errors import InputError

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_UNITS = 1_048_576, 16_384, 32_767
#: Excel keeps 15 digits and would round a longer id, so a larger number is written as text.
_LARGEST_NUMBER = 10**15
_GROUP_CHARACTERS = 20_000_000


def write_workbook(file: BinaryIO, columns: Sequence[str], lines: Iterable[str]) -> None:
    """Write rows as one Excel sheet. Each of `lines` is a row, encoded as a JSON object.

    A table or a cell that exceeds Excel's limits is an error, and is never truncated.
    """
    import xlsxwriter

    with (
        _spooled(columns, lines) as (kinds, rows),
        tempfile.TemporaryDirectory() as folder,
        xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book,
    ):
        sheet, bold = book.add_worksheet("results"), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, max(len(kinds) - 1, 0), 18)
        for column, name in enumerate(kinds):
            write_text(sheet, 0, column, name, bold)
        for line, row in enumerate(map(json.loads, rows), 1):
            if not fits_sheet(line, len(kinds)):
                raise InputError("the table is too large for an Excel sheet: write .csv or .parquet")
            for column, name in enumerate(kinds):
                _write_cell(sheet, line, column, row.get(name), name)


def fits_sheet(rows: int, columns: int) -> bool:
    """Return whether an Excel sheet has room for a header and this many rows."""
    return rows < _SHEET_ROWS and columns <= _SHEET_COLUMNS


def fits_cell(text: str) -> bool:
    """Return whether an Excel cell has room for a text."""
    return len(text.encode("utf-16-le", "replace")) <= 2 * _CELL_UNITS


def _write_cell(sheet: Any, line: int, column: int, value: Any, name: str) -> None:
    """Write a value as a boolean, a number or text. `name` identifies its column in an error."""
    if isinstance(value, bool):
        sheet.write_boolean(line, column, value)
    elif isinstance(value, int | float) and abs(value) < _LARGEST_NUMBER:
        sheet.write_number(line, column, value)
    elif (text := as_text(value)) is not None:
        if not fits_cell(text):
            message = f"'{name}' in row {line} is longer than the {_CELL_UNITS:,} characters of an Excel cell"
            raise InputError(f"{message}: write .csv or .parquet")
        write_text(sheet, line, column, text)


def write_text(sheet: Any, line: int, column: int, text: str, *style: Any) -> None:
    """Write a cell that holds exactly this text, and never a formula, a link or markup."""
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would treat this as its own markup.
        sheet.write_rich_string(line, column, *text.partition("r"), *style)
    else:
        sheet.write_string(line, column, text, *style)


def write_parquet(file: BinaryIO, columns: Sequence[str], lines: Iterable[str]) -> None:
    """Write rows as a Parquet file. Each of `lines` is a row, encoded as a JSON object.

    A column holds numbers, booleans or lists of strings if all of its values do. Any other column holds text.
    """
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types = {
        frozenset({"bool"}): pa.bool_(),
        frozenset({"int"}): pa.int64(),
        frozenset({"float"}): pa.float64(),
        frozenset({"int", "float"}): pa.float64(),
        frozenset({"texts"}): pa.list_(pa.string()),
    }
    with _spooled(columns, lines) as (kinds, rows):
        schema = pa.schema([(name, types.get(frozenset(own), pa.string())) for name, own in kinds.items()])
        texts = [field.name for field in schema if field.type == pa.string()]
        floats = [field.name for field in schema if field.type == pa.float64()]
        with ParquetWriter(file, schema) as writer:
            while group := list(map(json.loads, rows.readlines(_GROUP_CHARACTERS))):
                group = [row | {name: as_text(row.get(name)) for name in texts} for row in group]
                group = [row | {x: float(row[x]) for x in floats if row.get(x) is not None} for row in group]
                writer.write_table(pa.Table.from_pylist(group, schema))


@contextmanager
def _spooled(columns: Sequence[str], lines: Iterable[str]) -> Iterator[tuple[dict[str, set[str]], Any]]:
    """Copy the lines to a temporary file, and provide each column's types together with that file.

    The columns and their types are known only after the last row, so writing takes a second pass.
    """
    kinds: dict[str, set[str]] = {name: set() for name in columns}
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="backslashreplace", newline="\n") as spool:
        for line in lines:
            spool.write(f"{line}\n")
            for name, value in json.loads(line).items():
                kinds.setdefault(name, set()).update(() if value is None else [_kind(value)])
        spool.seek(0)
        yield kinds, spool


def _kind(value: Any) -> str:
    """Name a value's type. A list of strings is "texts", and an integer beyond 64 bits is "huge"."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "texts"
    return "huge" if isinstance(value, int) and abs(value) >= 2**63 else type(value).__name__


def as_text(value: Any) -> str | None:
    """Return a string or None as it is, and any other value as JSON. Lone surrogates are escaped."""
    text = value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text and text.encode(errors="backslashreplace").decode()

"""Writing a download as CSV or as an Excel workbook, so that a spreadsheet shows each text as it is."""

import csv
import io
import re
import tempfile
from collections.abc import Sequence
from datetime import date
from typing import BinaryIO, Literal

from ngstore.errors import InputError
from ngstore.readers.formulas import guard
from ngstore.report.data_files import fits_cell, fits_sheet, write_text
from ngstore.results import Download

#: These numbers look the same after Excel has read them: no leading or trailing zero, and few enough digits.
_PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,9}|-?(?:0|[1-9][0-9]{0,7})\.(?!0000)[0-9]{0,5}[1-9]")
#: Excel has no dates before 1900, and counts the days of that year wrongly.
_DAY = re.compile(r"(?!1900)(?:19|2[0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}")
_NARROWEST, _WIDEST = 10, 60


def write_download(table: Download, file: BinaryIO, format: Literal["csv", "xlsx"] = "xlsx") -> None:
    """Write the result of `Store.download` to an open binary file."""
    if format == "csv":
        _write_csv(table, file)
    else:
        _write_workbook(table, file)


def _write_csv(table: Download, file: BinaryIO) -> None:
    # Without a byte order mark, Excel does not read a CSV file as UTF-8.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(map(guard, table.columns))
    for row in table.rows:
        writer.writerow(guard(cell) if isinstance(cell, str) else cell for cell in row)
    text.detach()


def _write_workbook(table: Download, file: BinaryIO) -> None:
    import xlsxwriter

    _check_size(table)
    with (
        tempfile.TemporaryDirectory() as folder,
        xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book,
    ):
        sheet, bold = book.add_worksheet("records"), book.add_format({"bold": True})
        # A cell with this format stays text even when somebody edits it, or types a label such as 007.
        as_text = book.add_format({"num_format": "@"})
        as_day = book.add_format({"num_format": "yyyy-mm-dd"})
        sheet.freeze_panes(1, 0)
        holds_numbers, holds_days = [], []
        for column, name in enumerate(table.columns):
            cells = [cell for row in table.rows if (cell := row[column]) is not None]
            holds_numbers.append(_are_numbers(cells))
            holds_days.append(bool(cells) and all(map(_is_day, cells)))
            longest = max(len(str(cell)) for cell in (name, *cells))
            width = min(max(longest + 2, _NARROWEST), _WIDEST)
            style = as_day if holds_days[column] else as_text
            sheet.set_column(column, column, width, None if holds_numbers[column] else style)
            write_text(sheet, 0, column, name, bold)
        for line, row in enumerate(table.rows, 1):
            for column, cell in enumerate(row):
                if cell is not None and holds_numbers[column]:
                    sheet.write_number(line, column, float(cell))
                elif cell is not None and holds_days[column]:
                    sheet.write_datetime(line, column, date.fromisoformat(str(cell)), as_day)
                elif cell is not None:
                    write_text(sheet, line, column, str(cell), as_text)


def _are_numbers(cells: Sequence[str | int | float]) -> bool:
    """Return whether a column can be written as numbers. One cell such as 007 keeps all of it as text."""
    return bool(cells) and all(isinstance(x, float) or _PLAIN_NUMBER.fullmatch(str(x)) for x in cells)


def _is_day(cell: str | int | float) -> bool:
    """Return whether a cell is a date such as 2026-12-01, which Excel can hold as a date."""
    try:
        return bool(_DAY.fullmatch(str(cell)) and date.fromisoformat(str(cell)))
    except ValueError:
        return False


def _check_size(table: Download) -> None:
    """Raise `InputError` if Excel would cut off any of a table."""
    if not fits_sheet(len(table.rows), len(table.columns)):
        raise InputError("the table is too large for an Excel sheet: download it as CSV")
    for line, row in enumerate(table.rows, 2):
        for name, cell in zip(table.columns, row, strict=True):
            if isinstance(cell, str) and not fits_cell(cell):
                raise InputError(
                    f"'{name}' in row {line:,} is too long for an Excel cell: download it as CSV"
                )

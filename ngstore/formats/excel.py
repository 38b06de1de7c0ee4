"""Reads Excel and OpenDocument workbooks."""

import datetime
import io
import zipfile
from contextlib import suppress
from typing import Any, BinaryIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ngstore.api import BadFileError, ColumnError, ColumnRules, InputFile, Message, Rows, reader, reading
from ngstore.formats.sheet_extents import Extent, measure_sheets
from ngstore.formats.tables import (
    MAX_TITLE_ROWS,
    HeaderSearch,
    closest_search,
    no_header_error,
    possible_headers,
    table_rows,
)

# The whole workbook is held in memory.
MAX_WORKBOOK_BYTES = 500_000_000


# The signatures are those of Zip (xlsx, xlsm, xlsb, ods) and of OLE (xls).
@reader(suffixes=(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), signature=rb"PK\x03\x04|\xd0\xcf\x11\xe0")
def excel(file: InputFile) -> Rows:
    """Read a sheet of an Excel or OpenDocument workbook."""
    try:
        extents = _measure(file.seekable())
        workbook = CalamineWorkbook.from_filelike(file.seekable())
        if file.shows_top:
            for name in _sheet_names(workbook, file.options.sheet):
                yield _first_rows(_load_sheet(workbook, name, extents))
            return
        found = _find_table(workbook, extents, file.rules)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise BadFileError(f"it cannot be read as a workbook ({error})") from None
    if found:
        sheet, header_index = found
        records = (
            ([_cell_text(cell) for cell in cells], _position(sheet, index))
            for index, cells in enumerate(_unmerged_rows(sheet, header_index))
            if index >= header_index
        )
        names = list(file.options.columns) or reading.distinct_names([""] * sheet.width)
        header = (names, "") if header_index < 0 else next(records)
        yield from table_rows(*header, records, file.rules)


def _measure(data: BinaryIO) -> dict[str, Extent]:
    """Check the workbook's size, and return the extent of each sheet by its name."""
    if (size := data.seek(0, io.SEEK_END)) > MAX_WORKBOOK_BYTES:
        raise BadFileError(f"the workbook is over the limit of {MAX_WORKBOOK_BYTES:,} bytes; save it as CSV")
    if not zipfile.is_zipfile(data):
        return {}  # An .xls sheet has at most 65,536 rows and 256 columns.
    with zipfile.ZipFile(data) as archive:
        reading.check_expansion(size, sum(member.file_size for member in archive.infolist()))
        return measure_sheets(archive)


def _first_rows(sheet: CalamineSheet) -> reading.FirstRows:
    """Return the top of a sheet, for a preview."""
    rows = (list(map(_cell_text, cells)) for cells in _cells(sheet, 2 * MAX_TITLE_ROWS))
    return reading.FirstRows(enumerate(rows, 1), sheet.name)


def _find_table(
    workbook: CalamineWorkbook, extents: dict[str, Extent], rules: ColumnRules
) -> tuple[CalamineSheet, int] | None:
    """Return the only sheet that has the required columns, and the index of its header row.

    The index is -1 if the table has no header. The result is None if every sheet is empty.
    """
    tables = []
    searches = []
    for name in _sheet_names(workbook, rules.options.sheet):
        sheet = _load_sheet(workbook, name, extents)
        if rules.options.columns or rules.options.header_row == 0:
            if sheet.height:
                tables.append((sheet, -1))
            continue
        searches.append(search := HeaderSearch(rules))
        numbers, margin = possible_headers(rules), _margin(sheet)
        for index, cells in enumerate(_cells(sheet, numbers[-1])[numbers.start - 1 :], numbers.start - 1):
            if search.is_header([_cell_text(cell) for cell in cells[margin:]], _position(sheet, index)):
                tables.append((sheet, index))
                break
        else:
            if sheet.height and not search.saw_cells:
                raise no_header_error(rules, f"sheet {name!r}")
    if len(tables) > 1:
        names = reading.listed([sheet.name for sheet, _ in tables])
        template = "more than one sheet holds documents: {names}. Choose with {option.sheet}"
        raise ColumnError(Message(template, names=names), parameter="sheet")
    if not tables and any(search.saw_cells for search in searches):
        raise closest_search(searches).failure()
    return tables[0] if tables else None


def _sheet_names(workbook: CalamineWorkbook, wanted: str | None) -> list[str]:
    """Return the names of the worksheets that match `wanted`, or of all the visible ones if it is None."""
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    if wanted in names:
        return [wanted]
    if found := reading.matching(names, [wanted]):
        return found
    template = "there is no sheet {wanted!r}, which {option.sheet} names. Sheets found: {names}"
    raise ColumnError(Message(template, wanted=wanted, names=reading.listed(names)), parameter="sheet")


def _load_sheet(workbook: CalamineWorkbook, name: str, extents: dict[str, Extent]) -> CalamineSheet:
    """Check a sheet's size and load it, with its merged cells if the format records them."""
    if name in extents:
        extents[name].check(name)
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # calamine does not read them from OpenDocument.
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _cells(sheet: CalamineSheet, rows: int | None = None) -> list[list[Any]]:
    """Return the cells of a sheet's first `rows` rows, or of all.

    Name the row that cannot be converted, if any.
    """
    try:
        return sheet.to_python(skip_empty_area=False, nrows=rows)
    except BaseException as error:  # A Rust panic in calamine is not an `Exception`.
        if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
            raise
    readable = 0
    with suppress(BaseException):
        for _ in sheet.iter_rows():
            readable += 1
    cause = "a cell is formatted as a duration, and is too large for one: format it as a number or as text"
    raise BadFileError(cause, _position(sheet, readable))


def _unmerged_rows(sheet: CalamineSheet, header_index: int) -> list[list[object]]:
    """Return a sheet's rows without the empty columns on the left.

    A cell that is merged over several rows, as a label may be, is copied into each of them.
    """
    rows = _cells(sheet)
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            if top > header_index:
                for cells in rows[top + 1 : bottom + 1]:
                    cells[left : left + 1] = rows[top][left : left + 1]
    margin = _margin(sheet)
    return [cells[margin:] for cells in rows] if margin else rows


def _margin(sheet: CalamineSheet) -> int:
    """Return the number of empty columns on the left of a sheet."""
    return sheet.start[1] if sheet.start else 0


def _cell_text(cell: object) -> str:
    """Return a cell as text. A time of midnight is left out, since Excel stores dates that way."""
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        cell = cell.date()
    return reading.as_text(cell, "cell")


def _position(sheet: CalamineSheet, index: int) -> str:
    """Describe a row's position for messages."""
    return f"sheet {sheet.name!r}, row {index + 1}"

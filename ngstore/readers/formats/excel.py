"""Excel and OpenDocument workbooks."""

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

from ngstore.readers.columns import ColumnRules, listed, matching
from ngstore.readers.formats.sheet_extents import Extent, measure_sheets
from ngstore.readers.plugin import InputFile, reader
from ngstore.readers.rows import BadFileError, ColumnError, Rows
from ngstore.readers.streams import check_expansion
from ngstore.readers.tables import MAX_TITLE_ROWS, HeaderSearch, likeliest, table_rows
from ngstore.readers.values import as_text

# A workbook is held in memory whole.
MAX_WORKBOOK_BYTES = 500_000_000


# The signatures are those of Zip (xlsx, xlsm, xlsb, ods) and of OLE (xls).
@reader(suffixes=(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), signature=rb"PK\x03\x04|\xd0\xcf\x11\xe0")
def excel(file: InputFile) -> Rows:
    """A sheet of an Excel or OpenDocument workbook."""
    try:
        extents = _measure(file.seekable())
        found = _find_table(CalamineWorkbook.from_filelike(file.seekable()), extents, file.rules)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise BadFileError(f"it cannot be read as a workbook ({error})") from None
    if found:
        sheet, header_index = found
        records = (
            ([_cell_text(cell) for cell in cells], _at(sheet, index))
            for index, cells in enumerate(_unmerged(sheet, header_index))
            if index >= header_index
        )
        header = (list(file.options.columns), "") if file.options.columns else next(records)
        yield from table_rows(*header, records, file.rules)


def _measure(data: BinaryIO) -> dict[str, Extent]:
    """Check the workbook's size, and return the extent of each sheet by its name."""
    if (size := data.seek(0, io.SEEK_END)) > MAX_WORKBOOK_BYTES:
        raise BadFileError(f"the workbook is over the limit of {MAX_WORKBOOK_BYTES:,} bytes; save it as CSV")
    if not zipfile.is_zipfile(data):
        return {}  # an .xls sheet has at most 65,536 rows and 256 columns
    with zipfile.ZipFile(data) as archive:
        check_expansion(size, sum(member.file_size for member in archive.infolist()))
        return measure_sheets(archive)


def _find_table(
    workbook: CalamineWorkbook, extents: dict[str, Extent], rules: ColumnRules
) -> tuple[CalamineSheet, int] | None:
    """The one sheet that has the columns needed, and the index of its header row: -1 if it has none."""
    tables = []
    searches = []
    for name in _sheet_names(workbook, rules.options.sheet):
        if name in extents:
            extents[name].check(name)
        sheet = _sheet(workbook, name)
        if rules.options.columns:
            tables += [(sheet, -1)] * bool(sheet.height)
            continue
        searches.append(search := HeaderSearch(rules))
        for index, cells in enumerate(_cells(sheet, MAX_TITLE_ROWS + 1)):
            if search.is_header([_cell_text(cell) for cell in cells], _at(sheet, index)):
                tables.append((sheet, index))
                break
        else:
            if sheet.height and not search.saw_cells:
                raise BadFileError(
                    f"there is no header in the first {MAX_TITLE_ROWS + 1} rows", f"sheet {name!r}"
                )
    if len(tables) > 1:
        names = listed([sheet.name for sheet, _ in tables])
        raise ColumnError(
            f"more than one sheet holds documents: {names}. Choose with `sheet`", parameter="sheet"
        )
    if not tables and any(search.saw_cells for search in searches):
        raise likeliest(searches).failure()
    return tables[0] if tables else None


def _sheet_names(workbook: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    if found := [wanted] if wanted in names else matching(names, [wanted]):
        return found
    raise ColumnError(
        f"there is no sheet {wanted!r}, which `sheet` names. Sheets found: {listed(names)}", parameter="sheet"
    )


def _sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _merged_ranges(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []


def _cells(sheet: CalamineSheet, rows: int | None = None) -> list[list[Any]]:
    try:
        return sheet.to_python(skip_empty_area=False, nrows=rows)
    except BaseException as error:  # calamine converts whole rows, and a Rust panic is no `Exception`
        if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
            raise
    readable = 0
    with suppress(BaseException):
        for _ in sheet.iter_rows():
            readable += 1
    cause = "a cell is formatted as a duration, and is too large for one: format it as a number or as text"
    raise BadFileError(cause, _at(sheet, readable))


def _unmerged(sheet: CalamineSheet, header_index: int) -> list[list[object]]:
    """A label merged down over several rows is the label of each. Empty margins on the left are dropped."""
    rows = _cells(sheet)
    for (top, left), (bottom, _) in _merged_ranges(sheet):
        if top > header_index:
            for cells in rows[top + 1 : bottom + 1]:
                cells[left : left + 1] = rows[top][left : left + 1]
    margin = sheet.start[1] if sheet.start else 0
    return [cells[margin:] for cells in rows] if margin else rows


def _cell_text(cell: object) -> str:
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        cell = cell.date()
    return as_text(cell, "cell")


def _at(sheet: CalamineSheet, index: int) -> str:
    return f"sheet {sheet.name!r}, row {index + 1}"

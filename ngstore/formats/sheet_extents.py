"""Measures how far the cells of a workbook's sheets reach, before calamine loads them.

calamine allocates the whole rectangle around a sheet's filled cells. One stray cell can make that gigabytes,
and a failed allocation aborts the process. The size that a sheet declares is optional, and often untrue.
"""

import html
import io
import lzma
import posixpath
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from ngstore.api import BadFileError

MAX_CELLS_PER_FILLED_CELL = 100
EXEMPT_CELLS = 5_000_000

_ATTRIBUTE = re.compile(rb"""\s(?:[\w.-]+:)?([\w.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)""")
#: The numbers of .xlsb records: BrtRowHdr, BrtCellRk to BrtFmlaError, and BrtBundleSh.
_ROW_RECORD, _VALUE_RECORDS, _SHEET_RECORD = 0, range(2, 12), 156
_DAMAGE = (ValueError, IndexError, EOFError, NotImplementedError, struct.error, zlib.error, lzma.LZMAError)


@dataclass
class Extent:
    """A sheet's last filled row and column, counted from 1, and its number of filled cells."""

    rows: int = 0
    columns: int = 0
    filled: int = 0

    def add(self, row: int, column: int) -> None:
        """Count a filled cell."""
        self.rows, self.columns = max(self.rows, row), max(self.columns, column)
        self.filled += 1

    def check(self, sheet: str) -> None:
        """Refuse a large sheet that is almost all empty."""
        if self.rows * self.columns > max(EXEMPT_CELLS, MAX_CELLS_PER_FILLED_CELL * self.filled):
            import xlsxwriter

            letters = xlsxwriter.utility.xl_col_to_name(self.columns - 1)
            raise BadFileError(
                f"the sheet {sheet!r} reaches row {self.rows:,} and column "
                f"{letters}, and is almost all empty. Delete any stray cells below or beside the table, or "
                "save the table as CSV"
            )


def measure_sheets(archive: zipfile.ZipFile) -> dict[str, Extent]:
    """Return the extents of an Excel workbook's sheets by name.

    An OpenDocument workbook is checked at once instead, because opening it loads every sheet.
    """
    members = {member.filename.replace("\\", "/").lower(): member for member in archive.infolist()}

    def read(name: str) -> bytes:
        member = members.get(name.lower())
        if member and member.flag_bits & 1:
            raise BadFileError("it is protected by a password")
        return archive.read(member) if member else b""

    def links_from(part: str, key: str) -> dict[str, str]:
        """Return the paths of the parts that this one links to, by the last word of each link's `key`."""
        folder, name = posixpath.split(part)
        tags = _tags(read(posixpath.join(folder, "_rels", f"{name}.rels")), "Relationship")
        links = (_attributes(raw_attributes) for _, raw_attributes in tags)
        return {
            posixpath.basename(link.get(key, "")): posixpath.join(folder, link.get("Target", "")).lstrip("/")
            for link in links
        }

    try:
        _check_ods(read("content.xml"))
        workbook = links_from("", "Type").get("officeDocument", "xl/workbook.xml")
        is_binary = workbook.endswith(".bin")
        sheets_in, measure = (_xlsb_sheets, _xlsb_extent) if is_binary else (_xlsx_sheets, _xlsx_extent)
        paths = links_from(workbook, "Id")
        measure_once = cache(lambda path: measure(read(path)))
        return {name: measure_once(paths.get(link, "")) for name, link in sheets_in(read(workbook))}
    except _DAMAGE as error:
        raise BadFileError(f"it cannot be read as a workbook ({error})") from None


def _tags(xml: bytes, names: str) -> Iterator[tuple[bytes, bytes]]:
    """Yield the name and the raw attributes of each start tag whose name matches the pattern `names`.

    An XML parser is not used, because it would refuse some files that calamine loads.
    """
    pattern = rf"""<(?:[\w.-]++:)?({names})(?=[\s/>])((?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+)>"""
    return ((tag[1], tag[2]) for tag in re.finditer(pattern.encode(), xml))


def _attributes(raw_attributes: bytes) -> dict[str, str]:
    """Parse the raw attributes of a tag, and drop their namespace prefixes."""
    found = _ATTRIBUTE.findall(raw_attributes)
    return {name.decode(): html.unescape((x or y).decode(errors="replace")) for name, x, y in found}


def _xlsx_sheets(workbook: bytes) -> Iterator[tuple[str, str]]:
    """Yield the name and the relationship id of each sheet of an .xlsx workbook."""
    for _, raw_attributes in _tags(workbook, "sheet"):
        attributes = _attributes(raw_attributes)
        yield attributes.get("name", ""), attributes.get("id", "")


def _xlsx_extent(sheet: bytes) -> Extent:
    """Measure an .xlsx sheet. A row or a cell that has no reference follows the one before it."""
    extent, row, column = Extent(), 0, 0
    for name, raw_attributes in _tags(sheet, "row|c|v|is"):
        if name in (b"v", b"is"):
            extent.add(row, column)
        elif reference := _REFERENCE.search(raw_attributes):
            row, column = int(reference[2]), 0
            for letter in reference[1][:7].upper():
                column = column * 26 + letter - ord("A") + 1
        elif name == b"row":
            row, column = row + 1, 0
        else:
            column += 1
    return extent


def _check_ods(content: bytes) -> None:
    """Check the extent of each sheet of an OpenDocument workbook, counting repeated rows and cells."""
    sheets: list[tuple[str, Extent]] = []
    row = column = 0
    for name, raw_attributes in _tags(content, "table|table-row|table-cell|covered-table-cell"):
        attributes = _attributes(raw_attributes)
        if name == b"table":
            sheets.append((attributes.get("name", ""), Extent()))
            row = 0
        elif name == b"table-row":
            row, column = row + int(attributes.get("number-rows-repeated", 1)), 0
        else:
            column += int(attributes.get("number-columns-repeated", 1))
            if any("value" in key or key == "formula" for key in attributes):
                sheets[-1][1].add(row, column)
    for sheet, extent in sheets:
        extent.check(sheet)


def _xlsb_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the number and the body of each record in a part of an .xlsb workbook."""
    stream = io.BytesIO(data)

    def read_number() -> int:
        """Read a variable-length integer, which has seven bits in each of up to four bytes."""
        number = 0
        for shift in range(0, 28, 7):
            byte = stream.read(1)[0]
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                break
        return number

    while stream.tell() < len(data):
        yield read_number(), stream.read(read_number())


def _xlsb_sheets(workbook: bytes) -> Iterator[tuple[str, str]]:
    """Yield the name and the relationship id of each sheet of an .xlsb workbook."""
    for number, body in _xlsb_records(workbook):
        # The body is 8 bytes, then the relationship id and the name, each preceded by its length.
        if number == _SHEET_RECORD:
            end = 12 + 2 * struct.unpack_from("<I", body, 8)[0]
            yield body[end + 4 :].decode("utf-16-le", "replace"), body[12:end].decode("utf-16-le", "replace")


def _xlsb_extent(sheet: bytes) -> Extent:
    """Measure an .xlsb sheet."""
    extent, row = Extent(), 0
    for number, body in _xlsb_records(sheet):
        if number == _ROW_RECORD:
            row = struct.unpack_from("<I", body)[0] + 1
        elif number in _VALUE_RECORDS:
            extent.add(row, struct.unpack_from("<I", body)[0] + 1)
    return extent

import datetime
import io
import zipfile

import openpyxl
import pytest

from ngstore.errors import InputError
from ngstore.readers.options import TEXTS

TABLE = [["id", "text", "label"], ["007", "one", 3], [8, "two", 3.5]]
ROWS = [("007", "one", "3"), ("8", "two", "3.5")]


def workbook(merge=None, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    book.save(data := io.BytesIO())
    return data.getvalue()


def test_table_below_a_title_and_beside_a_sheet_of_notes(reader_of):
    shifted = [[], [None, "Tickets"], [], *([None, *row] for row in TABLE)]
    documents = list(reader_of("t.xlsx", workbook(Notes=[["Read me"]], Data=shifted), TEXTS))
    assert [(d.id, d.text, *d.labels) for d in documents] == ROWS
    assert list(documents[0].columns) == TABLE[0]
    assert documents[0].place.endswith("t.xlsx, sheet 'Data', row 5")


def test_two_tables_need_a_choice(read_rows):
    content = workbook(May=TABLE[:2], June=TABLE)
    with pytest.raises(InputError, match=r"'May', 'June'.*`sheet`"):
        read_rows("t.xlsx", content)
    with pytest.raises(InputError, match="no sheet 'July'"):
        read_rows("t.xlsx", content, sheet="July")
    assert read_rows("t.xlsx", content, sheet="june") == ROWS


def test_merged_label_counts_for_each_row(read_rows):
    assert [row[2] for row in read_rows("t.xlsx", workbook("C2:C3", Data=TABLE))] == ["3", "3"]


def test_dates_are_kept_as_iso_text(reader_of):
    content = workbook(Data=[["text", "label", "day"], ["hi", "a", datetime.datetime(2024, 2, 1)]])
    assert [d.metadata for d in reader_of("t.xlsx", content, keep_columns=("day",))] == [
        {"day": "2024-02-01"}
    ]


def test_damaged_workbook(read_rows):
    with pytest.raises(InputError, match="damaged or cut short"):
        read_rows("t.xlsx", workbook(Data=TABLE)[:500])


def test_opendocument(read_rows):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in TABLE)
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Data">{rows}</table:table>')
    assert read_rows("t.ods", data.getvalue()) == ROWS


@pytest.mark.parametrize("days", [1e12, -1e12])
def test_a_duration_too_large_to_read_is_named(read_rows, days):
    book = openpyxl.Workbook()
    for row in [["text", "label", "wait"], ["one", "a", 1], ["two", "b", days]]:
        book.active.append(row)
    book.active["C3"].number_format = "[h]:mm:ss"
    book.save(data := io.BytesIO())
    with pytest.raises(InputError, match=r"row 3: .*duration"):
        read_rows("t.xlsx", data.getvalue())

"""Compressed files of several streams, and small archives and workbooks that could take gigabytes."""

import bz2
import gzip
import io
import lzma
import random
import struct
import subprocess
import sys
import zipfile

import openpyxl
import pytest
from support.archives import tarred, zipped
from support.limits import limit_resources

from ngstore.errors import InputError

TABLE = [["text", "label"], ["one", "a"], ["two", "b"]]
ROWS = [(None, "one", "a"), (None, "two", "b")]
each_method = pytest.mark.parametrize(
    "compress", [gzip.compress, bz2.compress, lzma.compress], ids=["gz", "bz2", "xz"]
)


def lines(first, count):
    chance = random.Random(first)
    return "".join(
        f"__label__a {n} {chance.randbytes(20).hex()}\n" for n in range(first, first + count)
    ).encode()


@each_method
@pytest.mark.parametrize("padding", [0, 4, 20_000])
def test_every_stream_is_read(read_rows, compress, padding):
    parts = [b"__la", lines(0, 6000)[4:], b"", lines(6000, 20)]
    packed = b"".join(compress(part) + bytes(padding) for part in parts)
    assert read_rows("t", packed) == read_rows("t", b"".join(parts))


@each_method
def test_no_damage_to_a_later_stream_loses_rows_silently(read_rows, compress):
    first, second = compress(lines(0, 3)), compress(lines(3, 3))
    expected = read_rows("t", lines(0, 3) + lines(3, 3))
    for position in range(1, len(second)):
        with pytest.raises(InputError, match=r"cut short|damaged"):
            read_rows("t", first + second[:position])
    for position in range(len(second)):
        damaged = bytearray(second)
        damaged[position] ^= 0x80
        try:
            assert read_rows("t", first + damaged) == expected  # such as gzip's time stamp
        except InputError as error:
            assert "cut short" in str(error) or "damaged" in str(error)


def test_a_sync_from_a_damaged_file_erases_nothing(store, tmp_path):
    first, second = lzma.compress(lines(0, 200)), lzma.compress(lines(200, 20))
    (path := tmp_path / "t.xz").write_bytes(first + second)
    store.train(path)
    path.write_bytes(first + b"x" + second[1:])
    with pytest.raises(InputError, match="damaged"):
        store.train(path, sync=True)
    assert store.sql("select count(*) as n from documents") == [{"n": 220}]


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress])
def test_a_bomb_of_many_streams_is_refused(read_rows, compress):
    with pytest.raises(InputError, match="unpacks to more than"):
        read_rows("t", compress(b"a" * 5_000_000) * 1000)


def capped_train(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    command = [sys.executable, "-m", "ngstore", "train", tmp_path / name, "--db", tmp_path / "s.db"]
    done = subprocess.run(command, preexec_fn=limit_resources, capture_output=True, text=True)
    assert done.returncode == 1 and len(done.stderr) < 600, done.stderr
    return done.stderr


def gzipped_tar(members):
    return tarred(members, "gz")


@pytest.mark.parametrize("pack", [zipped, gzipped_tar])
def test_the_depth_of_a_path_is_limited(tmp_path, read_rows, pack):
    assert "100 levels" in capped_train(tmp_path, "t", pack({"a/" * 32_000 + "x": b"one"}))
    assert len(read_rows("t", pack({"a/" * 99 + "x": b"one", "b/y": b"two"}))) == 2
    with pytest.raises(InputError, match="100 levels"):
        read_rows("t", pack({"a/" * 100 + "x": b"one"}))


def test_folders_count_towards_the_unpacked_size(tmp_path):
    members = {f"{number}/" + "a/" * 98 + "x": b"" for number in range(2000)}
    assert "unpacks to more than" in capped_train(tmp_path, "t", gzipped_tar(members))


def xlsx(row, column, *, on_another_sheet=False):
    book = openpyxl.Workbook()
    book.active.title = "Q&A"
    for cells in TABLE:
        book.active.append(cells)
    (book.create_sheet("Notes", 0) if on_another_sheet else book["Q&A"]).cell(row, column, "stray")
    book.save(data := io.BytesIO())
    return data.getvalue()


def xlsx_without_references(row, column):
    with zipfile.ZipFile(io.BytesIO(xlsx(1, 1))) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    cell = "<x:c t='inlineStr'><x:is><x:t>{}</x:t></x:is></x:c>".format
    rows = "".join(f"<x:row>{''.join(map(cell, cells))}</x:row>" for cells in TABLE)
    rows += f"<x:row r='{row}'>{'<x:c/>' * (column - 1)}{cell('stray')}</x:row>"
    sheet = f"<x:worksheet xmlns:x='main'><x:sheetData>{rows}</x:sheetData></x:worksheet>"
    return zipped(members | {"xl/worksheets/sheet1.xml": sheet})


def xlsx_in_another_folder(row, column):
    with zipfile.ZipFile(io.BytesIO(xlsx(row, column))) as archive:
        names = archive.namelist()
        return zipped({x.replace("xl/", "book/"): archive.read(x).replace(b"xl/", b"book/") for x in names})


def ods(row, column):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    gap = '<table:table-cell table:number-columns-repeated="{}"/>'.format
    line = '<table:table-row table:number-rows-repeated="{}">{}</table:table-row>'.format
    rows = "".join(line(1, "".join(map(cell, cells))) for cells in TABLE)
    rows += line(row - 4, gap(1024)) + line(1, gap(column - 1) * (column > 1) + cell("stray"))
    rows += line(1_048_576 - row, gap(1024)) * (row < 1_048_576)  # LibreOffice ends a formatted sheet so
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<table:table table:name="Q&amp;A">{rows}</table:table>',
        }
    )


def xlsb(row, column):
    def record(number, body=b""):
        kind = [number] if number < 0x80 else [number & 0x7F | 0x80, number >> 7]
        return bytes([*kind, len(body)]) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def line(index, cells, first=0):
        values = (record(6, struct.pack("<II", at, 0) + text(x)) for at, x in enumerate(cells, first))
        return record(0, struct.pack("<I", index) + bytes(13)) + b"".join(values)

    rows = b"".join(line(*numbered) for numbered in enumerate(TABLE)) + line(row - 1, ["stray"], column - 1)
    book = record(131) + record(156, bytes(8) + text("rId1") + text("Q&A")) + record(144) + record(157)
    link = '<Relationships><Relationship Id="rId1" Type="{}/{}" Target="{}"/></Relationships>'.format
    types = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": link(types, "officeDocument", "xl/workbook.bin"),
            "xl/workbook.bin": book + record(132),
            "xl/_rels/workbook.bin.rels": link(types, "worksheet", "worksheets/1.bin"),
            "xl/worksheets/1.bin": record(129)
            + record(148, bytes(16))
            + record(145)
            + rows
            + record(146)
            + record(130),
        }
    )


@pytest.mark.parametrize("save", [xlsx, xlsx_without_references, xlsx_in_another_folder, ods, xlsb])
def test_a_stray_cell_far_from_the_table_is_named(tmp_path, read_rows, save):
    assert read_rows("t.xlsx", save(9, 1))[:2] == ROWS
    assert "'Q&A' reaches row 1,048,576 and column CM" in capped_train(
        tmp_path, "t.xlsx", save(1_048_576, 91)
    )


def test_a_stray_cell_on_a_sheet_that_is_not_read_does_no_harm(read_rows):
    assert read_rows("t.xlsx", xlsx(1_048_576, 16_384, on_another_sheet=True), sheet="Q&A") == ROWS


def test_a_formatted_cell_with_no_value_does_not_count(read_rows):
    book = openpyxl.load_workbook(io.BytesIO(xlsx(4, 1)))
    book.active["XFD1048576"].number_format = "0.00"
    book.save(data := io.BytesIO())
    assert read_rows("t.xlsx", data.getvalue())[:2] == ROWS

import gzip
import io
import re
from pathlib import Path

import openpyxl
import pytest

from ngstore.readers.files import Reader
from ngstore.readers.options import TEXTS
from ngstore.runtime import registry

PAGE = (Path(__file__).parents[2] / "docs" / "formats.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)```", PAGE, re.MULTILINE | re.DOTALL))
TICKETS = [("1", "I was charged twice, please refund", "billing"), ("2", "Where is my parcel?", "shipping")]


@pytest.mark.parametrize("name", ["tickets.csv", "tickets.tsv", "tickets.jsonl", "tickets.json", "news.xml"])
def test_example_reads_by_suffix_by_content_and_gzipped(read_rows, name):
    assert read_rows(name, EXAMPLES[name]) == TICKETS
    assert read_rows("download", EXAMPLES[name]) == TICKETS
    assert read_rows("download", EXAMPLES[name], TEXTS)[:2] == TICKETS
    assert read_rows(name + ".gz", gzip.compress(EXAMPLES[name].encode())) == TICKETS


def test_fasttext_example(read_rows):
    assert read_rows("tickets.txt", EXAMPLES["tickets.txt"]) == [(None, *row[1:]) for row in TICKETS]


def test_excel_example(read_rows):
    header, _, *rows = PAGE.split("`tickets.xlsx`\n\n")[1].split("\n\n")[0].splitlines()
    workbook = openpyxl.Workbook()
    for line in [header, *rows]:
        workbook.active.append([int(c) if c.isdigit() else c for c in line.strip("| ").split(" | ")])
    workbook.save(data := io.BytesIO())
    assert read_rows("tickets.xlsx", data.getvalue()) == TICKETS
    assert read_rows("tickets.xlsx.gz", gzip.compress(data.getvalue())) == TICKETS


def test_folder_example(tmp_path):
    for name in EXAMPLES["tickets/"].split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("hello")
    assert [d.labels for d in Reader([tmp_path])] == [("billing",), ("shipping",), ("shipping",)]


def test_plain_text_example(read_rows, tmp_path):
    text = EXAMPLES["message.txt"]
    assert read_rows("message.txt", text, TEXTS) == [(str(tmp_path / "message.txt"), text)]
    by_line = read_rows("message.txt", text, TEXTS, input_format="lines")
    assert by_line == [(None, line) for line in text.splitlines()]


def test_page_names_every_format_and_its_examples_have_three_lines():
    assert all(f"`{name}`" in PAGE for name in registry.names("reader") if name != "arff")
    assert [text.count("\n") for text in EXAMPLES.values()] == [3] * 8

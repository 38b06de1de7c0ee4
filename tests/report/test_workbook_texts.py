"""No text that users gave becomes markup in a workbook, wherever it stands."""

import json

import pytest
from python_calamine import CalamineWorkbook

from ngstore.report.data_files import write_workbook
from ngstore.report.review_sheet import write_review_sheet
from ngstore.results import Suspect

pytestmark = pytest.mark.parametrize("text", ["<r>a & b</r>", "<r><t>x</t></r>", "<r></r>"])


def sheets(path):
    book = CalamineWorkbook.from_path(path)
    return [book.get_sheet_by_name(x, load_merged_cells=False).to_python() for x in book.sheet_names]


def test_the_review_sheet(tmp_path, text):
    suspect = Suspect(text, text, [text], 0.5, 0.5, text, text=text, metadata={"note": text})
    review, choices = sheets(write_review_sheet([suspect], [text], tmp_path / "review.xlsx"))
    assert review[1] == [text, text, text, text, "", 0.5, 0.5, text]
    assert choices[-1] == [text]


def test_a_table_of_results_and_its_header(tmp_path, text):
    with open(tmp_path / "t.xlsx", "wb") as file:
        write_workbook(file, [text], [json.dumps({text: text})])
    assert sheets(tmp_path / "t.xlsx") == [[[text], [text]]]

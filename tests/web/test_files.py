"""A spreadsheet goes in and comes back out, over HTTP and through the Upload and Download screens."""

import csv
import io

import openpyxl
import pytest
from support.helpers import labels

from ngstore import Document

BOLD = "<b>music"
TABLE = f"""Tickets of May

No,Subject,Body,Team,Zip,Mail
1,Violin,a violin and a cello,{BOLD},007,a@b
2,Soup,bread and soup,food,008,c@d
3,Cello,my violin,,009,e@f
"""


def rows_of(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


def test_a_part_labelled_table_goes_in_whole_and_comes_back(serve, db):
    client, table = (
        serve(db).client,
        "id,Subject,Body,label,Zip\n2,Soup,hot,food,01\n1,Moon,far,sky,\n3,Soup,,,03\n",
    )
    preview = client.post("api/upload/preview?name=a.csv", content=table).json()
    assert [x["role"] for x in preview["columns"]] == ["id", "text", "text", "label", "kept"]
    summary = client.post("api/upload?name=a.csv&to=both&keep_all=true", content=table).json()
    assert (summary["added"], summary["inbox_added"]) == (2, 1)
    rows = rows_of(client.get("api/download?format=csv").content)
    assert [row[:5] for row in rows] == rows_of(table.encode())
    assert [row[5] for row in rows] == ["predicted_label", "", "", "food"]
    workbook = client.get("api/download?format=xlsx")
    assert workbook.headers["content-disposition"] == 'attachment; filename="labelled.xlsx"'
    again = client.post("api/upload?name=b.xlsx&to=both&keep_all=true", content=workbook.content).json()
    assert (again["added"], again["changed"], again["inbox_changed"], again["unchanged"]) == (0, 0, 0, 2)
    assert client.get("api/download?model=file.py:run").status_code == 404


@pytest.mark.slow
def test_a_sheet_is_uploaded_downloaded_and_uploaded_again(visit, store, expect, tmp_path):
    from axe_playwright_python.sync_playwright import Axe

    page = visit("upload", viewport={"width": 360, "height": 700})
    (path := tmp_path / "may.csv").write_text(TABLE)
    page.get_by_label("A spreadsheet").set_input_files(path)
    expect(page.get_by_label("Header row")).to_have_value("3")
    expect(page.locator("#reading")).to_contain_text("every row will wait")
    see, confirm = (page.get_by_role("button", name=name) for name in ("See what", "Confirm"))
    see.click()
    expect(page.locator("#effects")).to_contain_text("add 3 texts to wait")
    for column, role in {"No": "Id column", "Team": "Label column", "Mail": "Leave it out"}.items():
        page.locator("#roles").get_by_role("combobox", name=column).select_option(label=role)
    expect(confirm).to_be_hidden()
    see.click()
    expect(page.locator("#effects > li")).to_contain_text(["learn the labels of 2 texts", "add 1 text", BOLD])
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert (
        Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
        == []
    )

    # Confirm stores nothing if the store now holds a text that the file would replace.
    store.add_to_inbox([Document("a colleague's text", id="3")])
    confirm.click()
    expect(page.locator("#effects")).to_contain_text("replace 1 text for good")
    assert labels(store) == {}
    confirm.dblclick()
    expect(page.locator("#outcome")).to_contain_text("Learnt 2 texts")
    page.locator("#done").get_by_role("link", name="Download").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download for Excel").click()
    download.value.save_as(path := tmp_path / "labelled.xlsx")
    book = openpyxl.load_workbook(path)
    assert [x.value for x in book.active[2]][:6] == [3, "Cello", "my violin", None, "009", BOLD]

    page.goto("upload")
    page.get_by_label("A spreadsheet").set_input_files(path)
    see.click()
    expect(confirm).to_be_visible()
    book.active["D2"], book.active["B4"], book.active["C4"] = "strings", None, None
    book.save(path)
    confirm.click()
    expect(page.get_by_role("alert")).to_contain_text("The file has changed")
    page.get_by_label("A spreadsheet").set_input_files([])
    page.get_by_label("A spreadsheet").set_input_files(path)
    see.click()
    expect(page.locator("#effects > li")).to_contain_text(["erase 1 text for good", "learn the labels of 1"])
    expect(page.locator("#effects")).not_to_contain_text("leave out")
    confirm.click()
    expect(page.locator("#outcome")).to_have_text("Learnt 1 text. Erased 1 text.")
    assert labels(store) == {"1": [BOLD], "3": ["strings"]}

"""Finding texts in Chromium, and changing what was found."""

import pytest
from support.helpers import labels
from web.screens import MARKUP, ODD_ID, SPACE

from ngstore import Document

pytestmark = pytest.mark.slow


def test_a_search_is_relabelled_and_a_customer_is_erased(visit, corpus, expect):
    def of_ann(names):
        return [Document(f"<b>violin</b> lesson {name}", id=name, metadata={MARKUP: "ann"}) for name in names]

    corpus.add_to_inbox(of_ann(f"w{number}" for number in range(1_001)))
    corpus.classify(of_ann(["answered"]), save=True)
    corpus.add_rule("violin", "food")
    page = visit("documents?value=ann")
    rows, notice = page.locator("tbody tr"), page.locator("#notice")
    expect(page.get_by_role("heading", name="Choose both")).to_be_visible()

    page.get_by_label("Words or id").fill('"soup bread" 汤')
    page.keyboard.press("Enter")
    expect(rows.first.locator("mark")).to_have_text(["soup bread", "汤"])
    assert rows.first.locator(".excerpt").evaluate("cell => getComputedStyle(cell).direction") == "rtl"
    page.get_by_label("Select all 2").check()
    page.get_by_label("Label to give").fill("greeting")
    page.keyboard.press("Enter")
    expect(notice).to_contain_text("to 2 texts")
    assert labels(corpus)["copy-food"] == ["food", "greeting"]

    page.get_by_role("combobox", name="Category").select_option("greeting")
    page.get_by_role("button", name="Search").click()
    page.wait_for_url("**category=greeting**")
    page.get_by_label("Select all 2").check()
    page.get_by_label("Change the selected").select_option("Take a label away")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("No text has this label now")).to_be_visible()
    expect(notice).to_contain_text("away from 2 texts")

    page.goto("documents?search=Ann")
    page.get_by_role("link", name="Show the texts whose").click()
    expect(page.get_by_role("heading", name="1,001 texts whose")).to_be_visible()

    page.goto("documents")
    page.get_by_label("Column").select_option(MARKUP)
    page.get_by_label("Its value").select_option("ann")
    page.get_by_label("Select all").check()
    page.get_by_role("button", name="Erase").click()
    expect(notice).to_contain_text("Press Search")
    page.get_by_role("button", name="Search").click()
    page.wait_for_url("**value=ann**")
    page.goto(f"{page.url}&page=21")
    page.get_by_label("Select this page").check()
    page.get_by_role("button", name="Erase").click()
    page.get_by_role("button", name="Go on").click()
    expect(rows).to_have_count(50)

    page.get_by_label("Select all 1,000, on every page, and the saved answers for 1 other id").check()
    corpus.add_to_inbox(of_ann(["late"]))
    page.get_by_role("button", name="Erase").click()
    expect(notice).to_contain_text("has changed since you saw it")
    page.get_by_label("Select all 1,001").check()
    page.get_by_role("button", name="Erase").click()
    expect(page.get_by_role("dialog")).to_contain_text(
        "1,001 texts in the inbox and the saved answers for 1 id"
    )
    page.get_by_role("button", name="Go on").click()
    expect(page.get_by_text("No text matches")).to_be_visible()
    expect(notice).to_contain_text("Rule 1 still holds a value")
    assert (corpus.status().inbox, corpus.sql("SELECT * FROM predictions"), len(labels(corpus))) == (
        0,
        [],
        93,
    )


def test_a_confused_pair_is_corrected_and_a_document_is_opened(visit, corpus, expect):
    page = visit(f"run?id={corpus.evaluate(folds=2).id}")
    assert "--" not in page.locator("main").inner_text()
    page.get_by_role("link", name=f"labelled food and answered {SPACE}").click()
    panel = page.locator("form.panel", has_text="rocket moon orbit comet")
    panel.get_by_role("button", name="Change to").click()
    expect(panel).to_contain_text("It is now labelled")
    assert labels(corpus)[ODD_ID] == [SPACE]
    panel.get_by_role("link").click()
    expect(page.get_by_role("row", name="added food")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Erase").click()
    page.get_by_role("button", name="Go on").click()
    expect(page.locator("#notice")).to_contain_text("Erased: 1 document")

    page.get_by_role("link", name="Find near-copies").click()
    for name in ("food", "sport"):
        page.get_by_label(f"Select copy-{name}").check()
    page.get_by_label("Change the selected").select_option("Replace all their labels")
    page.get_by_label("Label to give").fill("food")
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_contain_text("the only label of 1 text")

    corpus.train([Document("the <b>xylophone</b> recital", ("food",), "music")])
    page.goto("documents?search=xylofone+recitl")
    page.get_by_role("link", name="the <b>xylophone</b> recital").click()
    expect(page.locator(".facts")).to_contain_text("music")

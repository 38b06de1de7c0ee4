"""Each screen in Chromium, against a real server. Every name has markup in it, which must stay text."""

from dataclasses import replace

import pytest
from support.tickets import OPTIONS, tickets
from web.screens import MARKUP, SPACE, TORN, notice

from ngstore import Document

pytestmark = pytest.mark.slow


def test_quality_and_a_server_that_has_gone(visit, corpus, expect):
    page = visit("quality")
    page.get_by_label("It is not stored").fill("galaxy shuttle launch <b>")
    page.get_by_role("button", name="Classify").click()
    expect(page.locator("#trial .tag").first).to_have_text(SPACE)
    page.get_by_label("Also by").select_option(MARKUP)
    page.get_by_role("button", name="Evaluate").click()
    expect(page.get_by_role("heading", name=f"By {MARKUP}")).to_be_visible()
    expect(page.locator("main")).to_contain_text("split into 5 parts")
    expect(page.locator(".headline")).to_contain_text(["Accuracy", "Category average"])
    expect(page.get_by_role("img", name="Is it as often right as it is sure?")).to_be_visible()
    page.goto("live")
    expect(page.get_by_text("No answers have been saved")).to_be_visible()
    page.goto("quality")
    expect(page.get_by_role("link", name="Run 1")).to_be_visible()
    visit.server.process.terminate()
    visit.server.process.wait(60)
    page.get_by_role("button", name="Evaluate").click()
    expect(notice(page)).to_contain_text("cannot be reached")


@pytest.mark.parametrize(("new_db", "filled"), [("sqlite", False), ("postgres", True)], indirect=["new_db"])
def test_every_screen_fits_a_phone_and_axe_finds_nothing_serious(visit, request, filled):
    from axe_playwright_python.sync_playwright import Axe

    paths = [
        "",
        "review",
        "documents",
        "copies",
        "upload",
        "download",
        "categories",
        "quality",
        "live",
        "history",
        "nowhere",
    ]
    if filled:
        store = request.getfixturevalue("corpus")
        new = [Document(TORN + "x" * 300, (SPACE,), "long" * 50)]
        store.classify(new, save=True)
        store.train(new)
        store.add_to_inbox([Document(TORN, id="t")])
        paths += [f"run?id={store.evaluate(folds=2).id}", "document?id=d0", "category?name=food"]
    page = visit(viewport={"width": 360, "height": 700})
    for path in paths:
        assert page.goto(path).status == (404 if path == "nowhere" else 200)
        page.locator("#loading").wait_for(state="hidden")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth && !window.ran"), path
        # Before its script has loaded, a form with no method would put what was typed in the address.
        assert page.locator("form:not([method], [action])").count() == 0, path
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)"), path
        found = (
            Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
        )
        assert [
            (path, x["id"], x["nodes"][0]["html"]) for x in found if x["impact"] in ("serious", "critical")
        ] == []


def test_a_column_s_value_and_a_quoted_passage_are_shown_apart(visit, store, expect):
    column = f"from {MARKUP}"
    rows = [{column if name == "sender" else name: value for name, value in x.items()} for x in tickets()]
    store.train(rows, options=replace(OPTIONS, feature_columns=(column,)))
    mail = f"rocket soup\n\n> goal {MARKUP}"
    store.add_to_inbox([{"details": mail, column: "cy"}])
    page = visit()
    expect(page.locator("#card .best")).to_contain_text("support")
    expect(page.locator("#card .text")).to_have_text(mail)
    expect(page.locator("#card .text .quoted")).to_have_text(f"> goal {MARKUP}")
    counted = page.get_by_role("list", name="What counted").get_by_role("listitem")
    expect(counted).to_contain_text(["Own words", "Quoted text and signature", f"{column} “cy”"])
    expect(counted.last).to_contain_text("for support")

    page.goto("quality")
    page.get_by_label("It is not stored").fill("rocket soup")
    for sender, outcome in [("bo", "for shipping"), (MARKUP, "made no difference")]:
        page.get_by_role("textbox", name=column).fill(sender)
        page.get_by_role("button", name="Classify").click()
        expect(counted.last).to_contain_text(outcome)

    # A button cannot be pressed until the script that handles it has arrived.
    rename, was_disabled = page.get_by_role("button", name="Rename"), []

    def arrive_late(route):
        was_disabled.append(rename.is_disabled())
        route.continue_()

    page.route("**/categories.js", arrive_late)
    page.goto("category?name=support")
    assert (was_disabled, rename.is_disabled()) == ([True], False)
    expect(page.get_by_role("group", name=f"Values of {column}")).to_contain_text("cy")

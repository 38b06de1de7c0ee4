"""From an inbox with no categories to a taxonomy, through the Groups, Categories and History screens."""

import pytest
from support.helpers import labels, synthetic

from ngstore import Document

pytestmark = pytest.mark.slow

MARKUP = '<img src=x onerror="ran=1">{{7*7}}&amp;'


def test_groups_are_named_and_their_categories_renamed_merged_and_restored(visit, store, expect):
    from axe_playwright_python.sync_playwright import Axe

    def check_screen():
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth && !window.ran")
        found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
        assert [(x["id"], x["nodes"][0]["html"]) for x in found.response["violations"]] == []

    def follow(link):
        with page.expect_navigation():  # This also waits for the screen's script.
            page.get_by_role("link", name=link, exact=True).click()

    def confirm(*sentences):
        for sentence in sentences:
            expect(page.get_by_role("dialog")).to_contain_text(sentence)
        page.get_by_role("button", name="Go on").click()

    texts = synthetic(120, noise=0)
    store.add_to_inbox([Document(f"{x.text} {MARKUP}", id=f"{x.id}\r\n{MARKUP}") for x in texts])
    page = visit(viewport={"width": 375, "height": 700})
    notice = page.locator("#notice")
    follow("Start from groups of similar texts")
    for number, name in enumerate([f"{MARKUP}/one", f"{MARKUP}/two"]):
        group = page.locator(".group").nth(number)
        group.get_by_label("Tick them all").check()
        group.get_by_role("checkbox").last.uncheck()
        group.get_by_label("Their category").fill(name)
        page.keyboard.press("Enter")
        expect(group.locator(".named")).to_have_text(f"9 labelled {name}")
    check_screen()
    assert [(x.name, x.documents) for x in store.categories()] == [(f"{MARKUP}/one", 9), (f"{MARKUP}/two", 9)]

    follow("Categories")
    page.get_by_role("button", name="make a tree").click()
    expect(page.locator("tbody tr")).to_have_count(3)
    check_screen()
    follow(MARKUP)
    page.get_by_label("New name").fill("all")
    page.keyboard.press("Enter")
    confirm("This moves 18 documents", "all/one", "all/two")
    expect(page.get_by_role("heading", level=1)).to_have_text("all")
    follow("Categories")
    for name in ("all/one", "all/two"):
        page.get_by_label(f"Select {name}").check()
    page.get_by_label("Merge the selected").fill("both")
    page.keyboard.press("Enter")
    confirm("This moves 18 documents", "9 from")
    expect(page.locator("tbody tr")).to_have_count(1)

    store.train([Document("a late text", ("both",), "late"), Document("a secret", ("both",), "private")])
    store.remove("private")
    follow("History")
    expect(page.locator("#revision-6")).to_contain_text("all/one became both")
    check_screen()
    assert "private" not in page.content() and "secret" not in page.content()
    page.get_by_label("Undo change no. 6").click()
    expect(notice).to_contain_text("keeps the 1 document that it got after the merge")
    expect(page.locator("#revision-6")).to_contain_text("undone by no. 9")
    assert sorted(labels(store).values()) == [["all/one"]] * 9 + [["all/two"]] * 9 + [["both"]]
    page.locator("#revision-7 summary").click()
    page.get_by_role("link", name="a late text").click()
    expect(page.locator(".facts")).to_contain_text("late")

    client = visit.server.client
    assert len(client.get("api/inbox/groups?groups=3&top=2").json()[2]["texts"]) == 2
    assert client.get("api/changes?revision=6").json()[0]["names"] == [
        ["all/one", "both"],
        ["all/two", "both"],
    ]
    assert [x["path"] for x in client.get("api/categories/tree").json()] == [
        "all",
        "all/one",
        "all/two",
        "both",
    ]

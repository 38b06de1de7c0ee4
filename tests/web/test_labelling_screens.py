"""The Label and Review screens in Chromium, against a server with two workers."""

import time

import pytest
from support.helpers import labels
from web.screens import ANN, MARKUP, ODD_ID, SPACE, TORN, notice

from ngstore import Document

pytestmark = pytest.mark.slow

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
#: Presses keys with no time in between, however busy the machine is.
AT_ONCE = """keys => {
    for (const key of keys) document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
}"""


@pytest.fixture
def serve_flags():
    return ["--workers", "2"]


def reading(page):
    """Return the text on the screen, once it can be chosen for and no request for cards is on its way."""
    page.locator("main:not(:has([aria-busy])) #card article:not(:has([aria-disabled]))").wait_for()
    return page.locator("#card .text").inner_text()


def wait_for_cards(page):
    """Wait until the server holds just the texts that the screen has."""
    page.locator("#progress:not([aria-busy])").wait_for()


def leave(page):
    """Go to another screen, once no request is on its way that would take the cards back again."""
    wait_for_cards(page)
    page.goto("history")


def stored(store):
    return {x.text: x.labels for x in store.documents().documents if x.labels}


def test_two_people_label_a_new_task_over_a_bad_connection(visit, store, expect):
    texts = [f"note {n} {MARKUP}" for n in range(12)]
    ann, given = visit(), {}
    card, find = ann.locator("#card .text"), ann.locator("#find")
    ann.get_by_label("Paste some texts").fill("\n".join(texts))
    ann.get_by_role("button", name="Add them").press("Enter")
    expect(find).to_be_focused()
    # The focus stays in the box, so no letter is a shortcut. Enter saves just what was typed.
    for name in ("not spam", "business", "spam"):
        given[reading(ann)] = [name]
        ann.keyboard.type(f"{name}\n")
        expect(ann.locator("#last")).to_contain_text(f"Learnt “\u2068{name}")
    expect(ann.locator("#progress")).to_have_text("9 waiting · 3 labelled")
    assert (stored(store), store.status().revision) == (given, 4)

    # A second browser with the same name gets another text. Its reply is lost, and the label is saved once.
    phone, attempts, is_back = visit(**PHONE), [], False

    def lose_the_first_reply(route):
        if attempts and not is_back:
            return route.abort()
        attempts.append(reply := route.fetch())
        return route.abort() if len(attempts) == 1 else route.fulfill(response=reply)

    phone.route("**/api/relabel", lose_the_first_reply)
    on_phone = reading(phone)
    assert on_phone != reading(ann)
    phone.locator("#card button", has_text="business").tap()
    expect(phone.locator("#unsent")).to_contain_text(on_phone)
    assert phone.evaluate("document.documentElement.scrollWidth <= innerWidth")
    is_back = True
    expect(phone.locator("#last")).to_contain_text("Learnt")
    expect(phone.locator("#unsent")).to_be_hidden()
    assert [reply.json()["revision"] for reply in attempts] == [5, 5]

    # Skips and undo outlive the screen.
    skipped = reading(phone)
    phone.get_by_role("button", name="Skip").tap()
    leave(phone)
    phone.goto("")
    assert reading(phone) != skipped
    phone.get_by_role("button", name="Undo my last").tap()
    expect(phone.locator("#card .text")).to_have_text(on_phone)
    assert stored(store) == given
    leave(phone)

    # Nothing is answered for a while. The key after an undo belongs to the text that came back, if to any.
    hung = []
    ann.route("**/api/*", lambda route: hung.append(route))
    ann.keyboard.press("Escape")
    first, choices = reading(ann), ann.locator("#card .suggestions bdi")
    one, two, _ = choices.all_inner_texts()
    ann.keyboard.type("1")
    assert reading(ann) != first
    ann.evaluate(AT_ONCE, "u1")
    assert (reading(ann), choices.all_inner_texts()[:2]) == (first, [one, two])
    # Several labels: one that is hidden again is not saved, and one that is only typed is.
    ann.keyboard.type("m1m\nm2/طعام")
    ann.get_by_role("button", name="Save").click()
    given[first] = sorted([two, "طعام"])
    expect(ann.locator("#unsent li")).to_have_count(3)
    # The first request arrives after all, and so does its repeat from the reloaded page.
    hung[0].fetch()
    ann.reload()
    expect(ann.locator("#unsent li")).to_have_count(3)
    # The page is closed first, or its hung request would go through as soon as the route is lifted.
    ann.goto("about:blank")
    ann.unroute("**/api/*")
    ann.goto("")
    expect(ann.locator("#progress")).to_have_text("8 waiting · 4 labelled")
    expect(ann.locator("#last")).to_contain_text("طعام")
    assert (stored(store), store.status().revision) == (given, 9)

    # They share out the rest, and nothing is refused. The last text goes to Ann when the phone is put away.
    phone.goto("")
    for page in (ann, phone, ann, phone, ann, ann, ann):
        text = reading(page)
        assert text not in given
        given[text] = ["business"]
        page.locator("#card button", has_text="business").click()
        expect(page.locator("#last")).to_contain_text("Learnt")
        expect(page.locator("#progress")).to_contain_text(f"{len(texts) - len(given)} waiting")
        wait_for_cards(page)
        if len(given) == 8:
            last = reading(phone)
    expect(ann.locator("#with-others")).to_contain_text("working on 1 text")
    leave(phone)
    expect(card).to_have_text(last)
    assert (stored(store), {x.author for x in store.history()}) == (given, {ANN})


@pytest.mark.parametrize("serve_flags", [[]])
@pytest.mark.parametrize("new_db", ["sqlite"], indirect=True)
def test_a_screen_holds_only_the_texts_that_it_has(visit, store):
    def seconds_left():
        rows = store.sql("select expires from _leases order by expires")
        return [row["expires"] - time.time() for row in rows]

    page = visit("history")
    store.add_to_inbox([Document(f"note {n}") for n in range(12)])
    # A screen that is closed while its cards are on their way cannot hand them back.
    visit.server.client.post("cards", json={"labeller": "gone"}).raise_for_status()
    assert len(seconds_left()) == 3
    assert max(seconds_left()) <= 15
    store.hold([], labeller="gone")

    with page.expect_response(lambda reply: reply.url.endswith("/hold") and len(reply.json()["ids"]) == 3):
        page.goto("")
    assert len(seconds_left()) == 3
    assert min(seconds_left()) > 15

    # When few texts are free, the screen gives up the cards that it had ready, and colleagues can have them.
    assert len(store.inbox(labeller="Bob")) == 9
    with page.expect_response("**/hold"):
        page.evaluate("import('./static/supply.js').then(supply => supply.refresh())")
    offered = [waiting.text for waiting in store.inbox(labeller="Carol")]
    assert len(offered) == 2
    assert reading(page) not in offered


@pytest.mark.parametrize("serve_flags", [[]])
@pytest.mark.parametrize("new_db", ["sqlite"], indirect=True)
def test_suggestions_a_guard_a_conflict_and_a_review(visit, corpus, expect):
    corpus.add_to_inbox([Document("we saw a rocket moon launch", id="sure"), Document(TORN, id=f"{ODD_ID}2")])
    page = visit()
    assert reading(page) == TORN
    assert {"rocket", "soup"} & set(page.locator("#card mark").all_inner_texts())
    expect(page.locator("#why")).to_contain_text("Highlighted words speak strongly or a little for")
    page.keyboard.type("/foods\n")
    page.get_by_role("button", name="Cancel").press("Enter")
    expect(page.locator("#card .text")).to_have_text(TORN)

    # The model changes its mind, and the keys keep their meaning.
    before = page.locator("#card .suggestions bdi").all_inner_texts()
    corpus.train([Document(f"{TORN} {n}", ("mixed",)) for n in range(8)])
    page.evaluate("import('./static/supply.js').then(supply => supply.refresh())")
    expect(page.locator("#card .suggestions bdi")).to_have_text([*before, "mixed"])
    page.keyboard.type("/SPO")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#last")).to_contain_text("Learnt")

    # A refusal stays on the screen, even after a reload.
    assert reading(page) == "we saw a rocket moon launch"
    page.route("**/cards", lambda route: None)
    corpus.relabel({"sure": SPACE}, author="Bob")
    page.keyboard.type("2")
    expect(page.locator("#refused")).to_contain_text("Bob has changed 'sure'")
    assert (labels(corpus)[f"{ODD_ID}2"], labels(corpus)["sure"]) == (["sport"], [SPACE])
    page.reload()
    page.get_by_role("button", name="Dismiss").click()

    page.goto("review")
    suspect = page.locator("form.panel", has_text="rocket moon orbit comet")
    suspect.get_by_role("button", name="Change to").press("Enter")
    expect(suspect.get_by_role("status")).to_contain_text(SPACE)
    assert labels(corpus)[ODD_ID] == [SPACE]
    suspect.get_by_role("button", name="Undo").click()
    expect(suspect.get_by_role("status")).to_have_text("Undone.")
    others, revision = {x.id for x in corpus.audit()} - {ODD_ID}, corpus.status().revision
    suspect.get_by_role("button", name="Keep").dblclick()
    expect(suspect.get_by_role("status")).to_contain_text("Kept")
    assert others and {x.id for x in corpus.audit()} == others
    assert (labels(corpus)[ODD_ID], corpus.status().revision) == (["food"], revision + 1)

    # Two people edit one document. On a phone, the notice about that covers nothing.
    page.set_viewport_size(PHONE["viewport"])
    page.goto("document?id=sure")
    corpus.relabel({"sure": "food"}, author="Bob")
    page.get_by_label("Add a label").fill("sport")
    page.keyboard.press("Enter")
    expect(notice(page)).to_contain_text("Bob has changed 'sure'")
    assert page.locator("body").bounding_box()["height"] <= notice(page).bounding_box()["y"] + 1
    assert labels(corpus)["sure"] == ["food"]

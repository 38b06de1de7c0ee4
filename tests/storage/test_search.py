"""Search, the changes that act on its whole result, and the texts of a confused pair."""

import json

import pytest
from support.helpers import labels, run, synthetic

from ngstore import Document, Search, Store
from ngstore.errors import ConfirmationError, ConflictError, InputError

TEXTS = {
    "train/1": "The train was late",
    "train/2": "Rain, RAIN and more rainy days",
    "train/3": "I was charged\n twice; it’s 42 ﬁles",
    "42": "twice I was charged",
    "tr": "İstanbul'da ILIK bir gün, kargom gelmedi",
    "zh": "我买了ｉＰｈｏｎｅ手机，很好",
    "ar": "قرأ أحمد والكِتَابُ جديـــد في مكتبة",
    "ar2": "كتابة البحر",
    "th": "วันนี้ฝนตกหนักที่บ้าน",
    "hi": "किताबें यहाँ हैं",
}
#: For each search, the id of each match with its highlighted parts.
SEARCHES = {
    "rain": {"train/2": ["Rain", "RAIN"]},
    "rain*": {"train/2": ["Rain", "RAIN", "rain"]},
    "*rain late": {"train/1": ["rain", "late"]},
    "train": {"train/1": ["train"]},
    "train/": {},
    "TRAIN/3": {"train/3": []},
    "42": {"42": [], "train/3": ["42"]},
    "twice charged": {"42": ["twice", "charged"], "train/3": ["charged", "twice"]},
    "“charged twice”": {"train/3": ["charged\n twice"]},
    '"was charged twi': {},
    "it's files": {"train/3": ["it’s", "ﬁles"]},
    '""': {},
    "*": {},
    "(.+": {},
    "istanbul ılık": {"tr": ["İstanbul", "ILIK"]},
    "kargo": {},
    "KARGO*": {"tr": ["kargo"]},
    "iphone 很好": {"zh": ["ｉＰｈｏｎｅ", "很好"]},
    "手机": {"zh": ["手机"]},
    "机手": {},
    "كتاب": {"ar": ["والكِتَابُ"]},
    "احمد جديد": {"ar": ["أحمد", "جديـــد"]},
    "حر": {},
    "ฝนตก": {"th": ["ฝนตก"]},
    "ที": {},
    "किताब": {},
    "किताबें": {"hi": ["किताबें"]},
}


def test_words_phrases_and_ids_in_each_script(store):
    store.train([Document(text, ("a",), name) for name, text in list(TEXTS.items())[::2]])
    store.add_to_inbox([Document(text, id=name) for name, text in list(TEXTS.items())[1::2]])
    for words, expected in SEARCHES.items():
        found = store.documents(words)
        marked = {x.id: [x.text[a:b] for a, b in found.highlights[x.id]] for x in found.documents}
        assert (words, marked) == (words, expected)
    assert [store.documents(among=x).total for x in (None, "all", "labelled", "waiting")] == [5, 10, 5, 5]


@pytest.fixture
def customers(store):
    store.train(synthetic(30))
    store.train([Document("rocket soup", ("food", "space"), "both", {"customer": "ann"})])
    store.add_to_inbox([Document("more soup", id="waits", metadata={"customer": "ann"})])
    asked = {"asked": "ann", "waits": "ann", "other": "bo"}
    store.classify(
        [Document("goal", id=x, metadata={"customer": who}) for x, who in asked.items()], save=True
    )
    return store


def test_erasing_a_customer_asks_and_reaches_waiting_texts_and_saved_answers(customers):
    assert [(x.name, x.records) for x in customers.metadata_counts("customer")] == [("ann", 3), ("bo", 1)]
    found = customers.documents(metadata={"customer": "ann"}, top=1)
    assert (found.total, found.answers_only) == (2, 1)
    assert customers.documents("soup", metadata={"customer": "ann"}).answers_only == 0
    assert customers.documents("asked").answers_only == 1
    with pytest.raises(ConfirmationError, match="1 document and 1 text in the inbox and the saved") as asked:
        customers.remove(found.search)
    done = customers.remove(found.search, yes=asked.value.confirmation)
    assert (done.removed, done.inbox_removed, done.answers_removed) == (1, 1, 1)
    assert [row["document"] for row in customers.sql("SELECT document FROM predictions")] == ["other"]
    assert (len(labels(customers)), customers.check()) == (30, [])


def test_a_result_that_has_changed_is_not_acted_on(customers):
    ann = {"customer": "ann"}
    for change in (
        lambda: customers.add_to_inbox([Document("new", metadata=ann)]),
        lambda: customers.classify([Document("goal", id="later", metadata=ann)], save=True),
        lambda: customers.relabel({"waits": "food"}),
    ):
        seen = customers.documents(metadata=ann).search
        change()
        with pytest.raises(ConflictError):
            customers.remove(seen, yes=True)
        with pytest.raises(ConflictError):
            customers.change_label(seen, add="vip")
    seen = customers.documents(metadata=ann).search
    customers.remove("d0")
    assert customers.change_label(seen, add="vip").changed == 2


def test_one_label_is_added_replaced_or_removed_and_the_others_stay(customers):
    def after(**change):
        customers.change_label(Search(metadata={"customer": "ann"}), **change)
        return [customers.document(name).labels for name in ("both", "waits")]

    assert after(add="vip") == [["food", "space", "vip"], ["vip"]]
    assert after(remove="FOOD", add="sport") == [["space", "sport", "vip"], ["vip"]]
    assert after(remove="vip") == [["space", "sport"], []]
    assert (customers.status().inbox, customers.check()) == (1, [])
    customers.undo()
    assert customers.document("waits").labels == ["vip"]
    assert after(add="food", only=True) == [["food"], ["food"]]
    assert not customers.change_label(["both"], add="Food").revised
    for bad in ({}, {"add": " "}, {"remove": "absent"}, {"remove": "food", "only": True}):
        with pytest.raises(InputError):
            customers.change_label("both", **bad)
    with pytest.raises(InputError, match="nobody"):
        customers.change_label("nobody", add="food")


def test_the_guard_asks_about_a_category_unless_it_was_named(customers):
    with pytest.raises(ConfirmationError, match="would relabel"):
        customers.change_label(Search(), add="food", only=True)
    customers.change_label(Search(category="sport"), add="games", only=True)
    assert [x.name for x in customers.categories()] == ["food", "games", "space"]


def test_a_confused_pair_lists_all_its_texts_under_their_names_of_today(store):
    store.train(synthetic(60, noise=0))
    store.train([Document(f"rocket moon orbit {n}", ("food",), f"slip{n}") for n in range(3)])
    test = [Document("rocket galaxy comet launch shuttle", ("food",), name) for name in ("d0", "new")]
    stored = store.evaluate(test_where="id LIKE 'slip%'")
    store.evaluate(test)
    assert {(x.id, x.text) for x in store.confused("food", "space")} == {("d0", None), ("new", None)}
    store.rename_category("space", "sky")
    store.relabel({"slip0": "sky"})
    found = store.confused("food", "space", run=stored.id)
    assert sorted((x.id, x.predicted, x.current_labels, x.reviewed) for x in found) == [
        ("slip0", "sky", ["sky"], True),
        ("slip1", "sky", ["food"], False),
        ("slip2", "sky", ["food"], False),
    ]
    assert store.confused("food", None, run=stored.id) == []


def test_the_command_line_searches_relabels_and_erases():
    with Store() as store:
        store.train([*synthetic(30), Document("a violin solo", ("food",), "v", {"customer": "ann"})])
        assert [x["id"] for x in json.loads(run("search", '"violin solo"', "--format", "json").out)] == ["v"]
        assert "ann" in run("metadata", "customer").out
        run("relabel", "--search", "violin", "--add", "music")
        assert store.document("v").labels == ["food", "music"]
        for blank in (["--search", " "], ["--metadata", "customer="], ["--category", ""]):
            assert "cannot be blank" in run("remove", *blank, "--yes").err
        assert "--yes" in run("remove", "--metadata", "customer=ann").err
        run("remove", "--metadata", "customer=ann", "--yes")
        assert store.status().documents == 30


def test_words_that_are_a_metadata_value_name_its_filter(customers):
    assert customers.documents(" ANN ").in_metadata == [("customer", "ann")]
    assert customers.documents("an").in_metadata == []
    assert customers.documents("ann", metadata={"customer": "ann"}).in_metadata == []

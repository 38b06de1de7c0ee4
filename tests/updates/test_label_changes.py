"""The view `label_changes`, which is derived from the journal."""

from ngstore import Document


def label_changes(store):
    query = "select revision, document, category, change from label_changes order by 1, 2, 3"
    return [tuple(row.values()) for row in store.sql(query)]


def test_only_labels_that_differ_by_more_than_their_spelling_are_listed(store):
    store.train([Document("alpha", ("Çay", "old"), "1"), Document("beta", ("b",), "2")])
    store.train([Document("edited", ("çay", 'a "new" one'), "1"), Document("beta", ("B",), "2")], yes=True)
    assert label_changes(store) == [(2, "1", 'a "new" one', "added"), (2, "1", "old", "removed")]


def test_a_first_label_is_not_listed(store):
    store.add_to_inbox([Document("alpha", id="1")])
    store.relabel({"1": "a"})
    assert label_changes(store) == []


def test_a_document_that_takes_an_erased_ones_number_does_not_inherit_its_changes(store):
    store.train([Document("alpha", ("a",), "1"), Document("beta", ("b",), "2")])
    store.relabel({"1": "b", "2": "a"})
    store.remove("2")
    store.train([Document("gamma", ("a",), "3")])
    assert label_changes(store) == [(2, "1", "a", "removed"), (2, "1", "b", "added")]

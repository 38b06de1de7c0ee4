"""What the history says about revisions, previews of renames and merges, and undoing a merge later."""

from dataclasses import astuple

import pytest
from support.helpers import in_full, labels, run, synthetic

from ngstore import CategoryMove, Document, LabelMove, Store
from ngstore.errors import InputError

INPUT = synthetic(12)


@pytest.fixture
def trained(store):
    store.train(INPUT, source="export")
    return store


def test_a_revision_names_its_labels_and_texts_but_none_that_is_erased(trained):
    trained.add_to_inbox([Document("a secret comet", id="private")])
    trained.relabel({"private": "space", "d0": "food", "d3": "food"})
    added, relabelled = trained.changes([2, 3])
    assert (added.moves, added.examples[0].excerpt) == ([LabelMove(None, [], 1)], "a secret comet")
    assert relabelled.moves == [LabelMove(["sport"], ["food"], 2), LabelMove([], ["space"], 1)]
    assert [x.id for x in relabelled.examples] == ["d0", "d3", "private"]
    trained.remove("private")
    trained.add_to_inbox([Document("it takes the erased text's number", id="next")])
    described = trained.changes([2, 3, 4])
    assert [[x.id for x in changes.examples] for changes in described] == [[], ["d0", "d3"], []]
    assert "private" not in in_full(described) and "secret" not in in_full(described)
    with pytest.raises(InputError, match="1 to 5"):
        trained.changes(6)


def test_a_large_revision_is_sampled_and_a_redone_one_is_not_undone():
    with Store() as store:
        store.train(synthetic(210))
        store.rename_category("space", "sky")
        store.undo()
        assert [(x.undone_by, x.undoable) for x in store.changes([2, 3])] == [(3, False), (None, True)]
        store.undo()
        imported, renamed, undone = store.changes([1, 2, 3])
    assert (imported.sampled, imported.added, len(imported.examples)) == (True, 210, 20)
    assert (renamed.names, renamed.undone_by, undone.undone_by) == ([("space", "sky")], None, 4)
    assert "space → sky: 70 texts" in run("history", "--revision", "2", "--format", "table").out


def test_the_tree_and_a_preview_of_renaming_a_parent(store):
    names = ["card/lost", "Card/lost/abroad", "card/new", "card/new", "card-fee"]
    store.train([Document(f"text {n}", (name,)) for n, name in enumerate(names)])
    assert {node.depth for node in store.category_tree()} == {0}
    store.set_path_separator("/")
    assert [astuple(node)[1:] for node in store.category_tree()] == [
        ("Card", None, 0, 0, 4),
        ("lost", "Card", 1, 1, 2),
        ("abroad", "card/lost", 2, 1, 1),
        ("new", "Card", 1, 2, 2),
        ("card-fee", None, 0, 1, 1),
    ]
    assert store.rename_category("card", "bank", dry_run=True).moves == [
        CategoryMove("Card/lost/abroad", "bank/lost/abroad", 1),
        CategoryMove("card/lost", "bank/lost", 1),
        CategoryMove("card/new", "bank/new", 2),
    ]
    merge = store.merge_categories(["card-fee", "card/new"], dry_run=True)
    assert (merge.moves, store.status().revision) == ([CategoryMove("card-fee", "card/new", 1)], 2)


@pytest.mark.parametrize(
    ("names", "into", "left_in"),
    [(["food", "sport"], "earth", {"earth": 2}), (["food"], "earth", {"earth": 2}), (["food"], "sport", {})],
)
def test_a_merge_is_undone_after_later_additions(trained, names, into, left_in):
    before = labels(trained)
    merge = trained.merge_categories(names, into)
    later = [Document("more soup", ("food",), "old name"), Document("a picnic", (into,), "new name")]
    trained.classify(later, save=True)
    trained.train(later, source="later")
    trained.add_to_inbox([Document("a barbecue", id="by hand")])
    trained.relabel({"by hand": into})
    merged = labels(trained)

    assert trained.undo(merge.revision).left_in == left_in
    assert labels(trained) == before | {"old name": ["food"], "new name": [into], "by hand": [into]}
    assert (trained.check(), trained.train(later, source="later").revised) == ([], False)
    trained.undo()
    assert (labels(trained), trained.check()) == (merged, [])


def test_a_merge_is_not_undone_beneath_a_later_change_to_its_documents_or_its_name(trained):
    trained.merge_categories(["food", "sport"], "earth")
    trained.relabel({"d0": "space"})
    with pytest.raises(InputError, match="the same documents"):
        trained.undo(2)
    trained.rename_category("earth", "world")
    with pytest.raises(InputError, match="the same categories"):
        trained.undo(2)

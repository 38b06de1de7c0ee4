"""Labels that are paths."""

from dataclasses import replace

import pytest
from support.helpers import contents, labels, run, synthetic

from ngstore import Document, NgstoreError, ReadOptions, Store

PATHS = {"sport": "earth/play/sport", "food": "earth/food", "space": "space"}
TORN = "we saw a big goal match and some soup bread"


@pytest.fixture
def tree(store):
    documents = [replace(x, labels=(PATHS[x.labels[0]],)) for x in synthetic(240, noise=0.3)]
    store.train(documents, options=ReadOptions(path_separator="/"))
    return store


@pytest.mark.slow
def test_an_unsure_answer_is_the_deepest_parent_that_is_sure_enough(tree, db):
    plain = tree.classify(TORN)
    both = sum(x.confidence for x in plain.scores if x.label.startswith("earth/"))
    assert plain.confidence < 0.8 < both
    [answer] = tree.classify([Document(TORN, id="t")], min_confidence=0.8, save=True, inbox=True)
    assert (answer.labels, answer.best_guess, answer.abstained) == (["earth"], plain.label, None)
    assert (answer.confidence, tree.inbox()) == (pytest.approx(both), [])
    assert tree.classify(TORN, min_confidence=1).abstained == "low confidence"
    tree.train([Document(TORN, ("earth/other",), "t")])
    assert tree.sql("select category, correct, guess_correct from prediction_outcomes") == [
        {"category": "earth", "correct": 1, "guess_correct": 0}
    ]
    tree.undo(yes=True)
    with Store(db, jobs=2) as shared:
        assert {x.label for x in shared.classify([TORN] * 25_000, min_confidence=0.8)} == {"earth"}
    run("category", "paths", "--off", "--db", db)
    assert tree.classify(TORN, min_confidence=0.8).label is None


def test_the_tree_and_renaming_a_parent(tree, db):
    drawn = [line.rsplit(maxsplit=1) for line in run("category", "list", "--db", db).out.splitlines()[2:]]
    assert drawn == [
        ["earth", "160"],
        ["├─ food", "80"],
        ["└─ play", "80"],
        ["   └─ sport", "80"],
        ["space", "80"],
    ]
    before = contents(tree)
    tree.rename_category("Earth", "home/land")
    assert [x.name for x in tree.categories()] == ["home/land/food", "home/land/play/sport", "space"]
    assert (tree.train([("soup", "earth/food")], dry_run=True).redirected, tree.check()) == (1, [])
    tree.undo()
    assert contents(tree) == before
    with pytest.raises(NgstoreError, match="already a category 'earth/food'"):
        tree.rename_category("earth/play/sport", "earth/food")


def test_each_level_has_its_figures(tree):
    found = tree.evaluate(folds=2, model="weighted")
    levels = tree.report().levels
    assert [(x.level, x.categories) for x in levels] == [(1, 2), (2, 3), (3, 3)]
    rows = tree.sql(
        "select r.label, l.category from run_documents r join document_labels l on l.document = r.document"
    )
    assert levels[0].accuracy == pytest.approx(sum(x["label"][:5] == x["category"][:5] for x in rows) / 240)
    assert levels[0].accuracy > levels[2].accuracy == found.accuracy


def test_a_column_for_each_level(store):
    rows = [
        {"id": 1, "text": "x", "area": "card", "issue": "lost"},
        {"id": 2, "text": "y", "area": "loan", "issue": ""},
    ]
    store.train(rows, options=ReadOptions(level_columns=("area", "issue")))
    assert (labels(store), store.path_separator()) == ({"1": ["card/lost"], "2": ["loan"]}, "/")
    assert store.train(rows).unchanged == 2
    for odd, message in [({"area": ""}, "only the last"), ({"issue": "a/b"}, "path_separator")]:
        with pytest.raises(NgstoreError, match=message):
            store.train([rows[0] | odd])

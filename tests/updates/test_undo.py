"""The journal: undoing revisions, and who gave each label."""

import getpass
from dataclasses import replace

import pytest
from support.helpers import contents, exported, labels, run, synthetic

from ngstore import Document
from ngstore.errors import InputError

INPUT = synthetic(24)
ALL_INBOX = [replace(document, labels=("Inbox",)) for document in INPUT]


@pytest.fixture
def trained(store):
    store.train(INPUT, source="export")
    store.relabel({"d0": "food"}, author="ann")
    return store


@pytest.mark.parametrize(
    "change",
    [
        lambda store: store.train(ALL_INBOX, source="bad export", yes=True),
        lambda store: store.train(synthetic(30), source="export"),
        lambda store: store.train(INPUT, source="export", override=True),
        lambda store: store.train([replace(INPUT[1], metadata={"new": 1})]),
        lambda store: store.relabel({"d0": "space", "d1": ["food", "music"], "d2": "space"}),
        lambda store: store.rename_category("food", "cooking"),
        lambda store: store.rename_category("food", "Food"),
        lambda store: store.merge_categories(["food", "sport"]),
        lambda store: store.merge_categories(["food", "sport"], "leisure"),
        lambda store: store.remove("d24", missing_ok=True),
    ],
)
@pytest.mark.slow
def test_undo_gives_back_the_store_and_undoing_that_redoes(trained, change):
    before = contents(trained), exported(trained)
    change(trained)
    after = contents(trained), exported(trained)
    assert after != before
    undone = trained.undo(yes=True)
    assert (undone.revision, undone.undoes, undone.lost_texts) == (4, 3, {})
    assert (contents(trained), exported(trained)) == before
    if not undone.removed and not trained.undo().lost_metadata:
        assert (contents(trained), exported(trained)) == after
        trained.undo()
    summary = trained.train(synthetic(27), source="export")
    assert (summary.added, summary.changed, summary.kept_relabels, summary.redirected) == (3, 0, 1, 0)
    assert trained.check() == []


def test_a_bad_import_names_what_it_drops(trained):
    summary = trained.train(ALL_INBOX, yes=True)
    assert (summary.new_categories, summary.dropped_corrections) == (["Inbox"], ["d0"])


def test_undo_says_which_input_had_the_texts_that_are_gone(trained, db):
    trained.train([replace(INPUT[1], text="edited"), *INPUT[2:]], source="export", sync=True)
    assert "2 texts from export cannot come back from the journal" in run("undo", "--db", db).out
    assert trained.train(INPUT, source="export").kept_relabels == 1
    assert labels(trained)["d0"] == ["food"]


def test_undoing_a_removal_lets_the_next_import_bring_the_document(trained):
    trained.remove("d1")
    assert trained.undo().lost_texts == {"export": 1}
    assert "d1" not in labels(trained)
    assert trained.train(INPUT, source="export").added == 1


def test_an_older_revision_is_undone_unless_a_later_one_is_in_the_way(trained):
    trained.relabel({"d1": "space"})
    trained.relabel({"d1": "sport"}, author="bob")
    trained.undo(2)
    assert (labels(trained)["d0"], labels(trained)["d1"]) == (["sport"], ["sport"])
    with pytest.raises(
        InputError, match=r"revision 4 \(relabel, by bob\) has since changed the same documents"
    ):
        trained.undo(3)
    trained.undo(4)
    trained.undo(3)
    assert labels(trained) == {document.id: list(document.labels) for document in INPUT}


def test_a_rename_is_not_undone_beneath_a_document_that_has_the_new_name(trained):
    trained.rename_category("space", "sky")
    trained.train([Document("a new comet", ("sky",), "late")])
    with pytest.raises(InputError, match=r"revision 4 .* the same categories"):
        trained.undo(3)


@pytest.mark.parametrize(
    ("revision", "code", "message"),
    [
        (2, "cannot_undo", "3 has undone it already"),
        (0, "unknown_revision", "1 to 3"),
        (4, "unknown_revision", "1 to 3"),
    ],
)
def test_a_refusal_says_why(trained, revision, code, message):
    trained.undo()
    with pytest.raises(InputError, match=message) as refusal:
        trained.undo(revision)
    assert refusal.value.code == code


def test_a_documents_history_says_who_gave_and_took_each_label(trained, db):
    trained.relabel({"d0": "food"}, author="bob")
    run("undo", "--author", "cy", "--db", db)
    run("undo", 2, "--author", "cy", "--db", db)
    listed = run("history", "--document", "d0", "--format", "json", "--db", db).json
    assert [(row["revision"], row["author"], row["category"], row["change"]) for row in listed] == [
        (1, getpass.getuser(), "sport", "added"),
        (2, "ann", "sport", "removed"),
        (2, "ann", "food", "added"),
        (3, "bob", "food", "confirmed"),
        (5, "cy", "food", "removed"),
        (5, "cy", "sport", "added"),
    ]
    assert trained.sql("select author, source, undoes from revisions where id in (1, 5) order by id") == [
        {"author": getpass.getuser(), "source": "export", "undoes": None},
        {"author": "cy", "source": None, "undoes": 2},
    ]


def test_erasure_takes_a_documents_history_and_undo_goes_on_without_it(trained):
    trained.remove("d0")
    assert [(row.category, row.change) for row in trained.document_history("d0")] == [(None, "removed")]
    with pytest.raises(InputError, match="no document has had the id"):
        trained.document_history("nobody")
    trained.undo()
    assert trained.undo(1, yes=True).removed == 23

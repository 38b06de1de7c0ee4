"""Tomorrow's export must not undo today's work."""

from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import create_engine
from support.helpers import contents, labels, run, synthetic

from ngstore import Document, Store
from ngstore.errors import InputError

INPUT = synthetic(9)


@pytest.fixture
def trained(store):
    store.train(INPUT, source="export")
    return store


def test_a_relabel_stays_until_the_input_changes_its_mind(trained):
    trained.relabel({"d0": "food"})
    edited = [Document("another text", ("sport",), "d0"), *INPUT[1:]]
    assert trained.train(edited).kept_relabels == 1
    assert labels(trained)["d0"] == ["food"]
    assert trained.train([Document("another text", ("space",), "d0")]).kept_relabels == 0
    assert labels(trained)["d0"] == ["space"]
    trained.train(edited)
    assert labels(trained)["d0"] == ["sport"]


def test_renamed_and_merged_categories_do_not_come_back(trained):
    trained.rename_category("SPORT", "games")
    trained.merge_categories(["games", "food"], "leisure")
    summary = trained.train(synthetic(12))
    assert (summary.added, summary.unchanged, summary.redirected, summary.kept_relabels) == (3, 9, 8, 0)
    assert [(c.name, c.documents) for c in trained.categories()] == [("leisure", 8), ("space", 4)]


def test_two_categories_can_swap_names(trained):
    for old, new in [("sport", "spare"), ("food", "sport"), ("spare", "food")]:
        trained.rename_category(old, new, inputs_mean="old")
    trained.train(synthetic(12))
    assert [labels(trained)[name] for name in ("d0", "d1", "d9", "d10")] == [["food"], ["sport"]] * 2


def test_a_rename_may_change_only_the_case(trained):
    trained.rename_category("sport", "Sport")
    trained.train(synthetic(30))
    assert [category.name for category in trained.categories()] == ["Sport", "food", "space"]


def test_a_removed_category_stays_out(trained):
    trained.relabel({"d1": "sport", "d2": ["sport", "space"]})
    removal = trained.remove_category("sport", yes=True)
    assert (removal.changed, removal.removed) == (1, 4)
    assert trained.train(INPUT).kept_out == 4
    assert sorted(labels(trained)) == ["d2", "d4", "d5", "d7", "d8"]


def test_override_lets_the_input_win(trained):
    before = contents(trained)
    trained.remove("d1")
    trained.relabel({"d2": "food"})
    trained.rename_category("sport", "games")
    assert trained.train(INPUT, source="export").kept_out == 1
    assert trained.train(INPUT, source="export", override=True).kept_out == 1
    trained.train(INPUT, source="export", restore_removed=True)
    assert contents(trained) == before
    assert trained.train(INPUT, source="export").unchanged == 9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda store: store.relabel({"d0": "food", "nobody": "food"}), "'nobody'"),
        (lambda store: store.relabel({"d0": " "}), "at least one label"),
        (lambda store: store.remove(["d0", "nobody"]), "'nobody'"),
        (lambda store: store.merge_categories(["food", "spaec"]), "did you mean 'space'"),
        (lambda store: store.rename_category("sport", "Food"), "merge_categories"),
        (lambda store: store.merge_categories(["food", "sprot"], "x"), "did you mean 'sport'"),
    ],
)
def test_a_mistake_changes_nothing(trained, change, message):
    before = contents(trained)
    with pytest.raises(InputError, match=message):
        change(trained)
    assert contents(trained) == before
    assert trained.train(INPUT, source="export").unchanged == 9


NAMES = st.sampled_from(["sport", "food", "space", "Sport", "misc"])
IDS = st.sampled_from([document.id for document in INPUT])
CORRECTIONS = st.one_of(
    st.tuples(st.just("relabel"), st.dictionaries(IDS, st.lists(NAMES, min_size=1, max_size=2), max_size=2)),
    st.tuples(st.just("remove"), IDS),
    st.tuples(st.just("remove_category"), NAMES),
    st.tuples(st.sampled_from(["rename_category", "merge_categories"]), NAMES, NAMES),
)


@pytest.mark.slow
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(CORRECTIONS, max_size=6))
def test_no_input_that_the_store_has_seen_changes_it(corrections):
    """Not the original, and not an export from any time since."""
    with Store(create_engine("sqlite://")) as store:
        store.train(INPUT, model="naive-bayes")
        exports = []
        for method, *arguments in corrections:
            exports.append(list(store.export()))
            with suppress(InputError):
                getattr(store, method)(*arguments, **{} if method == "remove" else {"yes": True})
        expected = labels(store)
        for rows in (INPUT, *exports, list(store.export()), INPUT):
            store.train(rows)
            assert labels(store) == expected


def test_a_correction_outlasts_a_day_on_which_its_row_is_missing(trained, new_db):
    trained.relabel({"d0": "food"})
    assert trained.train(INPUT[1:], source="export", sync=True).removed == 1
    trained.rename_category("food", "cooking")
    with Store(new_db()) as twin:
        twin.train(list(trained.export()))
        for store in (trained, twin):
            assert store.train(INPUT, source="export", sync=True).kept_relabels == 1
            assert labels(store)["d0"] == ["cooking"]


def test_only_a_sync_removes_a_document_whose_row_moves_to_a_removed_category(trained):
    trained.remove_category("sport", yes=True)
    moved = [replace(INPUT[1], labels=("sport",)), *INPUT[2:]]
    assert trained.train(moved, source="export").removed == 0
    assert trained.train(moved, source="export", sync=True).removed == 1


@pytest.mark.parametrize(("meaning", "becomes"), [("old", "games"), ("new", "sport")])
def test_a_name_that_inputs_still_use_is_settled_once_at_the_rename(trained, db, meaning, becomes):
    trained.rename_category("sport", "games")
    assert "--inputs-mean" in run("category", "rename", "food", "sport", "--db", db).err
    assert run("category", "rename", "food", "sport", "--inputs-mean", meaning, "--db", db).code == 0
    trained.train([Document("a new text", ("sport",), "new"), Document("soup", ("food",), "soup")])
    assert (labels(trained)["new"], labels(trained)["soup"]) == ([becomes], ["sport"])


def test_renaming_back_asks_nothing(trained):
    before = contents(trained)
    trained.rename_category("sport", "games")
    trained.rename_category("games", "sport")
    assert (trained.train(INPUT, source="export").unchanged, contents(trained)) == (9, before)

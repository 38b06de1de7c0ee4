"""The cache's packed counts must never be told from the rows, whatever has happened to the store."""

import random
from dataclasses import replace

import pytest
from support.helpers import TOPICS, connected, contents, every_table, scores, synthetic

from ngstore import Document, Store
from ngstore.ngrams.packed import PackedTable
from ngstore.storage import costs, packed_counts, patching
from ngstore.storage.tables import counts

PROBES = [document.text for document in synthetic(6, seed=3)] + ["a zebra and a quokka"]


@pytest.fixture(autouse=True)
def _pack_even_a_small_store(monkeypatch):
    monkeypatch.setattr(packed_counts, "FEWEST_ROWS", 0)
    monkeypatch.setattr(patching, "MOST_CHANGED", 1)


def packed(store):
    return len(store.sql("select 1 from _cache where fingerprint like 'counts %'"))


def loaded_scores(db):
    with Store(db) as store:
        store.load_model()
        return scores(store, None, PROBES)


def fresh_scores(store, tmp_path):
    (tmp_path / "fresh.db").unlink(missing_ok=True)
    with Store(tmp_path / "fresh.db") as fresh:
        fresh.train(
            [Document(row["text"], tuple(row["labels"]), row["id"]) for row in store.export()], yes=True
        )
        return scores(fresh, None, PROBES)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_additions_relabels_and_renames_are_patched_in_without_reading_the_rows(
    store, db, tmp_path, monkeypatch, seed
):
    chance, ids = random.Random(seed), [f"d{n}" for n in range(40)]
    store.train(synthetic(40))
    assert packed(store) == 3
    monkeypatch.setattr(counts.StoredCounts, "read_all", None)
    steps = [
        lambda: store.train([Document("a zebra grazes", ("animals",), "zebra")], yes=True),
        lambda: store.relabel({"zebra": "zoo"}, yes=True),  # the category goes, and another comes last
        lambda: store.train([Document("a quokka", ("aardvarks", "food"), "quokka")], yes=True),
        lambda: store.rename_category("food", "victuals"),
        lambda: store.merge_categories(["zoo", "sport"]),
        store.undo,
    ]
    for step in steps:
        store.relabel({chance.choice(ids): chance.choice([*TOPICS][::2])}, yes=True)
        step()
        assert loaded_scores(db) == fresh_scores(store, tmp_path)


def test_a_loaded_model_is_patched_without_reading_its_counts_again(store, tmp_path, monkeypatch):
    store.train(synthetic(40))
    store.add_to_inbox([Document("a quokka in a soup", id="waiting")])
    store.load_model()
    steps = [
        lambda: store.train([Document("a zebra grazes", ("aardvarks", "food"), "zebra")], yes=True),
        lambda: store.relabel({"waiting": "sport", "d0": "zoo", "zebra": "zoo"}, yes=True),
        lambda: store.merge_categories(["zoo", "food"]),
        store.undo,
    ]
    for number, step in enumerate(steps):
        step()
        expected = fresh_scores(store, tmp_path)
        with monkeypatch.context() as patch:
            patch.setattr(counts.StoredCounts, "read_all", None)
            patch.setattr(packed_counts, "read_lazily", None)
            if number % 2:
                store.load_model()
            assert scores(store, None, PROBES) == expected


@pytest.mark.parametrize("change", ["remove", "undo a label", "repair"])
def test_loaded_counts_are_dropped_when_they_cannot_be_patched(store, db, tmp_path, change):
    store.train(synthetic(40))
    store.add_to_inbox([Document("a zebra and a quokka", id="zebra")])
    store.relabel({"zebra": "food"})
    if change == "repair":
        with connected(db) as connection:
            connection.execute("update _counts set documents = 9 where ngram = 'zebra'")
            connection.execute("delete from _cache")
    store.load_model()
    {
        "remove": lambda: store.remove("zebra"),
        "undo a label": lambda: store.undo(yes=True),
        "repair": lambda: store.check(repair=True),
    }[change]()
    assert scores(store, None, PROBES) == fresh_scores(store, tmp_path)
    assert not any(slot.served.counts for slot in store._predictors._slots.values())


def test_many_lookups_are_answered_from_the_patched_counts(store, db, tmp_path, monkeypatch):
    store.train(synthetic(40))
    store.train([Document("a zebra grazes", ("aardvarks",), "zebra")], yes=True)
    store.relabel({"d0": "aardvarks", "zebra": "zoo"}, yes=True)
    store.merge_categories(["aardvarks", "zoo"])
    expected = fresh_scores(store, tmp_path)
    selected, select = [], patching.Patched.select
    monkeypatch.setattr(patching.Patched, "select", lambda *given: selected.append(1) or select(*given))
    monkeypatch.setattr(costs, "_FEW_LOOKUPS", 0)
    assert scores(store, None, PROBES) == expected and selected


def test_after_many_changes_the_rows_are_read_and_packed_again(store, db, tmp_path, monkeypatch):
    monkeypatch.setattr(patching, "MOST_CHANGED", 0.1)
    store.train(synthetic(40))
    store.train(synthetic(20, seed=1, prefix="more"))
    expected = loaded_scores(db)
    monkeypatch.setattr(counts.StoredCounts, "read_all", None)
    assert loaded_scores(db) == expected == fresh_scores(store, tmp_path)


def test_categories_that_arrive_out_of_order_are_put_in_order(store, db, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("ngstore.ngrams.texts.CHUNK_TEXTS", 1)
        store.train(synthetic(40))
    monkeypatch.setattr(counts.StoredCounts, "read_all", None)
    assert loaded_scores(db) == loaded_scores(db) == fresh_scores(store, tmp_path)


@pytest.mark.parametrize("erase", ["remove", "replace", "undo"])
def test_erasure_drops_them(store, db, erase):
    secret = Document("xylophonist", ("food",), "secret")
    store.train([*synthetic(40), secret])
    {
        "remove": lambda: store.remove("secret"),
        "replace": lambda: store.train([replace(secret, text="soup")]),
        "undo": lambda: store.undo(yes=True),
    }[erase]()
    assert packed(store) == 0 and "xylophonist" not in every_table(store)


def test_an_entry_that_disagrees_with_the_totals_is_passed_over(store, db, new_db, tmp_path):
    store.train(synthetic(40))
    with Store(other := new_db()) as elsewhere:
        elsewhere.train(synthetic(43, seed=9))
        rows = elsewhere.sql("select fingerprint, arrays from _cache")
    with connected(db) as connection:
        mark = "%s" if "://" in other else "?"
        for row in rows:
            update = f"update _cache set arrays = {mark} where fingerprint = {mark}"
            connection.execute(update, (row["arrays"], row["fingerprint"]))
    assert loaded_scores(db) == fresh_scores(store, tmp_path)


def test_a_large_change_gives_the_rows_that_small_ones_do(store, new_db, monkeypatch):
    odd = [Document('a "quoted" {NULL}, back\\slash\tand\x00 é', ("food",), "odd")]
    with Store(new_db()) as by_small:
        for target, fewest in ((by_small, 10**9), (store, 0)):
            monkeypatch.setattr(counts, "FEWEST_LARGE", fewest)
            monkeypatch.setattr(counts, "LARGE_SHARE", 0)
            target.train([*synthetic(20), *odd], model=["stacked", "profile:n=2"])
            target.train([*synthetic(20, seed=1, prefix="more"), replace(odd[0], id="again")])
            target.relabel({"d0": "space", "odd": "sport"})
            target.remove(["d1", "d2", "again"])
        assert contents(store) == contents(by_small) and not store.check()


def test_check_reads_the_rows_and_the_packed_copy_each_for_itself(store, db):
    store.train(synthetic(40))
    with connected(db) as connection:
        connection.execute("update _counts set count = count + 1 where ngram = 'moon'")
    assert ["'moon'" in found.problem for found in store.check()] == [True]
    store.load_model()  # from the copy, which is still right
    store.relabel({"d2": "food"})
    with connected(db) as connection:
        connection.execute("update _counts set documents = documents + 1")  # patched into the copy
        connection.execute("update _counts set count = count - 1 where ngram = 'moon'")
    assert any("packed copy" in found.problem for found in store.check(repair=True))
    assert not store.check()


def test_current_counts_answer_without_being_unpacked(store, db, tmp_path):
    store.train(synthetic(40))
    store.train([Document("a zebra grazes", ("animals",), "zebra")])  # The first load patches this in.
    expected = fresh_scores(store, tmp_path)
    store.load_model()
    store.prepare()
    with Store(db) as again:
        again.load_model()
        with again._predictors.ready(None) as predictor:
            assert {type(table) for table in predictor.data.tables.values()} == {PackedTable}
        assert scores(again, None, PROBES) == expected

"""Exports, copies and mirrors."""

import pytest
from support.helpers import contents, exported, labels, run, synthetic

from ngstore import Document, Store
from ngstore.errors import ConfirmationError

INPUT = synthetic(9)


@pytest.fixture
def trained(store):
    store.train(INPUT, source="export")
    return store


def correct(store):
    odd = Document('=1+1, "quoted"\n\0 \\ 😀', ("a, b", "-x"), "=007", {"when": "today"})
    store.train([odd], model="profile:n=2")
    store.remove("d1")
    store.relabel({"d2": "food"})
    store.rename_category("sport", "games")


def assert_corrections_hold(store):
    summary = store.train(INPUT, source="export")
    assert (summary.added, summary.changed) == (0, 0)
    assert (summary.kept_out, summary.kept_relabels, summary.redirected) == (1, 1, 3)


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv"])
def test_an_export_trains_to_an_equal_store(trained, db, new_db, tmp_path, suffix):
    correct(trained)
    path = tmp_path / f"export.{suffix}"
    assert run("export", path, "--db", db).code == 0
    with Store(new_db()) as twin:
        twin.train(path)
        assert (contents(twin), twin.models()) == (contents(trained), trained.models())
        assert exported(twin) == exported(trained)
        assert_corrections_hold(twin)
    assert trained.train(path).unchanged == 9


def test_labels_edited_in_an_export_are_taken(trained):
    trained.relabel({"d0": "food"})
    rows = [row | {"labels": ["music"]} for row in trained.export() if row["id"] in ("d0", "d1")]
    assert trained.train(rows).changed == 2
    assert trained.train(INPUT).kept_relabels == 2


def test_an_old_export_does_not_undo_later_corrections(trained):
    rows = list(trained.export())
    correct(trained)
    before = contents(trained)
    trained.train(rows)
    assert contents(trained) == before


def test_an_empty_store_still_exports_what_stays_out(trained, new_db):
    trained.remove(d.id for d in INPUT)
    with Store(new_db()) as twin:
        twin.train(list(trained.export()))
        assert twin.train(INPUT).kept_out == 9


def test_copy_carries_everything_there_and_back(tmp_path, new_schema):
    views = ["revisions", "label_changes", "predictions", "runs", "run_predictions", "run_metrics"]
    with Store(tmp_path / "a.db") as first, Store(tmp_path / "b.db") as last:
        first.train(INPUT, source="export")
        correct(first)
        first.evaluate(synthetic(6, seed=1))
        first.classify("rocket", save=True)
        first.copy(url := new_schema())
        with Store(url) as middle:
            middle.copy(tmp_path / "b.db")
            assert (contents(middle), middle.runs(), middle.check()) == (contents(first), first.runs(), [])
        assert (contents(last), contents(last, views)) == (contents(first), contents(first, views))
        assert_corrections_hold(last)


def test_copy_never_overwrites(trained, db, new_db):
    with Store(other := new_db()) as occupied:
        occupied.train([("text", "label")])
        for target in (other, db):
            result = run("db", "copy", target, "--db", db)
            assert (result.code, "never overwrites" in result.err) == (1, True)
        assert len(labels(occupied)) == 1


def test_a_mirror_follows_its_exports(trained, db, new_db, tmp_path):
    path = tmp_path / "export.jsonl"
    changes = [
        lambda: trained.relabel({"d0": "food"}),
        lambda: trained.relabel({"d0": "space"}),
        lambda: trained.rename_category("sport", "games"),
        lambda: trained.rename_category("games", "play"),
        lambda: trained.remove("d4"),
    ]
    with Store(new_db()) as mirror:
        for change in changes:
            change()
            run("export", path, "--db", db)
            mirror.train(path, sync=True)
            assert contents(mirror) == contents(trained)


def test_another_stores_export_does_not_bring_its_rules(trained, new_db):
    trained.remove_category("sport", yes=True)
    with Store(new_db()) as other:
        other.train([("a late goal", "sport")])
        other.train(list(trained.export()))
        assert other.train([("an early goal", "sport")]).added == 1


def edited(rows, name, label):
    return [row | {"labels": [label]} if row["id"] == name else row for row in rows]


@pytest.mark.parametrize("sync", [False, True])
@pytest.mark.parametrize(
    "free", [lambda s: s.rename_category("sport", "games"), lambda s: s.remove_category("sport", yes=True)]
)
def test_a_name_in_an_export_means_what_it_did_at_the_time(trained, free, sync):
    free(trained)
    trained.rename_category("food", "sport", inputs_mean="old")
    rows = list(trained.export())
    assert trained.train(edited(rows, "d2", "sport"), sync=sync).changed == 1
    assert labels(trained)["d2"] == ["sport"]
    trained.rename_category("sport", "cooking")
    trained.train(edited(rows, "d5", "sport"), sync=sync)
    assert labels(trained)["d2"] == labels(trained)["d5"] == ["cooking"]


def test_a_mirror_follows_a_relabelled_documents_rename_and_a_sources_last_removal(trained, new_db):
    trained.train([Document("a lone goal", ("sport",), "lone")], source="other")
    trained.relabel({"d0": "food"})
    with Store(new_db()) as mirror:
        mirror.train(list(trained.export()))
        trained.rename_category("food", "cooking")
        trained.remove("lone")
        mirror.train(list(trained.export()), sync=True)
        assert contents(mirror) == contents(trained)


def test_an_export_keeps_its_rules_without_its_first_row_and_says_if_it_has_lost_them(trained, new_db):
    correct(trained)
    rows = list(trained.export())
    with Store(new_db()) as twin:
        with pytest.raises(ConfirmationError, match="lost its first and last rows"):
            twin.train(rows[1:-1])
        twin.train(rows[1:])
        assert_corrections_hold(twin)

"""Splits by a condition, grouped and repeated folds, and figures by a metadata key."""

import random

import pytest
from support.helpers import run, synthetic, with_metadata

from ngstore import Document, NgstoreError, Store

DOCUMENTS = with_metadata(
    synthetic(120, noise=0.6),
    day=lambda n: f"2026-{1 + n // 40:02}",
    side=lambda n: "lr"[n % 2] if n % 7 else None,
)
LATE = "metadata ->> 'day' >= '2026-03'"
FIGURES = ("documents", "accuracy", "micro_f1", "macro_f1", "calibration_error", "data", "unknown_labels")


def figures(found):
    return [getattr(found, name) for name in FIGURES]


@pytest.mark.slow
@pytest.mark.parametrize("model", ["stacked", "linear", "profile:n=4"])
def test_a_split_gives_the_figures_of_two_stores(store, new_db, model):
    late = [*DOCUMENTS[80:], Document("a violin", ("music",), "new", {"day": "2026-03"})]
    store.train([*DOCUMENTS[:80], *late])
    with Store(new_db()) as early:
        early.train(DOCUMENTS[:80])
        expected = early.evaluate(late, model=model)
        assert figures(store.evaluate(test_where=LATE, model=model)) == figures(expected)
        assert figures(store.evaluate(late, where=f"not {LATE}", model=model))[:4] == figures(expected)[:4]
        assert figures(store.evaluate(where=f"not {LATE}", model=model)) == figures(
            early.evaluate(model=model)
        )
    assert store.runs()[0].test_selection == LATE


def test_grouped_folds_see_through_labels_that_only_follow_the_group(store):
    generator = random.Random(0)
    names = generator.sample(["a", "b"] * 30, 60)
    store.train(
        Document(
            " ".join(f"g{group}w{generator.randrange(4)}" for _ in range(5)) + f" the {n}",
            (names[group],),
            f"{group}-{n}",
            {"thread": group},
        )
        for group in range(60)
        for n in range(4)
    )
    plain, grouped = (
        store.evaluate(model="weighted:chars=0"),
        store.evaluate(model="weighted:chars=0", group_by="thread", repeats=3),
    )
    assert plain.accuracy > 0.95
    assert grouped.accuracy == pytest.approx(0.5, abs=0.15)
    rows = store.sql("select document, fold from run_documents where run = ?", [grouped.id])
    assert len({(row["document"].split("-")[0], row["fold"]) for row in rows}) == 60 * 3


def test_repeats_are_the_next_seeds_and_do_not_narrow_the_interval(store):
    store.train(DOCUMENTS)
    singles, repeated = (
        [store.evaluate(folds=3, seed=n, model="weighted") for n in (4, 5)],
        store.evaluate(folds=3, seed=4, repeats=2, model="weighted"),
    )
    assert repeated.accuracy == pytest.approx((singles[0].accuracy + singles[1].accuracy) / 2)
    assert (repeated.documents, repeated.data) == (120, singles[0].data)
    once, twice = (store.report(x.id).headlines[0] for x in (singles[0], repeated))
    assert twice.high - twice.low == pytest.approx(once.high - once.low, rel=0.1)
    with pytest.raises(NgstoreError, match="differ in their `repeats`"):
        store.compare(singles[0].id, repeated.id)


def test_a_slice_has_the_figures_of_its_own_documents(store, db, tmp_path):
    store.train(synthetic(60, seed=3, prefix="s"))
    whole = store.evaluate(DOCUMENTS, by=["side", "day"])
    found = store.report(whole.id).slices
    assert [(x.key, x.value) for x in found][:4] == [
        ("side", "l"),
        ("side", "r"),
        ("side", None),
        ("day", "2026-01"),
    ]
    for part in found:
        alone = store.evaluate([x for x in DOCUMENTS if x.metadata[part.key] == part.value])
        assert (part.documents, part.accuracy, part.macro_f1) == (
            alone.documents,
            alone.accuracy,
            alone.macro_f1,
        )
    assert "By side" in run("report", whole.id, "--db", db).out
    run("report", whole.id, "--db", db, "--html", tmp_path / "r.html")
    assert "By day" in (tmp_path / "r.html").read_text()


def test_a_sweep_takes_them_all_and_resumes_only_its_own_kind(store, db):
    store.train(DOCUMENTS)
    grid = "weighted|naive-bayes"
    for flags in (
        "--test-where|" + LATE,
        "--group-by|day|--folds|3",
        "--folds|3|--repeats|2",
        "--folds|3|--by|side",
        "--folds|3",
    ):
        done = run("sweep", grid, *flags.split("|"), "--db", db)
        assert (done.code, "Resuming" in done.err) == (0, False), done.err
    assert len(store.sql("select * from run_slices")) == 2 * 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"group_by": "thread"}, "no document has a value for 'thread'.*'day', 'side'"),
        ({"by": "thread"}, "no document has a value for 'thread'"),
        ({"group_by": "day"}, "number of groups"),
        ({"test_where": "true"}, "no document to train on"),
        ({"test_where": "false"}, "selects no document"),
        ({"test_where": LATE, "repeats": 2}, "not both"),
    ],
)
def test_mistakes(store, arguments, message):
    store.train(DOCUMENTS)
    with pytest.raises(NgstoreError, match=message):
        store.evaluate(**arguments)


def test_a_column_that_is_always_blank_is_not_called_missing(tmp_path):
    with Store(tmp_path / "blank.db") as store:
        store.train([Document(x.text, x.labels, metadata={"thread": ""}) for x in DOCUMENTS])
        with pytest.raises(
            NgstoreError, match="'Thread', which `group_by` names, is blank in every document"
        ):
            store.evaluate(group_by="Thread")

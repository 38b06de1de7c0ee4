"""`train --test` and `compare --fail-if-worse`."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from support.helpers import every_table, run, synthetic, write_jsonl

from ngstore import Document, ReadOptions, Store
from ngstore.errors import ConfirmationError, GateError, InputError
from ngstore.evaluation.regression import Pair, Regression

STORED, TEST, GOOD = synthetic(90, noise=0.1), synthetic(60, 1, 0.1, "t"), synthetic(12, 2, 0.1, "g")
A, B, C = (document.labels[0] for document in STORED[:3])


def relabelled(documents, names):
    return [replace(x, labels=(names.get(x.labels[0], x.labels[0]),)) for x in documents]


SWAPPED = relabelled(STORED, {A: B, B: A})


@pytest.fixture(autouse=True)
def _in_a_temporary_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def trained(store):
    store.train(STORED, model="weighted", source="desk")
    return store


@pytest.fixture
def small(tmp_path):
    with Store(tmp_path / "small.db") as store:
        store.train(STORED, model="weighted")
        yield store


def test_a_good_import_passes_with_the_figures_of_two_evaluations(trained):
    before = trained.evaluate(TEST)
    summary = trained.train(GOOD, test=iter(TEST))
    assert trained.sql("select * from _cache")
    after = trained.evaluate(TEST)
    assert (summary.added, summary.revision, summary.gate.passed, summary.gate.documents) == (12, 2, True, 60)
    for figure in summary.gate.figures:
        expected = getattr(before, figure.metric), getattr(after, figure.metric)
        assert (figure.before, figure.after) == pytest.approx(expected)
    assert not trained.check()


def test_a_refused_import_and_its_dry_run_leave_no_trace_even_with_yes(trained):
    texts = [x.text for x in TEST]
    answers = [trained.classify(texts) for _ in range(2)][-1]
    tables, bad = every_table(trained), {"source": "desk", "sync": True, "test": TEST}
    preview = trained.train(SWAPPED[3:], dry_run=True, **bad)
    with pytest.raises(GateError, match=r"accuracy would fall.*would erase are still stored") as refusal:
        trained.train(SWAPPED[3:], yes=True, **bad)
    assert refusal.value.verdict == preview.gate
    assert (preview.gate.passed, sorted(preview.gate.collapsed)) == (False, sorted([A, B]))
    assert replace(preview, gate=None) == trained.train(SWAPPED[3:], dry_run=True, source="desk", sync=True)
    assert every_table(trained) == tables
    assert trained.classify(texts) == answers

    # The next revision has the number that the refused one had.
    trained.train(GOOD)
    with Store(Path("fresh.db")) as fresh:
        fresh.train([*STORED, *GOOD], model="weighted")
        assert [x.scores for x in trained.classify(texts)] == [x.scores for x in fresh.classify(texts)]


def test_the_guard_still_asks_and_a_collapse_ignores_max_drop(small):
    with pytest.raises(ConfirmationError):
        small.train(relabelled(STORED, {A: B}), test=TEST)
    with pytest.raises(GateError, match=f"refused: F1 would collapse in '{A}'"):
        small.train(relabelled(STORED, {A: B}), test=iter(TEST), max_drop=0.99, yes=lambda _: True)
    with pytest.raises(GateError, match=r"to 0\.0000"):  # One category is left, so nothing can be answered.
        small.train(relabelled(STORED, {A: C, B: C}), test=TEST, yes=True)


def test_texts_that_are_no_fair_test_are_left_out(small):
    new = [Document(f"zebra giraffe lion {number}", ("zoo",)) for number in range(10)]
    gate = small.train([*TEST[:4], *new[:5]], test=[*TEST, *STORED[:3], *new[5:]]).gate
    assert (gate.passed, gate.documents, gate.taught, gate.stored, gate.unknown) == (True, 56, 4, 3, 5)
    with pytest.raises(InputError, match="the import would teach 12,"):
        small.train(GOOD, test=GOOD)
    assert small.status().revision == 2


def test_renames(small):
    renamed = relabelled(STORED, {A: "other"})
    with pytest.raises(GateError, match=f"collapse in '{A}'"):
        small.train(renamed, test=TEST, yes=True)
    followed = small.train(renamed, test=relabelled(TEST, {A: "other"}), yes=True).gate
    assert (followed.documents, followed.fell) == (60, [])
    small.rename_category(B, "second")
    assert small.train(GOOD[1::3], test=relabelled(TEST, {A: "other"})).gate.documents == 60


def test_the_policy_applies_on_both_sides(small):
    small.retire_category(A)
    accuracy = small.evaluate(TEST).accuracy
    gate = small.train(GOOD, test=TEST).gate
    assert gate.passed and gate.figures[0].before == accuracy < 0.7 and gate.figures[0].after < 0.7


def test_a_new_store_passes_and_reads_the_test_set_by_the_same_columns(store):
    rows, test = ([{"q": x.text, "team": x.labels[0], "x": "y"} for x in part] for part in (STORED, TEST))
    given = {"test": test, "model": "weighted", "options": ReadOptions(("q",), "team")}
    preview = store.train(rows, dry_run=True, **given).gate
    summary = store.train(rows, **given)
    assert summary.revision == 1 and summary.gate == preview
    assert preview.passed and not preview.has_baseline and preview.figures[0].after > 0.9


@pytest.mark.parametrize(
    "arguments",
    [{"max_drop": 0.1}, {"test": []}, *({"test": TEST, "max_drop": x} for x in (-0.1, 1, float("nan")))],
)
def test_bad_arguments(arguments):
    with pytest.raises(InputError):
        Store("new.db").train(STORED, **arguments)
    assert not Path("new.db").exists()


def broken(count, of):
    """Return the pairs of two categories of `of` texts each, in which `count` right answers turn wrong."""
    return Regression(
        [Pair({"a"}, {"a"}, {"b" if n < count else "a"}) for n in range(of)]
        + [Pair({"b"}, {"b"}, {"b"})] * of
    )


def test_the_limits_allow_for_noise():
    assert broken(3, 50).figures(None)[0].max_drop == pytest.approx(1.5 * 3**0.5 / 100)
    assert broken(3, 5000).figures(None)[0].max_drop == 0.01
    assert [broken(2, 50).figures(x)[0].fell_too_far for x in (None, 0.02, 0.019)] == [False, False, True]
    assert [broken(*x).collapsed() for x in ((4, 4), (5, 6), (45, 100), (55, 100))] == [[], ["a"], [], ["a"]]


def test_the_command_line():
    parts = {"stored": STORED, "test": TEST, "good": GOOD, "bad": SWAPPED}
    stored, test, good, bad = (write_jsonl(f"{name}.jsonl", part) for name, part in parts.items())
    assert (
        "no model to compare"
        in run("train", stored, "-m", "weighted", "--test", test, "--format", "table").out
    )
    assert run("train", good, "--test", test, "--format", "json").json["gate"]["passed"]
    for flag in ("--yes", "--dry-run"):
        refused = run("train", bad, "--test", test, flag, "--format", "json")
        assert (refused.code, sorted(json.loads(refused.out)["gate"]["collapsed"])) == (1, sorted([A, B]))
    Path("odd.csv").write_text("a,b\n1,2\n")
    assert "The file of --test needs" in run("train", good, "--test", "odd.csv").err
    assert "is an input" in run("train", good, "--test", test, "--output", test).err

    run("evaluate", test)
    run("train", bad, "--yes")
    run("evaluate", test)
    for runs, code, verdict in (("12", 1, "worse"), ("21", 0, "better"), ("11", 0, "within noise")):
        found = run("compare", *runs, "--fail-if-worse", "--format", "json")
        assert (found.code, json.loads(found.out)["verdict"]) == (code, verdict)
    assert run("compare", 1, 2).code == 0

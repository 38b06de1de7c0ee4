"""Replays, and the feature and time columns in every kind of evaluation."""

import random
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from support.helpers import run, synthetic, with_metadata

from ngstore import Document, NgstoreError, ReadOptions, Store
from ngstore.evaluation import intervals, significance
from ngstore.evaluation.replay import Replay
from ngstore.evaluation.trials import Trial, TrialRunner
from ngstore.models import training
from ngstore.models.model_data import ModelData
from ngstore.models.parsing import parse
from ngstore.models.training import InMemory
from ngstore.prediction.predictor import Predictor
from ngstore.report import files
from ngstore.storage.tables.runs import Outcome, Verdict

COLUMNS = ReadOptions(feature_columns=("author",), time_column="day")


@pytest.fixture
def local(tmp_path):
    with Store(tmp_path / "local.db") as store:
        yield store


def day(number):
    return str(date(2024, 1, 1) + timedelta(number))


def stream(count, noise=0.6):
    """Generate a document a day, whose author usually gives its label away. The ids are in no order."""
    generator, documents = random.Random(0), synthetic(count, noise=noise)
    generator.shuffle(documents)
    authors = [x.labels[0][::-1] if generator.random() < 0.8 else "anyone" for x in documents]
    return with_metadata(documents, day=day, author=authors.__getitem__)


def answers(store, found):
    query = f"select step, document, label, confidence from run_documents where run = {found.id}"
    return sorted(tuple(row.values()) for row in store.sql(query))


def answers_in_real_use(store, documents, size):
    """Classify each batch with a real store and then train on it. Return what `answers` would."""
    found = []
    for start in range(0, len(documents), size):
        batch = documents[start : start + size]
        for document, answer in zip(batch, store.classify(batch), strict=True):
            found.append((start // size + 1, document.id, answer.label, answer.confidence))
        store.train(batch, yes=True)
    return [pytest.approx(row, abs=1e-6) for row in sorted(found)]


@pytest.mark.slow
@pytest.mark.parametrize("model", ["stacked", "weighted", "linear"])
def test_a_replay_gives_the_answers_of_a_store_that_classifies_and_then_trains(store, model):
    documents = stream(450)
    for number in (385, 420):  # These start a category that sorts before the others.
        documents[number] = replace(
            documents[number], text=f"a violin and a cello {number}", labels=("arts",)
        )
    documents[400] = replace(documents[400], text=documents[5].text)
    documents[390] = replace(documents[390], id=documents[7].id)
    first, later = documents[:380], documents[380:]
    store.train(first, model=model, options=COLUMNS)
    found = store.evaluate(random.Random(0).sample(later, len(later)), replay=30)
    assert (found.replay, found.replayed, found.folds, found.documents) == (30, "input", None, 70)
    assert (found.unknown_labels, found.seen_in_training, found.accuracy_sd) == (["arts"], 0, None)
    assert answers(store, found) == answers_in_real_use(store, later, 30)
    assert found.mean_confidence == pytest.approx(np.mean([row[3] or 0 for row in answers(store, found)]))


def test_a_replay_without_times_follows_the_input_and_changes_only_the_runs(local):
    documents = stream(90)
    local.train(documents[:60], model="weighted")
    tables = "documents", "categories", "revisions"
    before = [local.sql(f"select * from {table}") for table in tables]
    found = local.evaluate(documents[:59:-1], replay=10)
    assert [local.sql(f"select * from {table}") for table in tables] == before
    assert answers(local, found) == answers_in_real_use(local, documents[:59:-1], 10)


def test_rows_without_ids_are_learnt_once_for_each_text(local):
    local.train(synthetic(60), model="weighted")
    rows = [Document("the usual", (label,)) for label in ("x", "y", "y", "y", "y", "y")]
    found = local.evaluate(rows, replay=3)
    after = local.sql(f"select label, confidence from run_documents where run = {found.id} and step = 2")
    local.train(rows[:3], yes=True)
    answer = local.classify("the usual")
    assert after == 3 * [{"label": "y", "confidence": pytest.approx(answer.confidence)}]


def test_a_row_that_replaces_the_last_of_a_category_removes_it(local):
    local.train([*synthetic(60), Document("a violin", ("arts",), "only")], model="weighted")
    later = [Document("a violin", ("music",), "only"), Document("the violin", ("music",), "next")]
    found = local.evaluate(later, replay=1)
    assert (found.seen_in_training, found.accuracy) == (1, 0.5)
    assert answers(local, found) == answers_in_real_use(local, later, 1)


def test_a_store_with_a_time_column_replays_its_later_half_by_default(store, local):
    documents = stream(100)
    store.train(documents[::-1], model="weighted", options=COLUMNS)
    local.train(documents[:50], model="weighted", options=COLUMNS)
    found = store.evaluate(by="author")
    assert (found.replay, found.replayed, found.folds, found.documents) == (3, "store", None, 50)
    assert answers(store, found) == [
        pytest.approx(x) for x in answers(local, local.evaluate(documents[50:], replay=3))
    ]

    report, right = store.report(), store.sql("select step, correct, confidence from run_documents")
    spans = [(x.first_step, x.last_step, x.first_day, x.last_day, x.documents) for x in report.periods]
    assert spans == [(1, 8, day(50), day(73), 24), (9, 17, day(74), day(99), 26)]
    early, period = [row for row in right if row["step"] <= 8], report.periods[0]
    assert period.accuracy == pytest.approx(np.mean([row["correct"] for row in early]))
    assert period.mean_confidence == pytest.approx(np.mean([row["confidence"] for row in early]))
    assert period.overconfidence == pytest.approx(period.mean_confidence - period.accuracy)
    assert store.sql("select * from run_periods order by 2") == [
        {"run": 1, **vars(x)} for x in report.periods
    ]
    assert sum(part.documents for part in report.slices) == 50
    store.delete_runs([1])
    assert store.sql("select * from run_periods") == []


def test_any_other_way_to_test_replaces_the_default(local):
    documents = stream(60)
    local.train(documents, model="weighted", options=COLUMNS)
    late = f"metadata ->> 'day' >= '{day(50)}'"
    for settings in ({"folds": 3}, {"repeats": 2}, {"group_by": "day"}, {"test_where": late}):
        assert local.evaluate(**settings).replay is None
    assert local.evaluate(documents[:5]).replay is None
    chosen = local.evaluate(test_where=late, replay=4)
    assert [x[1] for x in answers(local, chosen) if x[0] == 3] == sorted(x.id for x in documents[58:])
    assert local.evaluate(where=f"not {late}", fraction=0.5, replay=10).documents == 25


def test_documents_without_a_time_are_never_answered_and_too_many_mean_folds(local):
    local.train(stream(120), model="weighted", options=COLUMNS)
    local.train(synthetic(150, seed=1, prefix="undated"))
    found = local.evaluate(replay=60)
    assert {row[1] for row in answers(local, found)} == {x.id for x in stream(120)}
    assert local.evaluate(where=f"id like 'u%' or metadata ->> 'day' < '{day(9)}'").folds == 5


def test_a_store_without_times_is_replayed_in_the_order_of_arrival(local, tmp_path):
    documents = stream(40)
    for part in (documents[:25], documents[25:]):
        local.train(part, model="weighted")
    shown = run("evaluate", "--db", tmp_path / "local.db", "--replay", 5, "--format", "table").out
    assert "in 4 steps, in the order in which they were added" in shown
    assert [row[1] for row in answers(local, local.runs()[0]) if row[0] == 1] == sorted(
        x.id for x in documents[20:25]
    )


def test_a_replay_starts_once_there_are_two_categories(local):
    local.train([Document(f"text {n}", ("ab"[n > 6],)) for n in range(8)], model="weighted")
    with pytest.raises(NgstoreError, match="nothing to replay"):
        local.evaluate(replay=1)
    local.train([Document("text 7 again", ("b",))])
    assert local.evaluate(replay=1).documents == 1


@pytest.mark.parametrize(
    ("settings", "parameter"),
    [
        ({"replay": 5, "folds": 3}, "folds"),
        ({"replay": 5, "repeats": 2}, "repeats"),
        ({"replay": 5, "group_by": "author"}, "group_by"),
        ({"replay": 0}, "replay"),
        ({"replay": 2**40}, "replay"),
        ({"replay": 5, "documents": synthetic(3), "predictions": synthetic(3)}, "replay"),
    ],
)
def test_conflicting_settings_are_refused(local, settings, parameter):
    local.train(synthetic(9))
    with pytest.raises(NgstoreError, match="replay") as raised:
        local.evaluate(**settings)
    assert (raised.value.parameter, local.runs()) == (parameter, [])


def test_a_replay_counts_each_document_once(local, monkeypatch):
    local.train(synthetic(20), model="weighted")
    counted, count = [], training.count_by_category

    def recording(examples, *arguments):
        counted.extend(example.id for example in examples)
        return count(examples, *arguments)

    monkeypatch.setattr(training, "count_by_category", recording)
    local.evaluate(replay=1)
    assert len(counted) == len(set(counted)) == 19


@pytest.mark.slow
def test_a_sweep_replays_as_evaluate_does_with_any_number_of_workers(local, tmp_path):
    local.train(stream(80), model="weighted", options=COLUMNS)
    with Store(tmp_path / "local.db", jobs=2) as parallel:
        experiment = parallel.sweep("profile:n=3..4", replay=7)
    assert not experiment.optimistic
    for swept in experiment.runs:
        alone = local.evaluate(model=swept.model, replay=7)
        assert [row[:3] for row in answers(local, swept)] == [row[:3] for row in answers(local, alone)]
        assert local.compare(swept.id, alone.id).flips == []
    assert local.sweep("profile:n=3..4", replay=7).id == experiment.id
    assert local.sweep("profile:n=3..4", replay=8).id != experiment.id


def test_a_worker_may_be_given_the_steps_in_any_order():
    documents = synthetic(70)

    def outcomes(steps):
        runner = TrialRunner(InMemory.of(documents[:40]), Replay.of(documents[40:], 10), 0, confidence=True)
        return {step: runner.score((step, Trial(parse("weighted")))).outcomes for step in steps}

    assert outcomes([2, 0, 1]) == outcomes([0, 1, 2])


@pytest.mark.slow
def test_the_summary_and_the_report_show_the_figures_over_time(local, tmp_path):
    documents, db = stream(120), ["--db", tmp_path / "local.db", "--format", "table"]
    local.train(documents[:60], model="weighted", options=COLUMNS)
    rows = [f"{x.text},{x.labels[0]},{x.metadata['day']}\n" for x in documents[60:]]
    (path := tmp_path / "later.csv").write_text("text,label,day\n" + "".join(rows))
    summary = run("evaluate", path, "--replay", 20, *db).out
    report = local.report()
    assert "on later.csv, replayed 20 at a time, 60 documents" in summary
    assert f"mean confidence {report.run.mean_confidence:.4f}" in summary
    page = files.write_html(report, tmp_path / "report.html").read_text(encoding="utf-8")
    for shown in (summary, run("report", *db).out, page):
        assert f"in 3 steps, in order of time, from {day(60)} to {day(119)}" in shown
        assert all(f"{x.mean_confidence:.4f}" in shown and x.first_day in shown for x in report.periods)
    assert "over-time.svg" in [path.name for path in files.write_figures(report, tmp_path)]
    plain = run("evaluate", path, *db)
    assert "replayed" not in plain.out and "--replay" in plain.err


@pytest.mark.slow
def test_every_evaluation_gives_a_classifier_the_feature_values_and_times(local, monkeypatch):
    documents, fit, decide = stream(60), Predictor.fit, Predictor.decide
    local.train(documents[:50], model="weighted", options=COLUMNS)
    trained, tested = [], []

    def fitting(model, data, *arguments, **settings):
        if not isinstance(data, ModelData):
            trained.extend(data.examples())
        return fit(model, data, *arguments, **settings)

    def deciding(predictor, texts, *arguments):
        tested.extend(texts.features)
        return decide(predictor, texts, *arguments)

    monkeypatch.setattr(Predictor, "fit", fitting)
    monkeypatch.setattr(Predictor, "decide", deciding)
    local.evaluate(documents[50:])
    local.evaluate(documents[50:], fraction=0.5)
    local.evaluate(folds=2)
    local.evaluate(test_where=f"metadata ->> 'day' >= '{day(40)}'")
    local.evaluate(replay=15)
    assert len(tested) == 10 + 10 + 50 + 10 + 25
    local.sweep("weighted", documents[50:])
    local.tune(seconds=0.001)
    assert [n for n, features in enumerate(tested) if "author" not in features] == []
    assert trained and all("author" in x.features and x.time for x in trained)


def replayed(right):
    return [
        Outcome(0, f"{n}", 1, "", "a", None, is_right, [Verdict("a", True, is_right, None, None)], turn=n)
        for n, is_right in enumerate(right.tolist())
    ]


@pytest.mark.slow
@pytest.mark.parametrize("burst", [1, 8])
def test_intervals_allow_for_errors_that_come_in_bursts(burst):
    generator, covered, widths = np.random.default_rng(0), [], []
    for _ in range(200):
        first, second = (replayed((generator.random(1000 // burst) < 0.7).repeat(burst)) for _ in range(2))
        a, b = (intervals.estimates(outcomes)["accuracy"] for outcomes in (first, second))
        (low, high), (least, most) = a.interval(), b.interval_of_gain(a)
        covered.append([low <= 0.7 <= high, least <= 0 <= most])
        widths.append(high - low)
    assert np.mean(covered, axis=0).min() >= 0.9
    assert np.mean(widths) == pytest.approx(2 * 1.96 * (0.21 * burst / 1000) ** 0.5, rel=0.15)


def test_one_burst_of_fixed_answers_is_not_significant():
    right = np.arange(400) % 2 == 0
    burst, spread = right | (np.arange(400) < 20), right | (np.arange(400) % 40 == 1)
    assert significance.p_values(replayed(right), replayed(burst))["accuracy"] > 0.05
    assert significance.p_values(replayed(right), replayed(spread))["accuracy"] < 0.01


def test_copies_in_a_replay_are_not_discounted_twice():
    right = np.arange(400) % 2 == 0
    runs = replayed(right), replayed(right | (np.arange(400) % 40 == 1))
    copies = [[outcome._replace(document="the same") for outcome in outcomes] for outcomes in runs]
    assert significance.p_values(*copies) == significance.p_values(*runs)

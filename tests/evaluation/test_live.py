"""Saved predictions against the labels that came later."""

from collections import Counter
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from support.helpers import run, synthetic

from ngstore import Document, NgstoreError, Week
from ngstore.evaluation.live import movements

SURE, TORN = "we saw a new rocket and the moon orbit launch", "we saw a big rocket moon and some soup bread"


def test_the_latest_answer_has_the_guess_and_the_reason(store):
    store.train(synthetic(90, noise=0))
    store.classify([Document(TORN, id="a"), Document("无法登录", id="b")], save=True, model="weighted")
    [answer] = store.classify([Document(TORN, id="a")], save=True, min_confidence=0.99, top=0)
    rows = store.sql(
        "select document, model, category, best_guess, abstained from latest_predictions order by 1"
    )
    assert [tuple(row.values()) for row in rows] == [
        ("a", "stacked", None, answer.best_guess, "low confidence"),
        ("b", "weighted", None, None, "unknown script"),
    ]
    assert answer.best_guess in ("space", "food")


def test_only_an_answer_from_before_the_label_counts_and_it_follows_renames(store):
    def outcomes():
        return [
            tuple(row.values())
            for row in store.sql(
                "select document, revision, label, correct from prediction_outcomes order by 1, 2"
            )
        ]

    store.train(synthetic(90, noise=0))
    new = [
        Document(SURE, ("space", "food"), "a"),
        Document(SURE, ("sport",), "b"),
        Document("无法登录", ("food",), "c"),
    ]
    store.classify([*new, *synthetic(3)], save=True)
    assert outcomes() == []
    store.train(new)
    store.classify(new, save=True)
    assert outcomes() == [("a", 1, "space", 1), ("b", 1, "sport", 0), ("c", 1, "food", None)]
    store.undo()
    store.train(new)
    store.rename_category("space", "sky")
    store.relabel({"b": "sky"})
    assert outcomes() == [("a", 1, "sky", 1), ("b", 1, "sky", 1), ("c", 1, "food", None)]
    [week] = store.live_report().weeks
    assert (week.texts, week.answered, week.accuracy, week.guesses) == (3, 2, 1, {"sky": 2})


def quarter(seed, texts=300, categories=12, new_topic=None, fall=None):
    """Thirteen weeks, in which 70% of the texts get a label later."""
    generator, weeks = np.random.default_rng(seed), []
    for week in range(13):
        shares = np.append(1 / np.arange(2, categories + 2), 0)
        shares /= shares.sum()
        if new_topic and week >= new_topic:
            shares = np.append(shares[:-1] * 0.95, 0.05)
        truth = generator.choice(categories + 1, texts, p=shares)
        right = generator.random(texts) < (0.76 if fall and week >= fall else 0.9)
        guess = np.where(right, truth, generator.integers(categories, size=texts))
        answered, labelled = generator.random(texts) < 0.85, generator.random(texts) < 0.7
        judged = answered & labelled
        counts = (Counter(map(str, x)) for x in (guess, truth[labelled]))
        weeks.append(
            Week(f"{week:02}", texts, answered.sum(), judged.sum(), (guess == truth)[judged].sum(), *counts)
        )
    return weeks


def test_quiet_quarters_are_quiet():
    assert sum(len(movements(quarter(seed))) for seed in range(100)) <= 3


def test_a_new_topic_and_a_fall_are_named_within_two_weeks():
    found = [
        {(x.kind, x.category, int(x.week)) for x in movements(quarter(seed, new_topic=5, fall=9))}
        for seed in range(20)
    ]
    assert all(own & {("labels", "12", 5), ("labels", "12", 6)} for own in found)
    assert sum(bool(own & {("accuracy", None, 9), ("accuracy", None, 10)}) for own in found) >= 18


def test_a_quarter_in_a_store(store, db, monkeypatch, tmp_path):
    store.train(synthetic(150, noise=0.1))
    with pytest.raises(NgstoreError, match="no saved predictions"):
        store.live_report()
    for week in range(8):
        day = date(2026, 1, 7) + timedelta(weeks=week)
        monkeypatch.setattr("ngstore.storage.tables.predictions.now", lambda day=day: f"{day}T12:00:00Z")
        texts = synthetic(150, seed=week + 1, noise=0.8 if week >= 6 else 0.1, prefix=f"w{week}-")
        texts[:20] = [
            replace(x, text=f"violin {x.text}", labels=("<b>music",)) if week >= 3 else x for x in texts[:20]
        ]
        store.classify(texts, save=True)
        store.train(texts)
    shown = run("report", "--live", "--db", db).out
    assert "Week of 2026-01-26: '<b>music' is a new topic, with 13% of the labels." in shown
    assert "Week of 2026-02-16: accuracy fell" in shown
    assert [x.week for x in store.live_report(weeks=2).movements] == ["2026-02-16"]
    assert (
        run("report", "--live", "--db", db, "--html", tmp_path / "live.html", "--tables", tmp_path).code == 0
    )
    page = (tmp_path / "live.html").read_text()
    assert (page.count("<img"), "&lt;b&gt;music" in page, "<b>" in page) == (4, True, False)

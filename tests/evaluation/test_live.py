"""Saved predictions against the labels that came later."""

from collections import Counter
from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pytest
from support.helpers import run, synthetic

from ngstore import Document, NgstoreError, ReadOptions, Store, Week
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
        Document(SURE, ("space",), "a"),
        Document(SURE, ("sport",), "b"),
        Document("无法登录", ("food",), "c"),
    ]
    store.classify([*new, *synthetic(3)], save=True)
    assert outcomes() == []
    store.train(new)
    store.classify(new, save=True)
    assert outcomes() == [("a", 1, "space", 1), ("b", 1, "sport", 0), ("c", 1, "food", None)]
    store.undo(yes=True)
    store.train(new)
    store.rename_category("space", "sky")
    store.relabel({"b": "sky"})
    assert outcomes() == [("a", 1, "sky", 1), ("b", 1, "sky", 1), ("c", 1, "food", None)]
    [week] = store.live_report().weeks
    assert (week.texts, week.answered, week.accuracy, week.guesses) == (3, 2, 1, {"sky": 2})


@pytest.fixture
def judged(store):
    """A taxonomy whose saved answers have been judged, some as wrong, and one open ticket."""

    def paths(rows):
        return [replace(x, labels=("food" if x.labels == ("food",) else f"fun/{x.labels[0]}",)) for x in rows]

    store.train(paths(synthetic(90)), source="desk", options=ReadOptions(path_separator="/"))
    new = paths(synthetic(60, seed=1, noise=0.5, prefix="new"))
    store.classify([*new, Document(SURE, id="open")], save=True, min_confidence=0.7)
    store.train(new, source="desk")
    store.add_to_inbox([Document(SURE, id="open")])
    return store


def verdicts(store):
    [week] = store.live_report().weeks
    rows = store.sql("select document, correct, guess_correct from prediction_outcomes order by 1")
    return week.judged, week.right, rows


def answered_names(store):
    return {row["category"] for row in store.sql("select category from predictions")} - {None}


def reuse_a_name(store):
    store.rename_category("food", "meals")
    store.rename_category("fun/sport", "food", inputs_mean="new")


def rename_at_the_source(store):
    rows = [{"id": x["id"], "text": x["text"], "labels": x["labels"]} for x in store.export()]
    store.train([x | {"labels": ["meals"]} for x in rows if x["labels"] == ["food"]], yes=True)


@pytest.mark.parametrize(
    ("change", "names"),
    [
        (lambda store: store.rename_category("food", "meals"), "meals fun fun/space fun/sport"),
        (lambda store: store.rename_category("fun", "play"), "food play play/space play/sport"),
        (lambda store: store.merge_categories(["food", "fun/sport"]), "fun fun/space fun/sport"),
        (reuse_a_name, "meals fun fun/space food"),
        (rename_at_the_source, "meals fun fun/space fun/sport"),
    ],
)
def test_names_change_what_answers_show_and_never_their_outcomes(judged, change, names):
    before, old_names, revision = verdicts(judged), answered_names(judged), judged.status().revision
    assert 0 < before[1] < before[0]
    change(judged)
    assert (verdicts(judged), answered_names(judged)) == (before, set(names.split()))
    for number in range(judged.status().revision, revision, -1):
        judged.undo(number)
    assert (verdicts(judged), answered_names(judged)) == (before, old_names)


def test_a_source_may_pass_names_on_while_a_correction_stays_behind(judged):
    rows = list(judged.export())
    judged.relabel({"d0": "food"})
    before, names = verdicts(judged), {"food": "meals", "fun/space": "food"}
    judged.train(
        [Document(x["text"], [names.get(y, y) for y in x["labels"]], x["id"]) for x in rows], yes=True
    )
    assert (verdicts(judged), judged.document("d0").labels) == (before, ["food"])


@pytest.mark.parametrize("change", ["merge_categories", "rename_category"])
def test_a_mirrors_outcomes_outlast_its_sources_change_of_names_and_its_undoing(judged, new_db, change):
    judged.copy(place := new_db())
    with Store(place) as mirror:
        before, names = verdicts(mirror), answered_names(mirror)
        getattr(judged, change)("food", "fun/sport" if change == "merge_categories" else "meals")
        for _ in range(2):
            mirror.train(list(judged.export()), sync=True)
            assert verdicts(mirror) == before
            judged.undo()
        assert answered_names(mirror) == names


def test_an_undone_relabel_gives_back_a_verdict_from_before_a_merge(judged):
    before = verdicts(judged)
    judged.merge_categories(["food", "fun/sport", "fun/space"], "all")
    judged.relabel({row["document"]: "other" for row in before[2]})
    assert verdicts(judged)[1] == 0
    judged.undo()
    assert verdicts(judged) == before


def test_a_label_from_a_screen_that_has_not_seen_a_rename_gets_the_new_name(judged):
    seen, (total, right, _) = judged.status().revision, verdicts(judged)
    judged.rename_category("fun/space", "sky")
    assert judged.relabel({"open": "fun/space"}, revision=seen).new_categories == []
    assert (judged.document("open").labels, verdicts(judged)[:2]) == (["sky"], (total + 1, right + 1))


def test_an_answer_is_not_right_for_another_category_that_has_taken_its_name(judged):
    judged.remove_category("fun/space", yes=True)
    judged.rename_category("food", "fun/space", inputs_mean="new")
    judged.relabel({"open": "fun/space"})
    assert judged.sql("select correct from prediction_outcomes where document = 'open'") == [{"correct": 0}]


def test_an_answer_that_is_saved_after_a_rename_and_a_label_gets_both(store, db):
    store.train(synthetic(90, noise=0))
    answers = store.classify_files([Document(SURE, id="a")], save=True)
    assert next(answers)[1].label == "space"
    with Store(db) as other:
        other.rename_category("space", "sky")
        other.train([Document(SURE, ("sky",), "a")])
    list(answers)
    assert store.sql("select category, correct from prediction_outcomes") == [
        {"category": "sky", "correct": 1}
    ]


def test_several_labels_are_judged_as_a_run_judges_them(store):
    def pairs(seed, prefix):
        rows = synthetic(180, seed=seed, prefix=prefix)
        both = [
            replace(a, text=f"{a.text} {b.text}", labels=a.labels + b.labels) for a, b in pairwise(rows[:61])
        ]
        return both + rows[61:]

    store.train(pairs(0, "old"))
    accuracy = store.evaluate(new := pairs(1, "new")).accuracy
    store.classify(new, save=True)
    store.train(new)
    assert store.live_report().weeks[0].accuracy == pytest.approx(accuracy)
    assert accuracy < sum(row["guess_correct"] for row in verdicts(store)[2]) / len(new)


def test_a_ticket_counts_once_with_its_first_answer(store, db):
    store.train(synthetic(90, noise=0))
    for text in (SURE, SURE, "bread and cheese soup"):
        store.classify([Document(text, id="a")], save=True)
    store.classify([Document(SURE, id="a")], save=True, model="weighted")
    assert len(store.sql("select * from predictions")) == 3
    store.train([Document(SURE, ("space",), "a")])
    outcomes = store.sql("select model, category, correct from prediction_outcomes")
    assert outcomes == [{"model": "stacked", "category": "space", "correct": 1}]
    assert (store.live_report().weeks[0].texts, store.live_report(model="weighted").weeks[0].right) == (1, 1)
    shown = run("report", "--live", "--db", db).out
    assert ("no earlier week" in shown, "Nothing has moved" in shown) == (True, False)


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


@pytest.mark.slow
def test_a_quarter_in_a_store(store, db, monkeypatch, tmp_path):
    store.train(synthetic(150, noise=0.1))
    with pytest.raises(NgstoreError, match="no saved predictions"):
        store.live_report()
    for week in range(8):
        day = date(2026, 1, 7) + timedelta(weeks=week)
        monkeypatch.setattr("ngstore.updates.answers.now", lambda day=day: f"{day}T12:00:00Z")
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

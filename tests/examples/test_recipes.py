"""Every recipe of examples/recipes.sql, on both databases, against a store with known answers."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from support.helpers import ROOT, TOPICS, run, synthetic, with_metadata

from ngstore import Document

_, *PARTS = re.split(r"^-- Recipe: (.+)$", (ROOT / "examples" / "recipes.sql").read_text(), flags=re.M)
RECIPES = dict(zip(PARTS[::2], PARTS[1::2], strict=True))
TEST = synthetic(30, seed=1, noise=0, prefix="t")


def test_every_recipe_runs_from_the_command_line(store, db):
    documents = with_metadata(synthetic(60, noise=0.9), language=lambda n: "ab"[n % 2])
    store.train(documents[:40])
    store.classify([*documents[40:], "?"], save=True, inbox=True, min_confidence=0.3)
    store.train(documents)
    store.sweep("weighted|naive-bayes", folds=2, by="language")
    store.evaluate(folds=2)
    assert len(RECIPES) == 12
    for name, query in RECIPES.items():
        if ("Postgres" if "://" not in db else "SQLite") not in name:
            assert run("sql", "--db", db, "--format", "json", "--", query).json, name


def test_the_dates_of_both_databases_agree(store, db):
    store.train(synthetic(3))
    today = datetime.now(UTC).date()
    [row] = store.sql(RECIPES[f"the last 30 days by week, on {'Postgres' if '://' in db else 'SQLite'}"])
    assert (str(row["week"]), row["documents"]) == (str(today - timedelta(today.weekday())), 3)


def test_distinctive_ngrams_are_each_topics_own_words(store):
    store.train(synthetic(150, noise=0))
    rows = store.sql(RECIPES["distinctive n-grams"])
    for topic, words in TOPICS.items():
        assert {row["ngram"] for row in rows if row["category"] == topic} == set(words.split())
    assert rows[0]["elsewhere"] == 0
    assert rows[0]["lift"] == pytest.approx(rows[0]["documents"] / 50 * 100 / 3)


def test_overlap_is_the_share_of_words_in_common(store):
    store.train([("a b c d", "first"), ("a b c x", "second"), ("a y y z", "third")])
    assert [tuple(row.values()) for row in store.sql(RECIPES["categories that overlap"])] == [
        ("first", "second", 3, 0.75),
        ("first", "third", 1, 0.25),
        ("second", "third", 1, 0.25),
    ]


def test_f1_across_revisions_shows_what_an_update_gained(store):
    documents = synthetic(60, noise=0)
    store.train([document for document in documents if document.labels != ("space",)])
    before = store.evaluate(TEST)
    store.train(documents)
    store.evaluate(TEST)
    after = store.evaluate(TEST)
    store.evaluate(TEST, fraction=0.1)
    store.evaluate(folds=2)
    rows = store.sql(RECIPES["F1 across revisions"])
    assert after.macro_f1 > before.macro_f1
    assert [(r["run"], r["added"], r["macro_f1_change"]) for r in rows if r["test"] != "2 folds"] == [
        (before.id, 40, None),
        (after.id, 20, pytest.approx(after.macro_f1 - before.macro_f1)),
    ]
    assert [row["macro_f1_change"] for row in rows if row["test"] == "2 folds"] == [None]


def test_best_run_per_classifier_keeps_different_tests_apart(store):
    store.train(synthetic(60))
    profile = store.sweep("profile:n=1|5|2", TEST).best
    bayes = store.evaluate(TEST, model="naive-bayes")
    folded = store.evaluate(model="profile:n=1", folds=2)
    assert profile.point == {"n": "5"}
    rows = store.sql(RECIPES["best run per classifier"])
    assert sorted(row["run"] for row in rows) == [profile.id, bayes.id, folded.id]


def test_a_wrong_label_is_what_every_model_gets_wrong(store):
    planted = Document("orbit rocket moon launch comet", ("food",), "planted")
    store.train([*synthetic(90, noise=0), planted])
    recipe = RECIPES["documents that every model gets wrong"]
    assert store.evaluate(model="profile:n=1", folds=3).accuracy < 0.95
    assert store.sql(recipe) == []
    store.sweep("weighted|naive-bayes", folds=3)
    found = [(row["document"], row["expected"], row["models"], row["excerpt"]) for row in store.sql(recipe)]
    assert found == [("planted", "food", 3, planted.text)]

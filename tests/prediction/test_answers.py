import random

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support.helpers import CLASSIFIERS, TOPICS, labels, run, synthetic

from ngstore import Document, Store
from ngstore.errors import InputError, SpecError, StoreError
from ngstore.prediction.calibration import logistic

OFFSET = """
from ngstore.api import Model, plugin


class Offset:
    def __init__(self, inner: Model = plugin("weighted"), step: float = 0.0):
        self.inner, self.step = inner, step

    def schemes(self):
        return self.inner.schemes()

    def fit(self, training):
        scorer = Offset()
        fitted, level = self.inner.fit(training), -1000 - self.step * training.sizes.sum()
        scorer.score = lambda texts: fitted.score(texts).values + level
        return scorer
"""


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("noisy") / "store.db") as store:
        store.train(synthetic(900, noise=0.6))
        yield store


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_confidence_is_the_chance_of_being_right(noisy, model):
    test = synthetic(900, seed=1, noise=0.6)
    answers = noisy.classify(test, model=model)
    confidence = np.array([answer.confidence for answer in answers])
    right = np.array([answer.label == d.labels[0] for answer, d in zip(answers, test, strict=True)])
    sure = confidence > np.median(confidence)
    assert right[sure].mean() > right[~sure].mean() + 0.1
    for half in (sure, ~sure):
        assert confidence[half].mean() == pytest.approx(right[half].mean(), abs=0.09)
    assert all(sum(score.confidence for score in answer.scores) <= 1 + 1e-9 for answer in answers)


def test_the_logistic_fit_agrees_with_scikit_learn():
    generator = np.random.default_rng(0)
    features = generator.normal(size=(4000, 3)) * [1, 10, 0] + 5
    outcomes = generator.random(4000) < 1 / (1 + np.exp(5 - features[:, 0]))
    theirs = LogisticRegression(C=1e6, tol=1e-8).fit(features, outcomes).predict_proba(features)[:, 1]
    assert logistic.predict(logistic.fit(features, outcomes), features) == pytest.approx(theirs, abs=0.005)


def test_too_few_documents_give_no_confidence(store):
    store.train(synthetic(12, noise=0))
    answer = store.classify("rocket moon orbit launch")
    assert (answer.label, answer.confidence, answer.scores[0].confidence) == ("space", None, None)
    with pytest.raises(InputError, match="at least 30"):
        store.classify("rocket", min_confidence=0.5)


def test_the_copies_of_a_few_texts_give_no_confidence_and_the_error_says_why(tmp_path):
    payees = [("ACME", "rent"), ("Tesco", "food"), ("Shell", "fuel")]
    with Store(tmp_path / "ledger.db") as store:
        store.train([{"id": n, "text": text, "label": label} for n, (text, label) in enumerate(payees * 20)])
        with pytest.raises(InputError, match=r"at least 30 documents .* with a different text"):
            store.classify("Tesco", min_confidence=0.5)
        with pytest.raises(InputError, match="in 5 folds, since the number of different texts is 3"):
            store.choose_thresholds(0.9)


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_no_evidence_gives_no_label(noisy, model):
    answers = noisy.classify(["", " \n", "Привет, мир", "你好 2026", "§§§§§§§§"], model=model)
    assert [(a.label, a.labels, a.confidence) for a in answers] == [(None, [], None)] * 5
    assert [a.abstained for a in answers] == [
        "empty",
        "empty",
        "unknown script",
        "unknown script",
        "no evidence",
    ]


def test_a_script_is_forgotten_with_its_last_document(store):
    store.train([*synthetic(9), Document("привет, мир", ("russian",), "ru")])
    assert store.classify("мир, труд").label == "russian"
    store.remove("ru")
    assert store.classify("мир, труд").abstained == "unknown script"


def test_min_confidence(noisy):
    texts = [document.text for document in synthetic(60, seed=2, noise=0.6)]
    for free, held in zip(noisy.classify(texts), noisy.classify(texts, min_confidence=0.7), strict=True):
        assert held.label == (free.label if free.confidence >= 0.7 else None)
        assert (held.confidence, held.scores) == (free.confidence, free.scores)
    least = noisy.classify_files(map(Document, texts), least_confident=3)
    assert [answer.confidence for _, answer in least] == sorted(a.confidence for a in noisy.classify(texts))[
        :3
    ]


def test_a_tie_goes_to_the_category_with_more_documents_and_then_by_name(store):
    store.train([Document("ab", (label,), str(n)) for n, label in enumerate("yxzz")], model="profile:n=1")
    answer = store.classify("ab", top=1)
    assert (answer.label, answer.labels) == ("z", ["z", "x", "y"])


def test_one_category_or_none_is_a_clear_message(store):
    store.train([Document("text", ("only",), "1")])
    with pytest.raises(StoreError, match="only the category 'only'"):
        store.classify("text")
    store.remove("1")
    for ask in (lambda: store.classify("text"), store.evaluate, store.audit, store.tune):
        with pytest.raises(StoreError, match="no documents"):
            ask()


def mixed(count, seed):
    generator = random.Random(seed)
    for number in range(count):
        topics = generator.sample(list(TOPICS), generator.choice([1, 1, 2]))
        words = [word for topic in topics for word in generator.sample(TOPICS[topic].split(), 4)]
        yield Document(" ".join(words), tuple(topics), f"m{number}")


def test_several_labels_give_sets(store):
    store.train(mixed(200, 0))
    sets, best = (store.evaluate(mixed(100, 1), model=model) for model in (None, "weighted:decision=best"))
    assert (sets.decision, sets.options["decision"], best.decision) == ("threshold", "threshold", "best")
    assert sets.micro_f1 > 0.97 > 0.9 > best.micro_f1


def test_a_stray_double_label_does_not_switch_the_decision(store):
    store.train([*synthetic(90), *(Document(f"goal soup {n}", ("sport", "food")) for n in range(3))])
    assert store.prepare().decision == "best"
    assert store.prepare("weighted:decision=threshold").decision == "threshold"


@pytest.mark.parametrize("model", sorted(set(CLASSIFIERS) - {"knn"}))
def test_contributions_add_up(noisy, model):
    text = "We  saw the rocket\nlaunch today with garlic"
    found, answer = noisy.explain(text, model=model), noisy.classify(text, model=model)
    assert (found.label, found.score, found.runner_up) == (
        answer.label,
        answer.scores[0].score,
        answer.scores[1].label,
    )
    assert found.base + sum(c.contribution for c in found.contributions) == pytest.approx(found.score)
    theirs = found.runner_up_base + sum(c.runner_up_contribution for c in found.contributions)
    assert theirs == pytest.approx(found.runner_up_score)
    assert "".join(span.text for span in found.spans) == text
    assert sum(span.weight for span in found.spans) == pytest.approx(
        sum(c.difference for c in found.contributions)
    )


def test_the_telling_words_stand_out(store):
    store.train(synthetic(90, noise=0))
    spans = store.explain("We saw the rocket launch today with garlic").spans
    by_weight = [span.text.strip() for span in sorted(spans, key=lambda span: span.weight)]
    assert (by_weight[0], set(by_weight[-2:])) == ("garlic", {"rocket", "launch"})


def test_knn_names_neighbours_and_does_not_explain(noisy):
    stored = synthetic(900, noise=0.6)[5]
    assert noisy.classify(stored.text, model="knn").neighbours[0] == {
        "id": "d5",
        "similarity": pytest.approx(1),
    }
    with pytest.raises(SpecError, match="cannot explain"):
        noisy.explain("rocket", model="knn")


def test_distinctive_n_grams_are_not_the_frequent_ones(noisy):
    words = {row.ngram for row in noisy.distinctive("space", unit="word", n=1, top=8)}
    assert len(words) == 8
    assert words < set(TOPICS["space"].split())


@pytest.mark.parametrize("model", ["weighted", "naive-bayes"])
def test_audit_finds_wrong_labels_and_relabel_takes_its_sheet_back(store, db, tmp_path, model):
    store.train(synthetic(90, noise=0))
    right = labels(store)
    wrong = {"d0": "food", "d4": "space", "d8": "sport"}
    store.train(Document(store.document(name).text, (label,), name) for name, label in wrong.items())
    sheet = tmp_path / "review.csv"
    assert run("audit", "--model", model, "--top", 3, "--output", sheet, "--db", db).code == 0
    assert run("relabel", "--file", sheet, "--yes", "--format", "json", "--db", db).json["changed"] == 3
    assert labels(store) == right


@pytest.mark.parametrize("model", ["weighted", "naive-bayes"])
def test_copies_of_a_text_do_not_vouch_for_one_another(store, model, monkeypatch):
    monkeypatch.setattr("ngstore.models.sampling.SAMPLE_DOCUMENTS", 301)
    generator = random.Random(0)
    texts = [" ".join(f"w{generator.randrange(300)}" for _ in range(12)) for _ in range(250)]
    guesses = {text: generator.choice("abcd") for text in texts[:200]}
    store.train(
        Document(text, (label,), f"{copy} {text}") for text, label in guesses.items() for copy in "12"
    )
    assert np.mean([answer.confidence for answer in store.classify(texts[200:], model=model)]) < 0.4
    assert len(store.audit(model=model)) > 200


def test_confidence_survives_scores_whose_level_depends_on_the_number_of_documents(noisy, tmp_path):
    """As those of `profile` do, through its length. Calibration sees a model with fewer documents."""
    (path := tmp_path / "offset.py").write_text(OFFSET)
    test = synthetic(30, seed=1, noise=0.6)
    steady, moving = (noisy.classify(test, model=f"{path}:Offset:step={step}") for step in (0, 1))
    assert [a.confidence for a in moving] == pytest.approx([a.confidence for a in steady], abs=1e-6)

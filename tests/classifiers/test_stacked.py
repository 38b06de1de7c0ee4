"""`stacked`, against its formulas in plain Python and a general optimiser."""

from collections import Counter
from math import log, sqrt

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax
from support.helpers import scores, synthetic

from ngstore import Store
from ngstore.api import Example, Texts, with_copies
from ngstore.classifiers import mixing
from ngstore.models.parsing import parse
from ngstore.models.training import InMemory
from ngstore.prediction.predictor import Predictor

DOCUMENTS, WORDS = synthetic(80, noise=0.5), "stacked:words=1,chars=0,balance=0"


def plain_features(documents, text):
    """A row for each category: the seven votes and `weighted`'s score, all divided."""
    names = sorted({d.labels[0] for d in documents})
    held = [Counter(w for d in documents if d.labels == (k,) for w in set(d.text.split())) for k in names]
    sizes, totals = [sum(d.labels == (k,) for d in documents) for k in names], [h.total() for h in held]
    whole, rows = sum(totals), np.zeros((len(names), 8))
    for word, times in Counter(text.split()).items():
        if support := sum(h[word] for h in held):
            rates = [h[word] / total for h, total in zip(held, totals, strict=True)]
            shares = [rate / sum(rates) for rate in rates]
            trust = (
                (1 + sum(p * log(p) for p in shares if p) / log(len(names))) ** 1.5 * support / (support + 10)
            )
            for k, d in enumerate(h[word] for h in held):
                mean = whole / len(names)
                rows[k, :7] += [
                    (1 + log(times)) * trust * shares[k] ** 0.25,
                    trust * sqrt(d / sizes[k]),
                    log(1 + d * whole / (mean * support)) + log(mean / (totals[k] + mean)),
                    log((support + 1) / (support - d + 1)) + log((whole - totals[k] + 1) / whole),
                    trust * log(1 + d),
                    trust * (d > 0),
                    log(len(documents) / support) ** 2 * (d > 0),
                ]
    rows[:, 7] = rows[:, 0] / np.array(totals) ** 0.1
    return rows / (rows[:, 7].max() + 0.2) ** 0.75


def test_scores_follow_the_formulas_with_and_without_a_document(monkeypatch):
    monkeypatch.setattr("ngstore.classifiers.left_out.BLOCK", 7)
    data = InMemory.of(DOCUMENTS)
    fitted = parse(WORDS).fit(data)
    (state,) = data._states.values()

    def expected(documents, text):
        found = (
            np.c_[plain_features(documents, text), np.log(data.sizes)] @ state["weights"] + state["biases"]
        )
        return pytest.approx(found - found.mean(), abs=1e-4)

    text = "rocket rocket goal and soup unknown"
    assert fitted.score(Texts([text])).values[0] == expected(DOCUMENTS, text)
    some = data.examples()[:4]
    left_out = fitted.score_left_out(Texts(e.text for e in some), with_copies(some)).values
    for example, row in zip(some, left_out, strict=True):
        assert row == expected([d for d in DOCUMENTS if d.id != example.id], example.text)


def test_the_mix_minimises_its_loss():
    generator = np.random.default_rng(0)
    features = generator.normal(size=(90, 3, 2))
    truth = (features @ [2, -1] + generator.gumbel(size=(90, 3))).argmax(axis=1)
    examples, penalties = [Example("", "", (k,)) for k in truth], np.array([0.1, 8])
    mix = mixing.learn(features, features[:, :, 0], examples, penalties, np.zeros(2, bool))

    def loss(x):
        fit = log_softmax(features @ x[:2] + x[2:], axis=1)[np.arange(90), truth].sum()
        return (penalties @ x[:2] ** 2 + 3 * x[2:] @ x[2:]) / 2 - fit

    assert [*mix.weights, *mix.biases] == pytest.approx(minimize(loss, np.zeros(5)).x, abs=1e-4)


def test_one_pass_serves_the_mix_and_the_calibration(monkeypatch):
    data, looked_up = InMemory.of(DOCUMENTS), []
    lookup = data.lookup
    monkeypatch.setattr(data, "lookup", lambda *given: looked_up.append(given) or lookup(*given))
    assert Predictor.fit(parse("stacked"), data).calibration
    assert len(looked_up) == 3


def test_a_sample_that_tells_nothing_teaches_nothing(tmp_path):
    with Store(tmp_path / "store.db") as store:
        store.train([(f"shared word {n}x", "ab"[n % 2]) for n in range(60)], model="stacked:chars=0")
        assert [answer.label for answer in store.classify(["0x", "1x"])] == ["a", "b"]


def test_with_few_documents_it_is_weighted_and_switching_counts_nothing(tmp_path):
    with Store(tmp_path / "store.db") as store:
        store.train(DOCUMENTS[:20], model="weighted")
        assert scores(store, "stacked", ["goal soup"]) == scores(store, "weighted", ["goal soup"])
        store.add_model("stacked")
        assert store.remove_model(store.use_model("stacked") and "weighted") == []

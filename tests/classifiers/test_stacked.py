"""`stacked`, against its formulas in plain Python and a general optimiser."""

from collections import Counter
from dataclasses import replace
from math import inf, log, sqrt

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax
from support.helpers import scores, synthetic

from ngstore import Store
from ngstore.api import Example, Texts, with_copies
from ngstore.classifiers import mixing
from ngstore.classifiers.stacked import held_out
from ngstore.classifiers.stacked.channels import Layout
from ngstore.classifiers.stacked.recency import Timeline
from ngstore.models.parsing import parse
from ngstore.models.training import InMemory
from ngstore.prediction.predictor import Predictor

DOCUMENTS, WORDS = synthetic(80, noise=0.5), "stacked:words=1,chars=0,balance=0"


def plain_votes(documents, text, horizon):
    """Return a row for each category: the ten votes and `weighted`'s score."""
    names = sorted({d.labels[0] for d in documents})
    held = [Counter(w for d in documents if d.labels == (k,) for w in set(d.text.split())) for k in names]
    sizes, totals = [sum(d.labels == (k,) for d in documents) for k in names], [h.total() for h in held]
    whole, rows, words = sum(totals), np.zeros((len(names), 11)), text.split()
    for word, times in Counter(words).items():
        if support := sum(h[word] for h in held):
            position = words.index(word) * len(text) / len(words)
            rates = [h[word] / total for h, total in zip(held, totals, strict=True)]
            shares = [rate / sum(rates) for rate in rates]
            purity = (1 + sum(p * log(p) for p in shares if p) / log(len(names))) ** 1.5
            trust = purity * support / (support + 10)
            for k, d in enumerate(h[word] for h in held):
                mean = whole / len(names)
                terms = [
                    (1 + log(times)) * trust * shares[k] ** 0.25,
                    trust * sqrt(d / sizes[k]),
                    log(1 + d * whole / (mean * support)) + log(mean / (totals[k] + mean)),
                    log((support + 1) / (support - d + 1)) + log((whole - totals[k] + 1) / whole),
                    trust * log(1 + d),
                    trust * (d > 0),
                    log(len(documents) / support) ** 2 * (d > 0),
                    d / (support + 2),
                    purity * support / (support + 1) * sqrt(shares[k]),
                    sqrt(d / sizes[k]),
                ]
                rows[k, :10] += np.array(terms) / (1 + (position / horizon) ** 2)
    rows[:, 10] = rows[:, 0] / np.array(totals) ** 0.1
    return rows


def plain_features(documents, text, own=None, quoted_weight=1):
    """Return a row for each category: the votes for each horizon, and `weighted`'s score, all divided."""
    divided = []
    for horizon in (inf, 45, 300):
        rows = quoted_weight * plain_votes(documents, text, horizon)
        rows += (1 - quoted_weight) * plain_votes(documents, own or text, horizon)
        divided.append(rows / (rows[:, 10].max() + 0.2) ** 0.75)
    return np.c_[*(rows[:, :10] for rows in divided), divided[0][:, 10]]


def plain_coverage(documents, text):
    """Return each category's share of the text's words, which are weighted by their rarity."""
    rows, whole = Counter(), 0
    for word in set(text.split()):
        holders = Counter(d.labels[0] for d in documents if word in d.text.split())
        rarity = log((len(documents) + 1) / (holders.total() + 1))
        whole += rarity
        rows.update({name: rarity * count / (count + 2) for name, count in holders.items()})
    return [rows[name] / whole for name in sorted({d.labels[0] for d in documents})]


def centred(features, state):
    found = features @ state["weights"][0] + state["biases"][0]
    return pytest.approx(found - found.mean(), abs=1e-4)


def test_scores_follow_the_formulas_with_and_without_a_document():
    data = InMemory.of(DOCUMENTS)
    fitted = parse(WORDS).fit(data)
    (state,) = data._states.values()

    def expected(documents, text):
        return centred(np.c_[plain_features(documents, text), np.log(data.sizes)], state)

    text = "rocket rocket goal and soup unknown"
    found = fitted.score(Texts([text]))
    assert found.values[0] == expected(DOCUMENTS, text)
    assert found.coverage[0] == pytest.approx(plain_coverage(DOCUMENTS, text))
    some = data.examples()[:4]
    left_out = fitted.score_left_out(Texts(e.text for e in some), with_copies(some))
    for example, row, coverage in zip(some, left_out.values, left_out.coverage, strict=True):
        others = [d for d in DOCUMENTS if d.id != example.id]
        assert row == expected(others, example.text)
        assert coverage == pytest.approx(plain_coverage(others, example.text))


def test_a_quoted_passage_counts_by_the_quoted_weight():
    data = InMemory.of(DOCUMENTS)
    fitted = parse(WORDS).fit(data)
    (state,) = data._states.values()
    own = "rocket and goal today\n"
    text = "> soup soup spice rocket\n" + own
    features = plain_features(DOCUMENTS, text, own, quoted_weight=0.01)
    assert fitted.score(Texts([text])).values[0] == centred(np.c_[features, np.log(data.sizes)], state)


def test_a_dated_sample_is_scored_from_earlier_documents_only():
    documents = [replace(d, time=n) for n, d in enumerate(synthetic(240, noise=0.5))]
    data, base = InMemory.of(documents), parse(WORDS).classifier.base
    layout, timeline = Layout(base, [], is_dated=True), Timeline(data.recent(), 3)
    features = held_out.from_earlier(layout, data, timeline, Texts.of(data.sample())).features(1).values
    # The sample is the last 120 documents, in steps of 6.
    for row, known in [(0, 120), (5, 120), (6, 126), (119, 234)]:
        earlier, text = documents[:known], documents[120 + row].text
        # Five of the ten votes are taken on the opening too.
        is_taken = [1] * 10 + [1, 0, 1, 0, 0, 0, 0, 1, 1, 1] * 2
        expected = plain_features(earlier, text)[:, :30] * is_taken
        assert features[row, :, :30] == pytest.approx(expected, abs=1e-4)
        recent = [
            sum(0.5 ** (age / 150) for age, d in enumerate(earlier[::-1]) if d.labels == (name,))
            for name in data.categories
        ]
        assert features[row, :, -2] == pytest.approx(np.log1p(recent), abs=1e-4)


def test_a_columns_votes_follow_the_formulas():
    documents = [replace(d, features={"from": (f"u{n % 4}",)}) for n, d in enumerate(DOCUMENTS)]
    data, base = InMemory.of(documents), parse(WORDS).classifier.base
    layout = Layout(base, data.feature_schemes, is_dated=False)
    found = held_out.leave_one_out(
        layout, data, Texts(["goal"], [{"from": ("u1",)}]), [()], np.float64
    ).features(1)
    holders = np.array([sum(d.labels == (k,) for d in documents[1::4]) for k in data.categories])
    shares = data.sizes / len(documents)
    expected = np.c_[holders / (holders.sum() + 2), np.log(1 + holders / (2 * shares))]
    assert found.values[0, :, 30:32] == pytest.approx(expected)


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

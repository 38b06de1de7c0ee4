import math
from collections import Counter

import numpy as np
import pytest
from classifiers.fitting import corpus, fit, labelled, scores
from sklearn.feature_extraction import DictVectorizer
from sklearn.svm import LinearSVC

from ngstore.api import Texts
from ngstore.classifiers import linear, svm
from ngstore.ngrams import texts as texts_module
from ngstore.units.basic import char, word

TEXTS = [*(document.text for document in corpus(6, seed=1)), "aaa unheard", ""]
BLOCKS = [(word, [1, 2], 1), (char, [2, 3, 4], 1.5)]


def ngrams(text, unit, n):
    tokens = unit(text)
    return Counter(repr(tokens[i : i + n]) for i in range(len(tokens) - n + 1))


def plain_importance(rates, support):
    doubt = 2 / (support + 2)
    shares = [(1 - doubt) * rate / sum(rates) + doubt / len(rates) for rate in rates]
    return math.sqrt(max(1 + sum(p * math.log(p) for p in shares) / math.log(len(rates)), 0))


def plain_vectors(documents, texts):
    small = [k for k in "abcde" if sum(k in d.labels for d in documents) <= 20]
    vectors = [{} for _ in texts]
    for unit, sizes, length in BLOCKS:
        known = {}
        for n in sizes:
            support = Counter(g for d in documents for g in ngrams(d.text, unit, n))
            held = {
                k: Counter(g for d in documents if k in d.labels for g in ngrams(d.text, unit, n))
                for k in "abcde"
            }
            totals = {k: counts.total() for k, counts in held.items()}
            for g in support:
                if support[g] > 1 or any(held[k][g] for k in small):
                    known[g] = plain_importance([held[k][g] / totals[k] for k in held], support[g])
        rare = plain_importance([1, 0, 0, 0, 0], 1)
        for vector, text in zip(vectors, texts, strict=True):
            counts = sum((ngrams(text, unit, n) for n in sizes), Counter())
            values = {g: (1 + math.log(count)) * known.get(g, rare) for g, count in counts.items()}
            vector |= {g: length * values[g] / math.hypot(*values.values()) for g in values if g in known}
    return vectors


def test_margins_equal_an_svm_on_plainly_built_vectors(monkeypatch):
    monkeypatch.setattr(linear, "MIN_FEATURE_VALUE", 0)
    monkeypatch.setattr(svm, "NEGLIGIBLE", 0)
    monkeypatch.setattr(svm, "TOLERANCE", 1e-6)
    monkeypatch.setattr(svm, "SLACK", 0)
    documents = [*corpus(90), *labelled(e=["the odd one out", "another"])]
    vectors = plain_vectors(documents, [*(document.text for document in documents), *TEXTS])
    matrix = DictVectorizer(sparse=False).fit_transform(vectors)
    expected = []
    for category in "abcde":
        wanted = [int(category in document.labels) for document in documents]
        emphasis = {0: 1, 1: math.sqrt(wanted.count(0) / wanted.count(1))}
        solver = LinearSVC(C=0.6, dual=False, tol=1e-8, class_weight=emphasis)
        expected.append(
            solver.fit(matrix[: len(documents)], wanted).decision_function(matrix[len(documents) :])
        )
    np.testing.assert_allclose(scores("linear", documents, TEXTS), np.transpose(expected), atol=1e-3)


def test_counting_in_chunks_changes_nothing(monkeypatch):
    whole = scores("linear", corpus(90), TEXTS)
    monkeypatch.setattr(texts_module, "CHUNK_CHARACTERS", 700)
    np.testing.assert_array_equal(scores("linear", corpus(90), TEXTS), whole)


def test_long_documents_keep_their_features():
    chance = np.random.default_rng(0)

    def long_text(first):
        return " ".join(f"w{number}" for number in chance.integers(first, first + 9000, 4000))

    documents = labelled(a=[long_text(0) for _ in range(3)], b=[long_text(9000) for _ in range(3)])
    found = scores("linear:chars=0", documents, [long_text(0), long_text(9000)])
    assert (found > 0).tolist() == [[True, False], [False, True]]


@pytest.mark.parametrize("spec", ["linear", "blend"])
def test_a_category_of_one_document_can_win(spec):
    documents = [*corpus(120), *labelled(z=["my parcel never arrived"])]
    assert scores(spec, documents, ["parcel never arrived"]).argmax() == 4


@pytest.mark.parametrize("spec", ["linear", "blend"])
def test_an_unknown_script_is_no_evidence(spec):
    assert fit(spec, corpus(30)).score(Texts(["aaa", "Ωμέγα"])).evidence.tolist() == [True, False]


def test_blend_adds_margins_to_scores_that_reach_one_at_the_best():
    documents, texts = corpus(40), TEXTS[:-1]
    margins, votes, logs = (scores(spec, documents, texts) for spec in ("linear", "weighted", "naive-bayes"))
    shares = votes / votes.max(axis=1, keepdims=True)
    places = (logs - logs.min(axis=1, keepdims=True)) / np.ptp(logs, axis=1, keepdims=True)
    np.testing.assert_allclose(scores("blend:models=linear+weighted", documents, texts), margins + shares)
    mixed = scores("stacked", documents, texts)
    mixed = (mixed - mixed.min(axis=1, keepdims=True)) / np.ptp(mixed, axis=1, keepdims=True)
    np.testing.assert_allclose(scores("blend", documents, texts), margins + mixed)
    found = scores("blend:models=linear+naive-bayes,weights=2+0.5", documents, texts)
    np.testing.assert_allclose(found, 2 * margins + 0.5 * places)

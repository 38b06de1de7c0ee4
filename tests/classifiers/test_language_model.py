import json
import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from classifiers.fitting import ORACLE, SMOOTHERS, corpus, fit, labelled, scores
from hypothesis import given, settings
from hypothesis import strategies as st

from ngstore.api import Texts
from ngstore.units.basic import word


def lines(name):
    return (ORACLE / "lm" / name).read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("order", [1, 2, 3, 4])
@pytest.mark.parametrize("smoother", SMOOTHERS)
def test_probabilities_match_srilm(smoother, order):
    models = json.loads((ORACLE / "lm/expected.json").read_text())["models"]
    train = lines("train.txt")
    documents = labelled(own=train, rest=[" ".join(lines("vocab.txt"))])
    found = scores(
        f"language-model:unit=word,order={order},smoothing={smoother}", documents, lines("test.txt")
    )
    prior = math.log10(len(train) / len(documents))
    expected = models[smoother.replace("-", "_")][str(order)]["log10_prob"]
    np.testing.assert_allclose(found[:, 0] - prior, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("smoother", "expected"),
    list(zip(SMOOTHERS, [-3.973497, -3.970037, -4.350429, -4.978992, -4.350429], strict=True)),
)
def test_the_fallbacks_for_tiny_counts(smoother, expected):
    documents = labelled(own=["a b a", "b a"], rest=["c"])
    found = scores(f"language-model:unit=word,order=2,smoothing={smoother}", documents, ["a b c z"])
    assert found[0, 0] - math.log10(2 / 3) == pytest.approx(expected, abs=1e-6)


SENTENCES = st.lists(st.lists(st.sampled_from("abc"), max_size=12).map(" ".join), min_size=1, max_size=6)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(SENTENCES, SENTENCES, st.sampled_from(SMOOTHERS), st.integers(1, 4), st.integers(1, 9))
def test_every_context_sums_to_one_with_no_zero(first, second, smoother, order, copies):
    # A model scores whole texts only, so each token's probability is recovered from them. With
    # R(h) = P(text begins with h) / P(text is h), which depends on h's last order - 1 tokens alone,
    # p(end | h) = 1 / R(h) and p(w | h) = R(hw) P(hw) / (R(h) P(h)). If the model is a distribution in
    # every context, R solves R(h) = 1 + sum of R(hw) P(hw) / P(h); that solution is unique, and
    # R("") P("") = 1. Mass lost or gained in any context, all of which can be reached, breaks that.
    documents = labelled(first=first * copies, second=second)
    tokens = [*sorted({token for text in first + second for token in text.split()}), "unknown"]
    histories = [history for size in range(order) for history in product(tokens, repeat=size)]
    texts = [*histories, *((*history, token) for history in histories for token in tokens)]
    spec = f"language-model:unit=word,order={order},smoothing={smoother}"
    priors = np.array([len(first) * copies, len(second)]) / len(documents)
    for column in (10 ** scores(spec, documents, map(" ".join, texts)) / priors).T:
        assert (column > 0).all()
        whole = dict(zip(texts, column, strict=True))
        steps = np.zeros((len(histories), len(histories)))
        for (row, history), token in product(enumerate(histories), tokens):
            longer = (*history, token)
            remembered = longer[len(longer) >= order :]
            steps[row, histories.index(remembered)] += whole[longer] / whole[history]
        ratios = np.linalg.solve(np.eye(len(histories)) - steps, np.ones(len(histories)))
        assert (ratios > 1).all()
        assert ratios[0] * whole[()] == pytest.approx(1, abs=1e-7)


def test_naive_bayes_is_the_textbook_one():
    documents, text = corpus(30), "aaa the bbbing unheard the"
    vocabulary = {token for document in documents for token in word(document.text)} | {"END", "UNKNOWN"}
    expected = []
    for category in "abcd":
        own = [document for document in documents if category in document.labels]
        counts = Counter(token for document in own for token in [*word(document.text), "END"])
        prior = len(own) / sum(len(document.labels) for document in documents)
        chances = [(counts[token] + 1) / (counts.total() + len(vocabulary)) for token in [*word(text), "END"]]
        expected.append(math.log10(prior * math.prod(chances)))
    assert scores("naive-bayes", documents, [text])[0] == pytest.approx(expected, abs=1e-9)


def test_a_literal_boundary_mark_is_an_ordinary_token(tmp_path):
    (tmp_path / "units.py").write_text("def spaced(text): return text.split()")
    spec = f"language-model:order=2,unit={tmp_path}/units.py:spaced"
    marks = scores(spec, labelled(a=["<s> x </s>"], b=["x <unk>"]), ["</s> <unk> <s>"])
    plain = scores(spec, labelled(a=["p x q"], b=["x r"]), ["q r p"])
    np.testing.assert_allclose(marks, plain)


def test_only_a_known_token_is_evidence():
    found = fit("naive-bayes", labelled(a=["apples"], b=["pears"])).score(Texts(["pears", "plums", ""]))
    assert found.evidence.tolist() == [True, False, False]

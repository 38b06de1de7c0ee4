import json
import math
from collections import Counter

import numpy as np
import pytest
from classifiers.fitting import ORACLE, corpus, fit, labelled, scores

from ngstore.api import Texts
from ngstore.classifiers.profile import automatic_length
from ngstore.core.documents import Document

EXPECTED = json.loads((ORACLE / "profile/expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("measure", ["keselj", "symmetric-difference", "out-of-place"])
def test_distances_match_the_oracle(measure):
    documents = [Document(row["text"], tuple(row["labels"]), row["id"]) for row in EXPECTED["train"]]
    for case in EXPECTED["cases"]:
        spec = f"profile:n={case['n']},length={case['length']},pad={case['pad']},measure={measure}"
        expected = [case["distances"][category][measure] for category in sorted(case["distances"])]
        assert -scores(spec, documents, [case["text"]])[0] == pytest.approx(expected, abs=1e-9, rel=0), case


def plain_profile(texts, n, length):
    """N-gram to frequency, in rank order."""
    counts = Counter(raw[i : i + n] for raw in map(str.encode, texts) for i in range(len(raw) - n + 1))
    ranked = sorted(counts, key=lambda ngram: (-counts[ngram], ngram))[:length]
    return {ngram: counts[ngram] / counts.total() for ngram in ranked}


def side_by_side(d, c, normalised=False):
    d_mass, c_mass = (sum(d.values()), sum(c.values())) if normalised else (1, 1)
    return [(d.get(ngram, 0) / d_mass, c.get(ngram, 0) / c_mass) for ngram in d | c]


def divergence(pairs):
    return sum(p * math.log2(2 * p / (p + q)) for p, q in pairs if p)


PLAIN_MEASURES = {
    "symmetric-difference": lambda d, c: len(d.keys() ^ c.keys()),
    "keselj": lambda d, c: sum((2 * (p - q) / (p + q)) ** 2 for p, q in side_by_side(d, c)),
    "out-of-place": lambda d, c: sum(
        abs(i - list(c).index(g)) if g in c else len(c) for i, g in enumerate(d)
    ),
    "cosine": lambda d, c: (
        1 - sum(p * q for p, q in side_by_side(d, c)) / math.hypot(*d.values()) / math.hypot(*c.values())
    ),
    "jensen-shannon": lambda d, c: (
        (divergence(side_by_side(d, c, True)) + divergence(side_by_side(c, d, True))) / 2
    ),
    "hellinger": lambda d, c: math.sqrt(sum((p**0.5 - q**0.5) ** 2 for p, q in side_by_side(d, c, True)) / 2),
}


@pytest.mark.parametrize(("n", "length"), [(2, 15), (4, 60), (9, 10_000)])
@pytest.mark.parametrize("measure", PLAIN_MEASURES)
def test_each_measure_equals_its_textbook_form(measure, n, length):
    documents, texts = corpus(30), [document.text for document in corpus(5, seed=1)]
    categories = [plain_profile([d.text for d in documents if k in d.labels], n, length) for k in "abcd"]
    expected = [
        [PLAIN_MEASURES[measure](plain_profile([t], n, length), c) for c in categories] for t in texts
    ]
    found = scores(f"profile:n={n},length={length},pad=false,measure={measure}", documents, texts)
    np.testing.assert_allclose(-found, expected, atol=1e-9)


def test_padding_keeps_a_tiny_category_from_being_nearest_to_everything():
    documents = [*corpus(60), *labelled(z=["a tiny text"])]
    texts = [document.text for document in corpus(20, seed=1)]
    assert (scores("profile:n=4,length=300,pad=false", documents, texts).argmax(axis=1) == 4).all()
    assert (scores("profile:n=4,length=300", documents, texts).argmax(axis=1) != 4).all()


@pytest.mark.parametrize(
    ("lengths", "expected"),
    [([900, 1000, 1200], 900), ([30, 900, 1000, 1200], 900), ([0, 0, 8], 8), ([0], 1)],
)
def test_automatic_length_leaves_tiny_categories_aside(lengths, expected):
    assert automatic_length(np.array(lengths)) == expected


def test_a_text_that_shares_no_ngram_has_no_evidence():
    found = fit("profile:n=3", labelled(a=["apples"], b=["pears"])).score(Texts(["apple", "xyzzy", ""]))
    assert found.evidence.tolist() == [True, False, False]


def test_a_measure_may_divide_by_the_two_lengths_even_without_padding(tmp_path):
    plugin = tmp_path / "shares.py"
    plugin.write_text(
        "def apart(c): return 1 - len(c.document_ranks) / (len(c.document) + c.category_length)"
    )
    found = scores(f"profile:n=3,pad=false,measure={plugin}:apart", labelled(a=["apples"], b=[""]), [""])
    assert found.tolist() == [[-1, -1]]

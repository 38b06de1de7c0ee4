import statistics
from collections import Counter

import numpy as np
import pytest
from ngstore_measures.chi_square import chi_square
from ngstore_measures.delta import cosine_delta, delta
from ngstore_measures.dice import dice
from ngstore_measures.ruzicka import ruzicka
from ngstore_measures.stamatatos import d1, d2
from scipy.spatial import distance

from ngstore.api import Comparison, Profile, Scheme, Texts, Unit
from ngstore.testing import assert_conforms

WORDS = Scheme(Unit("split", "", "1", "words", lambda texts: [text.split() for text in texts]), 1)
DOCUMENT = "the cat and the dog and the bird"
CATEGORIES = ["the cat of the house and the mouse", "a dog and a bone and the yard", "the end of the of"]


def compare(document, categories, index):
    counts = Texts([document, *categories]).count(WORDS)
    ours, *profiles = Profile.each_column(counts, 100, counts.column_sums)
    theirs, whole = profiles[index], Texts([" ".join(categories)]).count(WORDS)
    [corpus] = Profile.each_column(whole, 100, whole.column_sums)
    shared = [(i, theirs.ngrams.index(word)) for i, word in enumerate(ours.ngrams) if word in theirs.ngrams]
    return Comparison(ours, theirs, *np.array(shared, int).reshape(-1, 2).T, len(theirs), profiles, corpus)


def frequencies(text):
    return Counter({word: count / len(text.split()) for word, count in Counter(text.split()).items()})


@pytest.mark.parametrize(
    "name", ["dice", "chi-square", "delta", "delta:features=40", "cosine-delta", "ruzicka", "d1", "d2"]
)
def test_conforms(name):
    assert_conforms("measure", name)


def test_dice():
    # 5 and 6 distinct words, of which "the", "cat" and "and" are shared.
    assert dice(compare(DOCUMENT, CATEGORIES, 0)) == pytest.approx(1 - 6 / 11)


@pytest.mark.parametrize("index", range(3))
def test_chi_square_equals_the_sum_over_all_words(index):
    p, q = frequencies(DOCUMENT), frequencies(CATEGORIES[index])
    expected = sum((p[word] - q[word]) ** 2 / (p[word] + q[word]) for word in p | q) / 2
    assert chi_square(compare(DOCUMENT, CATEGORIES, index)) == pytest.approx(expected)


@pytest.mark.parametrize("index", range(3))
def test_delta_equals_the_mean_difference_of_z_scores(index):
    def z_score(text, word):
        across = [frequencies(category)[word] for category in CATEGORIES]
        return (frequencies(text)[word] - statistics.mean(across)) / statistics.pstdev(across)

    differences = [abs(z_score(DOCUMENT, w) - z_score(CATEGORIES[index], w)) for w in ("the", "of", "and")]
    assert delta(compare(DOCUMENT, CATEGORIES, index), features=3) == pytest.approx(
        statistics.mean(differences)
    )


def test_delta_with_one_category_has_nothing_to_go_by():
    assert delta(compare(DOCUMENT, CATEGORIES[:1], 0)) == 0


@pytest.mark.parametrize("index", range(3))
def test_the_others_equal_their_formulas(index):
    p, q, whole = (frequencies(text) for text in (DOCUMENT, CATEGORIES[index], " ".join(CATEGORIES)))
    c = compare(DOCUMENT, CATEGORIES, index)

    def term(word, other):
        return (2 * (p[word] - other[word]) / (p[word] + other[word])) ** 2

    assert d1(c) == pytest.approx(sum(term(word, q) for word in p))
    assert d2(c) == pytest.approx(sum(term(word, q) * term(word, whole) for word in p))
    assert ruzicka(c) == pytest.approx(1 - (p & q).total() / (p | q).total())
    table = np.array(
        [[frequencies(text)[w] for w in ("the", "of", "and")] for text in (DOCUMENT, *CATEGORIES)]
    )
    z = (table - table[1:].mean(axis=0)) / table[1:].std(axis=0)
    assert cosine_delta(c, features=3) == pytest.approx(distance.cosine(z[0], z[1 + index]))

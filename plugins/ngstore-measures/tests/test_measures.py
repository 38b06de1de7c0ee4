import statistics
from collections import Counter

import numpy as np
import pytest
from ngstore_measures.chi_square import chi_square
from ngstore_measures.delta import delta
from ngstore_measures.dice import dice

from ngstore.api import Comparison, Profile, Scheme, Texts, Unit
from ngstore.testing import assert_conforms

WORDS = Scheme(Unit("split", "", "1", "words", lambda texts: [text.split() for text in texts]), 1)
DOCUMENT = "the cat and the dog and the bird"
CATEGORIES = ["the cat of the house and the mouse", "a dog and a bone and the yard", "the end of the of"]


def compare(document, categories, index):
    counts = Texts([document, *categories]).count(WORDS)
    ours, *profiles = Profile.each_column(counts, 100, counts.column_sums)
    theirs = profiles[index]
    shared = [(i, theirs.ngrams.index(word)) for i, word in enumerate(ours.ngrams) if word in theirs.ngrams]
    return Comparison(ours, theirs, *np.array(shared, int).reshape(-1, 2).T, len(theirs), profiles)


def frequencies(text):
    return Counter({word: count / len(text.split()) for word, count in Counter(text.split()).items()})


@pytest.mark.parametrize("name", ["dice", "chi-square", "delta"])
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

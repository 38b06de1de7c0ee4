"""Out-of-domain detection, which limits the confidence of a text that is unlike the calibration sample."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ngstore.api import Floats, Ints, Ngrams, Scheme, Texts
from ngstore.kernels import wording as kernel
from ngstore.kernels.confidence import Answers, Likeness
from ngstore.models.parsing import parse

#: The quantiles of the sample below which a text is unfamiliar, and below which it is too short.
_UNFAMILIAR, _SHORT = 0.015, 0.005
#: The mean probability that a text of the sample's kind is taken to belong to no category.
_OUT_OF_SCOPE = 0.012
#: How much the log odds of that grow as its likeness, lead and coverage fall by one standard deviation.
_SCOPE_WEIGHTS = np.array([0.5, 0.7, 1.0])
#: With a lower share of distinct word pairs than this, a text repeats itself, unless the sample's do too.
_VARIED = 0.8
#: The name under which calibration caches the first of `vocabularies`.
VOCABULARY = "sample vocabulary"


class Wording(NamedTuple):
    """Features of texts that do not depend on the classifier. Each has an element for each text."""

    #: The length in characters.
    length: Floats
    distinct_words: Floats
    #: The shares of its distinct words, and word pairs, that the sample has.
    known: Floats
    known_pairs: Floats
    #: The share of its word pairs that are distinct: about 1 / r for a text said r times.
    variety: Floats


class Vocabulary:
    """The words and word pairs of the calibration sample, given as their sorted hashes."""

    def __init__(self, sorted_hashes: Ints) -> None:
        self._hashes = kernel.Vocabulary(np.ascontiguousarray(sorted_hashes, np.uint32))
        self._words, self._pairs = schemes()

    def wording(self, texts: Texts) -> Floats:
        """Return a row for each text, with the fields of `Wording`."""
        if texts.part_of:
            batch, places = texts.part_of
            return self.wording(batch)[places]
        words, pairs = texts.distinct(self._words), texts.distinct(self._pairs)
        rows: Floats = self._hashes.wording(words, pairs, texts.lengths)
        return rows


class Vocabularies(NamedTuple):
    """Hashes of words and word pairs."""

    #: Those that are known when a new text is answered.
    whole: Ints
    #: Those that are still known when a text that holds them is left out.
    left_out: Ints

    def within(self, allowed: "Vocabularies") -> "Vocabularies":
        """Keep only the hashes that are `allowed`."""
        return Vocabularies(*(own[np.isin(own, other)] for own, other in zip(self, allowed, strict=True)))


def vocabularies(texts: Texts) -> Vocabularies:
    """Return the sorted hashes of the texts' words and word pairs, and of those that two texts have."""
    one_copy = np.zeros(len(texts), bool)
    one_copy[list({text: row for row, text in enumerate(texts)}.values())] = True
    every, shared = [], []
    for distinct in map(texts.distinct, schemes()):
        stream, firsts = distinct.stream, distinct.firsts[one_copy.repeat(distinct.sizes)]
        tokens = stream.tokens[np.add.outer(firsts, np.arange(distinct.n))]
        # The one or two tokens of an n-gram are read as one number, since numbers sort quickly.
        keys, holders = np.unique(tokens.view(f"u{4 * distinct.n}"), return_counts=True)
        every.append(kernel.hashes(stream.words, keys.view(np.uint32).reshape(-1, distinct.n)))
        shared.append(every[-1][holders > 1])
    return Vocabularies(np.sort(np.concatenate(every)), np.sort(np.concatenate(shared)))


class Familiar(NamedTuple):
    """A model of what the calibration sample's texts are like."""

    #: The range of the logarithm of their numbers of distinct words.
    sizes: Floats
    #: For each out-of-domain feature, linear fits in that size of its mean and of its log spread.
    means: Floats
    spreads: Floats
    #: The likeness below which a text is unfamiliar, and the likeness's standard deviation.
    edge: Floats
    deviation: Floats
    shortest: Floats
    least_variety: Floats
    #: The log odds of being out of scope: an intercept, and weights for the standardised likeness and the
    #: columns of `Ranking.support`. A model file of format 1 lacks them, and has this default.
    scope: Floats = np.array([np.log(0.002), -1.5, 0, 0])

    @staticmethod
    def fit(answers: Answers, wording: Wording, support: Floats) -> "Familiar":
        """Fit it to the sample's held-out answers, with their wording and their support."""
        sizes = np.quantile(np.log(wording.distinct_words), [0.01, 0.99])
        design, features = _design(wording, sizes), answers.out_of_domain()
        means = np.linalg.lstsq(design, features, rcond=1e-8)[0].astype(np.float64)
        errors = np.abs(features - design @ means)
        spreads = np.linalg.lstsq(design, np.log(errors + 0.3 * errors.mean(axis=0) + 1e-3), rcond=1e-8)[0]
        likeness = Likeness(sizes, means, spreads).of(answers)
        # The bounds keep a very uniform sample from making every other text unfamiliar.
        edge, deviation = np.minimum(np.quantile(likeness, _UNFAMILIAR), -3), np.maximum(likeness.std(), 1.5)
        shortest = np.quantile(wording.length, _SHORT)
        least_variety = np.minimum(np.quantile(wording.variety, 0.01), _VARIED)
        scope = _fit_scope(likeness / deviation, support)
        fitted = sizes, means, spreads, edge, deviation, shortest, least_variety, scope
        # Rounded as in `logistic.fit`, so that renaming a category changes nothing.
        return Familiar(
            *(np.atleast_1d(part).astype(np.float32).astype(np.float64).round(9) for part in fitted)
        )


def _fit_scope(likeness: Floats, support: Floats) -> Floats:
    """Return `Familiar.scope` for a sample's standardised likeness and its support.

    The intercept makes the mean probability in the sample `_OUT_OF_SCOPE`, which bounds the confidence that a
    store's own texts lose.
    """
    deviations = np.maximum(support.std(axis=0), 0.2 * support.mean(axis=0))
    weights = -_SCOPE_WEIGHTS / np.append(1, np.where(deviations > 0, deviations, np.inf))
    relative_odds = np.exp(np.minimum(np.c_[likeness, support] @ weights, 50))
    factor = 1e-30
    # Each step is too short, since the probabilities are concave in the factor, so it converges from below.
    for _ in range(50):
        factor *= _OUT_OF_SCOPE / np.mean(factor * relative_odds / (1 + factor * relative_odds))
    return np.array([np.log(factor), *weights])


def _design(wording: Wording, sizes: Floats) -> Floats:
    """Return the design matrix of a regression on a text's size, clipped to the sample's range of sizes."""
    size = np.clip(np.log(wording.distinct_words), *sizes) - sizes.mean()
    return np.stack([np.ones(len(size)), size], 1)


def hashes(ngrams: Ngrams) -> Ints:
    """Return the hashes by which a vocabulary holds these words or word pairs."""
    hashed: Ints = kernel.hashes(ngrams.words, np.ascontiguousarray(ngrams.tokens, np.uint32))
    return hashed


@cache
def schemes() -> list[Scheme]:
    """Return the schemes of words and word pairs, which the default classifier has counted already."""
    return parse("weighted:chars=0").schemes()

"""A classifier with one smoothed backoff language model per category, and a prior (Tantuğ, 2010).

In log space, backing off is a sum. A token starts from the uniform probability, and each level adds its
context's backoff weight. A k-gram that the category has seen also adds the difference between its own log
probability and the backed-off one. A text's log probability is therefore the dot product of its k-gram counts
with a table of weights.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ngstore.api import (
    Bools,
    Counts,
    Floats,
    Ints,
    Level,
    Matcher,
    Reasons,
    Scheme,
    Scores,
    Smoother,
    State,
    Table,
    Texts,
    Training,
    Unit,
    plugin,
    sums,
)

#: Each context leaves at least this much probability for unseen tokens, as in SRILM.
_MIN_UNSEEN_MASS = 3e-6
#: The results of `_links`, for as long as their counts live. A sweep fits many models on the same counts.
_KNOWN_LINKS: WeakKeyDictionary[Counts, WeakKeyDictionary[Counts, tuple[Ints, Ints]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class LanguageModel:
    """The log10 of the prior times the text's probability under each category's n-gram model."""

    unit: Unit = plugin("char")
    order: int = 4
    smoothing: Smoother = plugin("witten-bell")

    per_category = ("*",)

    def __post_init__(self) -> None:
        if self.order < 1:
            raise ValueError("order must be at least 1")

    def schemes(self) -> list[Scheme]:
        return [Scheme(self.unit, n, boundaries=True) for n in range(1, self.order + 1)]

    def fit(self, training: Training) -> "LanguageModelScorer":
        schemes = self.schemes()
        state = training.cached(lambda: estimate([training.counts(s) for s in schemes], self.smoothing))
        return LanguageModelScorer(schemes, state, np.log10(training.sizes / training.sizes.sum()))


@dataclass(frozen=True)
class NaiveBayes(LanguageModel):
    """Multinomial naive Bayes: the language model of word unigrams with Laplace smoothing."""

    unit: Unit = plugin("word")
    order: int = 1
    smoothing: Smoother = plugin("laplace")


def estimate(levels: list[Counts], smoother: Smoother) -> State:
    """Estimate every category's backoff model from its counts of 1-grams, 2-grams and so on.

    The result has a table of log10 weights for each level, under the keys "1", "2" and so on. "per_token"
    holds the log10 probability that each category gives to every token before those weights are added.
    """
    unigrams = levels[0]
    # The start mark has a row but is never predicted; the unknown token is predicted but has no row.
    vocabulary_size = len(unigrams.ngrams)
    # For each entry of each level, these give its prefix's and its suffix's entry in the level below.
    contexts, suffixes = [unigrams.columns], [np.zeros_like(unigrams.columns)]
    for lower, higher in pairwise(levels):
        prefixes, own_suffixes = _links(lower, higher)
        contexts.append(prefixes)
        suffixes.append(own_suffixes)

    weights = [np.zeros(unigrams.width)]
    below = np.array([1 / vocabulary_size])
    for k, level in enumerate(levels):
        counts = level.values.astype(np.float64)
        at_start = level.ngrams.starts_text()[level.rows]
        continuations = counts
        if k + 1 < len(levels):
            continuations = np.where(at_start, counts, np.bincount(suffixes[k + 1], minlength=len(counts)))
        predicted = ~at_start if k == 0 else np.ones(len(counts), bool)
        joint = Level(counts, contexts[k], continuations, vocabulary_size)
        probabilities = _smooth(joint, level.columns, predicted, smoother)

        backed_off = below[suffixes[k]]
        backoff = np.log10(
            (1 - sums(contexts[k], probabilities * predicted, len(weights[k])))
            / (1 - sums(contexts[k], backed_off * predicted, len(weights[k])))
        )
        weights[k] += backoff
        weights.append((np.log10(probabilities / backed_off) - backoff[contexts[k]]) * predicted)
        below = probabilities

    tables = {str(k): level.with_values(weights[k]) for k, level in enumerate(levels, 1)}
    return {"per_token": weights[0] - np.log10(vocabulary_size), **tables}


def _links(lower: Counts, higher: Counts) -> tuple[Ints, Ints]:
    """Map each entry of `higher` to the entries of `lower` for its prefix and its suffix, in its category."""
    known = _KNOWN_LINKS.setdefault(higher, WeakKeyDictionary())
    if lower not in known:
        known[lower] = lower.entries_of(higher, slice(-1)), lower.entries_of(higher, slice(1, None))
    return known[lower]


def _smooth(joint: Level, categories: Ints, predicted: Bools, smoother: Smoother) -> Floats:
    """Return each `predicted` k-gram's probability in its context, smoothing each category separately.

    `joint` holds the k-grams of all the categories, and `categories` says which one each belongs to.
    """
    probabilities = np.ones(len(categories))
    entries = np.flatnonzero(predicted)
    if not len(entries):
        return probabilities
    # numpy sorts narrow integers by radix sort, which is several times faster.
    narrow = categories[entries].astype(np.min_scalar_type(categories.max()))
    entries = entries[narrow.argsort(kind="stable")]
    for own in np.split(entries, np.flatnonzero(np.diff(categories[entries])) + 1):
        # The k-grams are sorted, so those of one context are adjacent.
        contexts = np.cumsum(np.diff(joint.contexts[own], prepend=-1) != 0) - 1
        level = Level(joint.counts[own], contexts, joint.continuations[own], joint.vocabulary_size)
        numerators, denominators = smoother(level)
        min_denominators = np.ceil(sums(contexts, numerators, 0) / (1 - _MIN_UNSEEN_MASS))
        probabilities[own] = numerators / np.maximum(denominators, min_denominators[contexts])
    return probabilities


class LanguageModelScorer:
    """A scorer that computes log10 probabilities from the weights of `estimate`."""

    def __init__(self, schemes: list[Scheme], state: Any, priors: Floats) -> None:
        self._weights: dict[Scheme, Table] = {scheme: state[str(scheme.n)] for scheme in schemes}
        self._matchers = {scheme: Matcher(table) for scheme, table in self._weights.items()}
        self._unigrams = schemes[0]
        self._per_token: Floats = state["per_token"]
        self._priors = priors

    def score(self, texts: Texts) -> Scores:
        tokens = texts.distinct(self._unigrams)
        # Every token is predicted, except the start mark.
        scores = self._priors + np.outer(np.diff(tokens.stream.starts) - 1, self._per_token)
        for scheme, matcher in self._matchers.items():
            matches = matcher.match(texts, scheme)
            scores += matches.dot(matches.distinct.counts)
            if scheme == self._unigrams:
                known = matches.row_lengths > 0
        if tokens.stream.kind != "words":
            known &= tokens.stream.tokens[tokens.firsts] != ord(" ")
        # The two boundary marks are always known, so evidence takes more than two known tokens.
        return Scores(scores, sums(tokens.texts, known, len(texts)) > 2)

    def explain(self, texts: Texts, category: int) -> Reasons:
        parts = {}
        for scheme, weights in self._weights.items():
            counts = texts.count(scheme)
            parts[scheme] = counts.values * weights.select(counts.ngrams).column(category)
        tokens = texts.count(self._unigrams)
        parts[self._unigrams] += tokens.values * ~tokens.ngrams.starts_text() * self._per_token[category]
        return Reasons(parts, float(self._priors[category]))

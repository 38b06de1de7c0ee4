"""One smoothed backoff language model per category, times the prior (Tantuğ, 2010).

In logarithms, backing off is a sum. A token starts from the uniform probability; each level adds its
context's backoff weight, and a k-gram that the category has seen adds the difference between its own
probability and the backed-off one. So a text's log probability is a dot product with its k-gram counts.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ngstore.api import (
    Bools,
    Counts,
    Floats,
    Ints,
    Level,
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

#: The least probability that a context leaves for the tokens it has not seen, as in SRILM.
_LEFT_OVER = 3e-6


@dataclass(frozen=True)
class LanguageModel:
    """log10 of the prior times the text's probability under each category's n-gram model."""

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
        state = training.cached(
            lambda: estimate([training.counts(s) for s in self.schemes()], self.smoothing)
        )
        return LanguageModelScorer(self.schemes(), state, np.log10(training.sizes / training.sizes.sum()))


@dataclass(frozen=True)
class NaiveBayes(LanguageModel):
    """Multinomial naive Bayes: the language model of word unigrams with Laplace smoothing."""

    unit: Unit = plugin("word")
    order: int = 1
    smoothing: Smoother = plugin("laplace")


def estimate(levels: list[Counts], smoother: Smoother) -> State:
    """A table of log10 weights per level, and what every token costs each category besides."""
    unigrams = levels[0]
    # The start mark has a row but is never predicted; the unknown token is predicted but has no row.
    vocabulary_size = len(unigrams.ngrams)
    contexts = [unigrams.columns, *(_entries(low, high, slice(-1)) for low, high in pairwise(levels))]
    suffixes = [
        np.zeros_like(unigrams.columns),
        *(_entries(*pair, slice(1, None)) for pair in pairwise(levels)),
    ]

    weights = [np.zeros(unigrams.width)]
    below = np.array([1 / vocabulary_size])
    for k, level in enumerate(levels):
        counts = level.values.astype(np.float64)
        at_start = level.ngrams.starts_text()[level.rows]
        continuations = counts
        if k + 1 < len(levels):
            continuations = np.where(at_start, counts, np.bincount(suffixes[k + 1], minlength=len(counts)))
        predicted = ~at_start if k == 0 else np.ones(len(counts), bool)
        whole = Level(counts, contexts[k], continuations, vocabulary_size)
        probabilities = _smooth(whole, level.columns, predicted, smoother)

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


def _entries(lower: Counts, higher: Counts, part: slice) -> Ints:
    """For each entry of `higher`, the entry of `lower` that has `part` of its n-gram and its category."""
    rows = lower.ngrams.find(higher.ngrams, part)[higher.rows]
    cells = lower.rows.astype(np.int64) * lower.width + lower.columns
    return cells.searchsorted(rows * lower.width + higher.columns)


def _smooth(whole: Level, categories: Ints, predicted: Bools, smoother: Smoother) -> Floats:
    """The probability of each `predicted` k-gram in its context, one category at a time."""
    probabilities = np.ones(len(categories))
    entries = np.flatnonzero(predicted)
    entries = entries[categories[entries].argsort(kind="stable")]
    for own in np.split(entries, np.flatnonzero(np.diff(categories[entries])) + 1) if len(entries) else []:
        # The k-grams are sorted, so those of one context stand together.
        contexts = np.cumsum(np.diff(whole.contexts[own], prepend=-1) != 0) - 1
        level = Level(whole.counts[own], contexts, whole.continuations[own], whole.vocabulary_size)
        numerators, denominators = smoother(level)
        least = np.ceil(sums(contexts, numerators, 0) / (1 - _LEFT_OVER))
        probabilities[own] = numerators / np.maximum(denominators, least[contexts])
    return probabilities


class LanguageModelScorer:
    def __init__(self, schemes: list[Scheme], state: Any, priors: Floats) -> None:
        self._weights: dict[Scheme, Table] = {scheme: state[str(scheme.n)] for scheme in schemes}
        self._unigrams = schemes[0]
        self._per_token: Floats = state["per_token"]
        self._priors = priors

    def score(self, texts: Texts) -> Scores:
        tokens = texts.count(self._unigrams)
        scores = self._priors + np.outer(tokens.column_sums - 1, self._per_token)
        for scheme, weights in self._weights.items():
            scores += texts.count(scheme).dot(weights)
        known = self._weights[self._unigrams].ngrams.find(tokens.ngrams) >= 0
        if tokens.ngrams.kind != "words":
            known &= tokens.ngrams.tokens[:, 0] != ord(" ")
        # Every text has the two boundary marks in common with the training texts.
        return Scores(scores, sums(tokens.columns, known[tokens.rows], len(texts)) > 2)

    def explain(self, texts: Texts, category: int) -> Reasons:
        parts = {}
        for scheme, weights in self._weights.items():
            seen = texts.count(scheme)
            parts[scheme] = seen.values * weights.select(seen.ngrams).column(category)
        tokens = texts.count(self._unigrams)
        parts[self._unigrams] += tokens.values * ~tokens.ngrams.starts_text() * self._per_token[category]
        return Reasons(parts, float(self._priors[category]))

"""The default classifier, which learns for each store how to combine several votes on `weighted`'s counts.

Only the combination is fitted, on a sample of bounded size, so the first answer after an update stays quick.
The "base" scores in this module are those that `weighted` gives.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ngstore.api import (
    Counts,
    Floats,
    Reasons,
    Scheme,
    Scorer,
    Scores,
    State,
    Texts,
    Training,
    Unit,
    plugin,
    sums,
    with_copies,
)
from ngstore.classifiers import left_out, mixing, votes
from ngstore.classifiers.weighted import Weighted, sublinear

#: The L2 penalties on the weights of the base score and of the category's size.
BASE_PENALTY, SIZE_PENALTY = 0.1, 15.0
#: The penalty on the votes is doubled when a typical category has this many documents.
SMALL_CATEGORY = 15
#: An audit holds the features of at most this many (text, category) pairs in memory at a time.
_CELLS = 200_000


@dataclass(frozen=True)
class Stacked:
    """Several votes from the same counts as `weighted`, mixed by weights that are learnt for each store."""

    unit: Unit = plugin("word")
    words: int = 2
    char_unit: Unit = plugin("char")
    chars: int = 5
    penalty: float = 4.0
    balance: float = 0.1

    per_category = ("biases",)

    def __post_init__(self) -> None:
        if self.words < 1 or self.chars < 0 or self.penalty <= 0:
            raise ValueError("words and penalty must be above 0, and chars at least 0")

    @property
    def base(self) -> Weighted:
        """Return the `weighted` classifier that has the same schemes."""
        return Weighted(self.unit, self.words, self.char_unit, self.chars)

    def schemes(self) -> list[Scheme]:
        return self.base.schemes()

    def fit(self, training: Training) -> Scorer:
        """Fit the mix of the votes. Fall back on `weighted` if there is too little to learn from."""
        learner = _Learner(self, training)
        state = training.cached(learner.state)
        return StackedScorer(self, training, learner, state) if state else self.base.fit(training)


def _normaliser(base: Floats) -> Floats:
    """Return the divisor that brings each text's votes to a similar scale, from its best base score.

    The exponent is below 1, so a text with more evidence still gets larger scores.
    """
    return np.asarray((base.max(axis=1, keepdims=True, initial=0) + 0.2) ** 0.75)


class _Learner:
    """The fitting of the mix. It scores the sample once, for both the mix and calibration."""

    def __init__(self, options: Stacked, training: Training) -> None:
        self._options = options
        self._training = training

    def state(self) -> State:
        """Return the fitted weights and biases to cache, or nothing if no mix could be fitted."""
        mix, _ = self.learnt
        return {"weights": mix.weights, "biases": mix.biases} if mix else {}

    @cached_property
    def learnt(self) -> tuple[mixing.Mix | None, Floats]:
        """Fit the mix, and return it with the sample's leave-one-out base scores."""
        sample = self._training.sample()
        if len(sample) < mixing.MIN_DOCUMENTS:
            return None, np.zeros(0)
        features, base = self.features(Texts(example.text for example in sample), with_copies(sample))
        # Leave-one-out leaks the label of a small category, so regularise more.
        typical_size = np.median([self._training.sizes[list(example.labels)].max() for example in sample])
        penalty = self._options.penalty * (1 + (SMALL_CATEGORY / typical_size) ** 2)
        penalties = np.append(np.full(features.shape[2] - 2, penalty), [BASE_PENALTY, SIZE_PENALTY])
        scaled = np.arange(len(penalties)) < len(penalties) - 1
        return mixing.learn(features, base, sample, penalties, scaled), base

    def features(self, texts: Texts, labels: Sequence[tuple[int, ...]]) -> tuple[Any, Floats]:
        """Compute the leave-one-out features and base scores of training texts.

        The features are indexed by text, category and feature. They are each scheme's votes, then the base
        score, and then the logarithm of the category's size. A category that has no other document gets a
        base score of -inf.
        """
        training, base = self._training, self._options.base
        own = left_out.own_documents(labels, len(training.categories))
        sizes, scheme_weights, vote_count = training.sizes - own, base.scheme_weights(), len(votes.VOTES)
        features = np.zeros((*own.shape, len(scheme_weights) * vote_count + 2), np.float32)
        scores, totals = np.zeros(own.shape), []
        for index, (scheme, scheme_weight) in enumerate(scheme_weights.items()):
            counts = texts.count(scheme)
            totals.append(training.totals(scheme).documents - own * counts.document_sums[:, None])
            stored = training.lookup(scheme, counts.ngrams)
            summed = votes.left_out_sums(base, counts, stored, own, totals[-1], sizes)
            features[:, :, index * vote_count : (index + 1) * vote_count] = summed
            scores += scheme_weight * summed[:, :, 0]
        scores *= base.category_scale(totals[0])
        features[:, :, -2] = scores
        features /= _normaliser(scores)[:, :, None]
        # These are the full sizes, because a size that is one document short would leak the label.
        features[:, :, -1] = np.log(training.sizes)
        return features, np.where(sizes > 0, scores, -np.inf)


class StackedScorer:
    """A scorer that adds up the votes with their fitted weights."""

    def __init__(self, options: Stacked, training: Training, learner: _Learner, state: Any) -> None:
        self._base = options.base
        self._training = training
        self._learner = learner
        self._scheme_weights = self._base.scheme_weights()
        self._totals = {scheme: training.totals(scheme).documents for scheme in self._scheme_weights}
        self._scale = self._base.category_scale(next(iter(self._totals.values())))
        self._weights, self._biases = state["weights"], state["biases"]
        *_, self._base_weight, size_weight = self._weights
        by_scheme = self._weights[:-2].reshape(-1, len(votes.VOTES))
        self._vote_weights = dict(zip(self._scheme_weights, by_scheme, strict=True))
        self._background = {
            scheme: votes.background_terms(totals, len(totals)) @ self._vote_weights[scheme]
            for scheme, totals in self._totals.items()
        }
        self._prior = self._biases + size_weight * np.log(training.sizes)
        self._class_balance_offset = -options.balance * np.log(training.sizes)

    def score(self, texts: Texts) -> Scores:
        return self._final_scores(*self._mixed_and_base_scores(texts))

    def explain(self, texts: Texts, category: int) -> Reasons:
        mixed, base = self._mixed_and_base_scores(texts)
        parts = {}
        for scheme, scheme_weight in self._scheme_weights.items():
            counts = texts.count(scheme)
            born, others = self._vote_tables(scheme, counts)
            weight_in_base = self._base_weight * scheme_weight * self._scale[category]
            born_weight = self._vote_weights[scheme][0] + weight_in_base
            terms = born_weight * sublinear(counts).values * born.column(category) + others.column(category)
            background = (born.row_lengths > 0) * self._background[scheme][category]
            parts[scheme] = (terms + background) / _normaliser(base)[0]
        mean = (mixed + self._class_balance_offset).mean()
        return Reasons(parts, float((self._prior + self._class_balance_offset)[category] - mean))

    def score_left_out(self, texts: Texts, labels: Sequence[tuple[int, ...]]) -> Scores:
        """Score each training text with its own documents subtracted. The mix is not fitted again."""
        step, parts = max(_CELLS // len(self._scale), 1), []
        for first in range(0, max(len(texts), 1), step):
            batch = slice(first, first + step)
            features, base = self._learner.features(Texts(list(texts)[batch]), labels[batch])
            parts.append((features @ self._weights + self._biases, base))
        return self._final_scores(*map(np.concatenate, zip(*parts, strict=True)))

    def score_sample(self) -> Scores:
        """Return the held-out scores of the sample, which fitting the mix has already computed."""
        mix, base = self._learner.learnt
        assert mix
        return self._final_scores(mix.scores, base)

    def _mixed_and_base_scores(self, texts: Texts) -> tuple[Floats, Floats]:
        """Return the weighted sum of the texts' features, and their base scores."""
        mixed, base = np.zeros((2, len(texts), len(self._scale)))
        for scheme, scheme_weight in self._scheme_weights.items():
            counts = texts.count(scheme)
            tables = self._vote_tables(scheme, counts)
            born = sublinear(counts).dot(tables.born)
            known = sums(counts.columns, (tables.born.row_lengths > 0)[counts.rows], len(texts))
            base += scheme_weight * born * self._scale
            mixed += self._vote_weights[scheme][0] * born + known[:, None] * self._background[scheme]
            mixed += counts.with_values(counts.documents).dot(tables.others)
        return (mixed + self._base_weight * base) / _normaliser(base) + self._prior, base

    def _final_scores(self, mixed: Floats, base: Floats) -> Scores:
        """Add the class balance offset, and centre each text's scores on 0.

        A category that leave-one-out has emptied is ranked last.
        """
        nonempty, scores = np.isfinite(base), mixed + self._class_balance_offset
        category_count = np.maximum(nonempty.sum(axis=1, keepdims=True), 1)
        scores -= (scores * nonempty).sum(axis=1, keepdims=True) / category_count
        lowest = np.where(nonempty, scores, 0).min(axis=1, keepdims=True, initial=0)
        strength = base.max(axis=1, initial=0)
        return Scores(np.where(nonempty, scores, lowest - 1), strength > 0, strength=strength)

    def _vote_tables(self, scheme: Scheme, counts: Counts) -> votes.Tables:
        """Look up the texts' n-grams, and return the votes' terms for them."""
        stored, sizes = self._training.lookup(scheme, counts.ngrams), self._training.sizes
        return votes.tables(self._base, stored, self._totals[scheme], sizes, self._vote_weights[scheme])

"""The default classifier: several formulas over `weighted`'s counts, mixed as suits each store.

Only the mix is fitted, on a sample of bounded size, so the first answer after an update stays quick.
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
from ngstore.classifiers.weighted import Weighted, damped

#: The penalties on the weights of `weighted`'s own score and of a category's size.
OWN_PENALTY, SIZE_PENALTY = 0.1, 15.0
#: With this many documents to a category, the other penalty is doubled.
SMALL_CATEGORY = 15
#: How many pairs of a text and a category have their features in memory at a time, in an audit.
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
        return Weighted(self.unit, self.words, self.char_unit, self.chars)

    def schemes(self) -> list[Scheme]:
        return self.base.schemes()

    def fit(self, training: Training) -> Scorer:
        learner = _Learner(self, training)
        state = training.cached(learner.state)
        return StackedScorer(self, training, learner, state) if state else self.base.fit(training)


def _divisor(base: Floats) -> Floats:
    """Brings each text's sums near one scale, from `weighted`'s scores. More evidence still counts more."""
    return np.asarray((base.max(axis=1, keepdims=True, initial=0) + 0.2) ** 0.75)


class _Learner:
    """Makes one pass over the sample, for the mix and for calibration."""

    def __init__(self, options: Stacked, training: Training) -> None:
        self._options = options
        self._training = training

    def state(self) -> State:
        return {"weights": mix.weights, "biases": mix.biases} if (mix := self.learnt[0]) else {}

    @cached_property
    def learnt(self) -> tuple[mixing.Mix | None, Floats]:
        """With `weighted`'s scores for the sample."""
        sample = self._training.sample()
        if len(sample) < mixing.FEWEST:
            return None, np.zeros(0)
        features, base = self.features(Texts(example.text for example in sample), with_copies(sample))
        # A small category is marked by the loss of a document, and the votes must not learn to see that.
        typical_size = np.median([self._training.sizes[list(example.labels)].max() for example in sample])
        penalty = self._options.penalty * (1 + (SMALL_CATEGORY / typical_size) ** 2)
        penalties = np.append(np.full(features.shape[2] - 2, penalty), [OWN_PENALTY, SIZE_PENALTY])
        scaled = np.arange(len(penalties)) < len(penalties) - 1
        return mixing.learn(features, base, sample, penalties, scaled), base

    def features(self, texts: Texts, labels: Sequence[tuple[int, ...]]) -> tuple[Any, Floats]:
        """Of training texts, each as if it were not stored.

        By text and category: each scheme's votes, `weighted`'s score, and the log of the category's size.
        Then `weighted`'s scores as they are, with -inf for a category that has no other document.
        """
        training, base = self._training, self._options.base
        own = left_out.own_documents(labels, len(training.categories))
        sizes, shares, count = training.sizes - own, base.shares(), len(votes.NAMES)
        features = np.zeros((*own.shape, len(shares) * count + 2), np.float32)
        scores, totals = np.zeros(own.shape), []
        for place, (scheme, share) in enumerate(shares.items()):
            seen = texts.count(scheme)
            totals.append(training.totals(scheme).documents - own * seen.document_sums[:, None])
            summed = votes.left_out_sums(
                base, seen, training.lookup(scheme, seen.ngrams), own, totals[-1], sizes
            )
            features[:, :, place * count : (place + 1) * count] = summed
            scores += share * summed[:, :, 0]
        scores *= base.scale(totals[0])
        features[:, :, -2] = scores
        features /= _divisor(scores)[:, :, None]
        # The whole sizes: among equal categories, the one that had lost a document would give itself away.
        features[:, :, -1] = np.log(training.sizes)
        return features, np.where(sizes > 0, scores, -np.inf)


class StackedScorer:
    def __init__(self, options: Stacked, training: Training, learner: _Learner, state: Any) -> None:
        self._base = options.base
        self._training = training
        self._learner = learner
        self._shares = self._base.shares()
        self._totals = {scheme: training.totals(scheme).documents for scheme in self._shares}
        self._scale = self._base.scale(next(iter(self._totals.values())))
        self._weights, self._biases = state["weights"], state["biases"]
        self._vote_weights = dict(
            zip(self._shares, self._weights[:-2].reshape(-1, len(votes.NAMES)), strict=True)
        )
        self._everywhere = {
            scheme: votes.terms_everywhere(totals, len(totals)) @ self._vote_weights[scheme]
            for scheme, totals in self._totals.items()
        }
        self._prior = self._biases + self._weights[-1] * np.log(training.sizes)
        self._favour = -options.balance * np.log(training.sizes)

    def score(self, texts: Texts) -> Scores:
        return self._finished(*self._summed(texts))

    def explain(self, texts: Texts, category: int) -> Reasons:
        mixed, base = self._summed(texts)
        parts = {}
        for scheme, share in self._shares.items():
            seen = texts.count(scheme)
            born, others = self._tables(scheme, seen)
            born_weight = self._vote_weights[scheme][0] + self._weights[-2] * share * self._scale[category]
            terms = born_weight * damped(seen).values * born.column(category) + others.column(category)
            parts[scheme] = (terms + (born.row_lengths > 0) * self._everywhere[scheme][category]) / _divisor(
                base
            )[0]
        return Reasons(parts, float((self._prior + self._favour)[category] - (mixed + self._favour).mean()))

    def score_left_out(self, texts: Texts, labels: Sequence[tuple[int, ...]]) -> Scores:
        """The mix stays as it was learnt."""
        step, parts = max(_CELLS // len(self._scale), 1), []
        for some in (slice(first, first + step) for first in range(0, max(len(texts), 1), step)):
            features, base = self._learner.features(Texts(list(texts)[some]), labels[some])
            parts.append((features @ self._weights + self._biases, base))
        return self._finished(*map(np.concatenate, zip(*parts, strict=True)))

    def score_sample(self) -> Scores:
        mix, base = self._learner.learnt
        assert mix
        return self._finished(mix.scores, base)

    def _summed(self, texts: Texts) -> tuple[Floats, Floats]:
        """The mixed scores, and `weighted`'s."""
        mixed, base = np.zeros((2, len(texts), len(self._scale)))
        for scheme, share in self._shares.items():
            seen = texts.count(scheme)
            tables = self._tables(scheme, seen)
            born = damped(seen).dot(tables.born)
            known = sums(seen.columns, (tables.born.row_lengths > 0)[seen.rows], len(texts))
            base += share * born * self._scale
            mixed += self._vote_weights[scheme][0] * born + known[:, None] * self._everywhere[scheme]
            mixed += seen.with_values(seen.documents).dot(tables.others)
        return (mixed + self._weights[-2] * base) / _divisor(base) + self._prior, base

    def _finished(self, mixed: Floats, base: Floats) -> Scores:
        """Centred on 0. A category that is left with no document comes last."""
        there, scores = np.isfinite(base), mixed + self._favour
        scores -= (scores * there).sum(axis=1, keepdims=True) / np.maximum(
            there.sum(axis=1, keepdims=True), 1
        )
        lowest = np.where(there, scores, 0).min(axis=1, keepdims=True, initial=0)
        strength = base.max(axis=1, initial=0)
        return Scores(np.where(there, scores, lowest - 1), strength > 0, strength=strength)

    def _tables(self, scheme: Scheme, seen: Counts) -> votes.Tables:
        stored, sizes = self._training.lookup(scheme, seen.ngrams), self._training.sizes
        return votes.tables(self._base, stored, self._totals[scheme], sizes, self._vote_weights[scheme])

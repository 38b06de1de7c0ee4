"""Burrows's Delta and Cosine Delta, which need statistics across all the categories."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from ngstore.api import Comparison, Floats, Profile, measure


@measure(symmetric=True, zero_on_self=True)
def delta(c: Comparison, *, features: int = 150) -> float:
    """The mean difference in z-score over the `features` commonest n-grams (Burrows)."""
    style = _style(tuple(c.categories), features)
    differences = np.abs(style.scaled(c.document) - style.scaled(c.category))
    return float(differences.sum()) / max(len(differences), 1)


@measure(symmetric=True)
def cosine_delta(c: Comparison, *, features: int = 150) -> float:
    """One minus the cosine between the z-scores of the `features` commonest n-grams."""
    style = _style(tuple(c.categories), features)
    ours, theirs = style.scaled(c.document), style.scaled(c.category)
    lengths = float(np.sqrt((ours @ ours) * (theirs @ theirs)))
    return 1 - float(ours @ theirs) / lengths if lengths else 1.0


class _Style:
    """The commonest n-grams, and how much each one's frequency varies between the categories."""

    def __init__(self, categories: Sequence[Profile], features: int) -> None:
        if features < 1:
            raise ValueError("features must be at least 1")
        totals: dict[str, float] = defaultdict(float)
        for category in categories:
            for ngram, frequency in zip(category.ngrams, category.frequencies.tolist(), strict=True):
                totals[ngram] += frequency
        self._ngrams = heapq.nsmallest(features, totals, key=lambda ngram: (-totals[ngram], ngram))
        table = np.array([self._frequencies(category) for category in categories])
        # An n-gram that every category uses alike has no z-score.
        self._varies = np.ptp(table, axis=0) > 0
        self._means = table.mean(axis=0)[self._varies]
        self._deviations = table.std(axis=0)[self._varies]
        # A profile meets many others, but must not be kept alive for that.
        self._scaled: WeakKeyDictionary[Profile, Floats] = WeakKeyDictionary()

    def scaled(self, profile: Profile) -> Floats:
        """Its z-scores."""
        if profile not in self._scaled:
            self._scaled[profile] = (
                self._frequencies(profile)[self._varies] - self._means
            ) / self._deviations
        return self._scaled[profile]

    def _frequencies(self, profile: Profile) -> Floats:
        own = dict(zip(profile.ngrams, profile.frequencies.tolist(), strict=True))
        return np.array([own.get(ngram, 0.0) for ngram in self._ngrams])


_style = lru_cache(maxsize=2)(_Style)

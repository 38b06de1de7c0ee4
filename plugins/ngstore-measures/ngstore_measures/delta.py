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
    """Compute the mean absolute difference in z-score of the `features` commonest n-grams (Burrows)."""
    standardiser = _standardiser_for(tuple(c.categories), features)
    differences = np.abs(standardiser.z_scores(c.document) - standardiser.z_scores(c.category))
    return float(differences.sum()) / max(len(differences), 1)


@measure(symmetric=True)
def cosine_delta(c: Comparison, *, features: int = 150) -> float:
    """Compute one minus the cosine between the z-scores of the `features` commonest n-grams."""
    standardiser = _standardiser_for(tuple(c.categories), features)
    ours, theirs = standardiser.z_scores(c.document), standardiser.z_scores(c.category)
    lengths = float(np.sqrt((ours @ ours) * (theirs @ theirs)))
    return 1 - float(ours @ theirs) / lengths if lengths else 1.0


class _Standardiser:
    """The commonest n-grams, with the mean and deviation of their frequencies across the categories."""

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
        # A document is compared with every category. The keys are weak so that its profile can be freed.
        self._z_scores: WeakKeyDictionary[Profile, Floats] = WeakKeyDictionary()

    def z_scores(self, profile: Profile) -> Floats:
        """Return the z-scores of a profile's frequencies, computing them once for each profile."""
        if profile not in self._z_scores:
            frequencies = self._frequencies(profile)[self._varies]
            self._z_scores[profile] = (frequencies - self._means) / self._deviations
        return self._z_scores[profile]

    def _frequencies(self, profile: Profile) -> Floats:
        """Return a profile's frequency for each of the commonest n-grams."""
        own = dict(zip(profile.ngrams, profile.frequencies.tolist(), strict=True))
        return np.array([own.get(ngram, 0.0) for ngram in self._ngrams])


_standardiser_for = lru_cache(maxsize=2)(_Standardiser)

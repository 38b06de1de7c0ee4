"""Confidence intervals for a run's figures, and for the differences between two runs.

They rest on the jackknife: how far a figure moves when each test document in turn is left out. Percentiles of
a bootstrap fall short with few documents a category, since a resample loses whole categories.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ngstore.api import Floats, sums
from ngstore.evaluation import metrics
from ngstore.storage.tables.runs import Outcome

#: Macro-F1 runs low on small categories, and there the jackknife sees only about half of that bias.
_BIAS_ALLOWANCE = 2
#: Each fold's documents train the other folds' models, so their answers are right or wrong together.
DEPENDENCE_OF_FOLDS = 2


@dataclass(frozen=True)
class Estimate:
    value: float
    #: The figure without each test document in turn.
    left_out: Floats
    #: How many equally weighted documents the figure rests on, at most.
    documents: float
    #: How many times the variance of independent answers it has.
    dependence: float = 1

    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, for the number of documents that would give this variance."""
        value, variance, z = self.value, self._variance, NormalDist().inv_cdf(0.975)
        spread = value * (1 - value)
        size = min(spread / variance, self.documents) if spread and variance else self.documents
        size /= self.dependence

        def bound(share: float, side: int) -> float:
            share = min(max(share, 0), 1)
            reach = z * math.sqrt(share * (1 - share) / size + (z / size) ** 2 / 4)
            return (share + z**2 / size / 2 + side * reach) / (1 + z**2 / size)

        low, high = self._with_bias
        return max(min(bound(low, -1), value), 0.0), min(max(bound(high, 1), value), 1.0)

    def interval_of_gain(self, before: "Estimate", tail: float = 0.025) -> tuple[float, float]:
        """For this figure less `before`, on the same documents in order. Each end misses by `tail`."""
        documents = min(self.documents, before.documents)
        gain = Estimate(self.value - before.value, self.left_out - before.left_out, documents)
        # Half a document is taken to have flipped each way, so that a few flips prove nothing.
        variance = (gain._variance + 1 / documents**2) * max(self.dependence, before.dependence)
        reach = NormalDist().inv_cdf(1 - tail) * math.sqrt(variance)
        low, high = gain._with_bias
        return max(low - reach, -1.0), min(high + reach, 1.0)

    @property
    def standard_error(self) -> float:
        return math.sqrt(self._variance)

    @property
    def _variance(self) -> float:
        return float((len(self.left_out) - 1) * self.left_out.var())

    @property
    def _with_bias(self) -> list[float]:
        bias = (len(self.left_out) - 1) * (float(self.left_out.mean()) - self.value)
        return sorted([self.value, self.value - _BIAS_ALLOWANCE * bias])


def estimates(outcomes: Sequence[Outcome]) -> dict[str, Estimate]:
    """By the name of the metric."""
    columns: dict[str, int] = {}
    cells = [
        (row, columns.setdefault(v.category, len(columns)), v.expected and v.predicted)
        for row, outcome in enumerate(outcomes)
        for v in outcome.verdicts
    ]
    rows, categories, hits = np.array(cells).T
    claims, size = hits + 1, len(outcomes)  # a label is claimed once if expected, and once if predicted

    exact = sums(rows, 1 - hits, size) == 0
    accuracy = (exact.sum() - exact) / max(size - 1, 1)
    micro = _f1(hits.sum() - sums(rows, hits, size), claims.sum() - sums(rows, claims, size))

    all_hits, all_claims = sums(categories, hits, 0), sums(categories, claims, 0)
    f1, claims_left = _f1(all_hits, all_claims), all_claims[categories] - claims
    change = sums(rows, _f1(all_hits[categories] - hits, claims_left) - f1[categories], size)
    macro = (f1.sum() + change) / np.maximum(len(f1) - sums(rows, claims_left == 0, size), 1)
    # Every category weighs the same in macro-F1, so the small ones decide how much it rests on.
    balanced_size = min(len(f1) ** 2 / float((2 / all_claims).sum()), size)

    # Testing the same documents again steadies a figure, but says no more about other documents.
    dependence = DEPENDENCE_OF_FOLDS * metrics.repeats_in(outcomes) if outcomes[0].fold else 1
    figures = metrics.figures(outcomes)
    return {
        "accuracy": Estimate(figures.accuracy, accuracy, size, dependence),
        "micro_f1": Estimate(figures.micro_f1, micro, size, dependence),
        "macro_f1": Estimate(figures.macro_f1, macro, balanced_size, dependence),
    }


def _f1(hits: Floats, claims: Floats) -> Floats:
    return 2 * hits / np.maximum(claims, 1)

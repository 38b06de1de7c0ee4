"""Confidence intervals for a run's metrics, and for the differences between two runs.

They use the jackknife, which measures how far a metric moves when each test document is left out in turn.
Bootstrap percentiles are too narrow when categories have few documents, because a resample loses whole
categories.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ngstore.api import Floats, Ints, sums
from ngstore.evaluation import metrics
from ngstore.storage.tables.runs import Outcome

#: Macro-F1 is biased downwards on small categories, and the jackknife detects only about half of that.
_BIAS_ALLOWANCE = 2
#: The variance is multiplied by this in cross-validation. Each fold's documents train the other folds'
#: models, so their errors are correlated.
DEPENDENCE_OF_FOLDS = 2


@dataclass(frozen=True)
class Estimate:
    """A metric's value, with the jackknife samples from which its uncertainty is computed."""

    value: float
    #: The metric's value with each test document left out in turn.
    left_out: Floats
    #: The upper limit of the effective sample size.
    documents: float
    #: The factor by which the variance exceeds that of independent answers.
    dependence: float = 1
    #: For a replay, the block of consecutive documents that each test document is in.
    blocks: Ints | None = None

    def interval(self) -> tuple[float, float]:
        """Return the 95% Wilson interval, for the effective sample size that the variance implies."""
        value, variance, z = self.value, self._variance, NormalDist().inv_cdf(0.975)
        spread = value * (1 - value)
        size = min(spread / variance, self.documents) if spread and variance else self.documents
        size /= self.dependence * serial_dependence(self.left_out, self.blocks)

        def bound(share: float, side: int) -> float:
            share = min(max(share, 0), 1)
            margin = z * math.sqrt(share * (1 - share) / size + (z / size) ** 2 / 4)
            return (share + z**2 / size / 2 + side * margin) / (1 + z**2 / size)

        low, high = self._bias_range
        return max(min(bound(low, -1), value), 0.0), min(max(bound(high, 1), value), 1.0)

    def interval_of_gain(self, before: "Estimate", tail: float = 0.025) -> tuple[float, float]:
        """Return the confidence interval of this metric minus `before`.

        The probability beyond each end is `tail`. Both estimates must come from the same documents in order.
        """
        documents = min(self.documents, before.documents)
        gain = Estimate(self.value - before.value, self.left_out - before.left_out, documents)
        # Add the variance of half a changed answer in each direction, so that a few changes prove nothing.
        variance = (gain._variance + 1 / documents**2) * max(self.dependence, before.dependence)
        variance *= serial_dependence(gain.left_out, before.blocks if self.blocks is None else self.blocks)
        margin = NormalDist().inv_cdf(1 - tail) * math.sqrt(variance)
        low, high = gain._bias_range
        return max(low - margin, -1.0), min(high + margin, 1.0)

    @property
    def standard_error(self) -> float:
        return math.sqrt(self._variance)

    @property
    def _variance(self) -> float:
        """The jackknife estimate of the metric's variance."""
        return float((len(self.left_out) - 1) * self.left_out.var())

    @property
    def _bias_range(self) -> list[float]:
        """The value and the bias-corrected value, in ascending order."""
        bias = (len(self.left_out) - 1) * (float(self.left_out.mean()) - self.value)
        return sorted([self.value, self.value - _BIAS_ALLOWANCE * bias])


def estimates(outcomes: Sequence[Outcome]) -> dict[str, Estimate]:
    """Return the estimates of accuracy, micro-F1 and macro-F1, by the name of the metric."""
    columns: dict[str, int] = {}
    cells = [
        (row, columns.setdefault(v.category, len(columns)), v.expected and v.predicted)
        for row, outcome in enumerate(outcomes)
        for v in outcome.verdicts
    ]
    rows, categories, true_positives = np.array(cells).T
    size = len(outcomes)
    # F1's denominator counts a label once if it is expected, and once more if it is predicted.
    label_counts = true_positives + 1

    # Each of the three arrays holds the metric with one document left out at a time.
    exact = sums(rows, 1 - true_positives, size) == 0
    accuracy = (exact.sum() - exact) / max(size - 1, 1)
    other_positives = true_positives.sum() - sums(rows, true_positives, size)
    micro = f1_score(other_positives, label_counts.sum() - sums(rows, label_counts, size))

    category_positives = sums(categories, true_positives, 0)
    category_counts = sums(categories, label_counts, 0)
    f1 = f1_score(category_positives, category_counts)
    counts_left = category_counts[categories] - label_counts
    f1_left = f1_score(category_positives[categories] - true_positives, counts_left)
    change = sums(rows, f1_left - f1[categories], size)
    macro = (f1.sum() + change) / np.maximum(len(f1) - sums(rows, counts_left == 0, size), 1)
    # All categories weigh the same in macro-F1, so the small ones limit its effective sample size.
    balanced_size = min(len(f1) ** 2 / float((2 / category_counts).sum()), size)

    # Repeats reduce the noise of the folds, but add no information about other documents.
    dependence = DEPENDENCE_OF_FOLDS * metrics.repeats_in(outcomes) if outcomes[0].fold else 1
    figures, blocks = metrics.figures(outcomes), blocks_of(outcomes)
    return {
        "accuracy": Estimate(figures.accuracy, accuracy, size, dependence, blocks),
        "micro_f1": Estimate(figures.micro_f1, micro, size, dependence, blocks),
        "macro_f1": Estimate(figures.macro_f1, macro, balanced_size, dependence, blocks),
    }


def blocks_of(outcomes: Sequence[Outcome]) -> Ints | None:
    """Put a replay's n outcomes in about √n blocks of consecutive ones. Other runs have no blocks."""
    if outcomes[0].turn is None:
        return None
    turns: Ints = np.array([outcome.turn for outcome in outcomes])
    return turns * math.isqrt(len(turns)) // len(turns)


def serial_dependence(values: Floats, blocks: Ints | None) -> float:
    """Return the factor, at least 1, by which the variance of a mean exceeds that of independent values.

    Similar documents arrive in bursts, so a replay's errors come together. The method of batch means measures
    that by how much more the blocks vary than their members do.
    """
    if blocks is None or not blocks.any() or not np.ptp(values):
        return 1.0
    deviations = values - values.mean()
    between = (sums(blocks, deviations, 0) ** 2 / np.bincount(blocks)).sum() / blocks.max()
    return max(float(between / deviations.var(ddof=1)), 1.0)


def f1_score(true_positives: Floats, label_counts: Floats) -> Floats:
    """Return F1, given the true positives and the number of expected plus predicted labels."""
    return 2 * true_positives / np.maximum(label_counts, 1)

"""Precision, recall and F1."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ngstore.results import CategoryMetrics
from ngstore.storage.tables.runs import Outcome


class Figures(NamedTuple):
    accuracy: float
    micro_f1: float
    macro_f1: float


def by_category(outcomes: Sequence[Outcome]) -> list[CategoryMetrics]:
    """Return the support, precision, recall and F1 of each category that is expected or predicted."""
    expected: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    true_positives: Counter[str] = Counter()
    for outcome in outcomes:
        for verdict in outcome.verdicts:
            expected[verdict.category] += verdict.expected
            predicted[verdict.category] += verdict.predicted
            true_positives[verdict.category] += verdict.expected and verdict.predicted
    return [
        CategoryMetrics(
            name,
            expected[name],
            true_positives[name] / max(predicted[name], 1),
            true_positives[name] / max(expected[name], 1),
            2 * true_positives[name] / (expected[name] + predicted[name]),
        )
        for name in sorted(true_positives)
    ]


def figures(outcomes: Sequence[Outcome]) -> Figures:
    """Return the accuracy, micro-F1 and macro-F1. An answer is accurate only if all its labels match."""
    exact = sum(all(v.expected == v.predicted for v in outcome.verdicts) for outcome in outcomes)
    macro = float(np.mean([metrics.f1 for metrics in by_category(outcomes)]))
    return Figures(exact / len(outcomes), micro_f1(outcomes), macro)


def micro_f1(outcomes: Sequence[Outcome]) -> float:
    verdicts = [verdict for outcome in outcomes for verdict in outcome.verdicts]
    true_positives = sum(verdict.expected and verdict.predicted for verdict in verdicts)
    return 2 * true_positives / max(len(verdicts) + true_positives, 1)


def repeats_in(outcomes: Sequence[Outcome]) -> int:
    """Return how many times cross-validation tested each document."""
    return len(outcomes) // len({outcome.document for outcome in outcomes}) if outcomes[0].fold else 1

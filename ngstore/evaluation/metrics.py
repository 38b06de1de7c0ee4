"""Precision, recall and F1, and how far they move when the test documents are resampled."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ngstore.api import Floats
from ngstore.store.runs import CategoryMetrics, Outcome

RESAMPLES = 2_000
_RESAMPLED_CELLS = 4_000_000


class Figures(NamedTuple):
    accuracy: float
    micro_f1: float
    macro_f1: float


def by_category(outcomes: Sequence[Outcome]) -> list[CategoryMetrics]:
    """For each category that is expected or predicted."""
    expected: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    hits: Counter[str] = Counter()
    for outcome in outcomes:
        for verdict in outcome.verdicts:
            expected[verdict.category] += verdict.expected
            predicted[verdict.category] += verdict.predicted
            hits[verdict.category] += verdict.expected and verdict.predicted
    return [
        CategoryMetrics(
            name,
            expected[name],
            hits[name] / max(predicted[name], 1),
            hits[name] / max(expected[name], 1),
            2 * hits[name] / (expected[name] + predicted[name]),
        )
        for name in sorted(hits)
    ]


def figures(outcomes: Sequence[Outcome]) -> Figures:
    exact = sum(all(v.expected == v.predicted for v in outcome.verdicts) for outcome in outcomes)
    macro = float(np.mean([metrics.f1 for metrics in by_category(outcomes)]))
    return Figures(exact / len(outcomes), micro_f1(outcomes), macro)


def micro_f1(outcomes: Sequence[Outcome]) -> float:
    verdicts = [verdict for outcome in outcomes for verdict in outcome.verdicts]
    hits = sum(verdict.expected and verdict.predicted for verdict in verdicts)
    return 2 * hits / max(len(verdicts) + hits, 1)


def resampled(runs: Sequence[Sequence[Outcome]], seed: int = 0) -> Floats:
    """`Figures` by run, resample and figure. Every run has the same documents, and gets the same draws."""
    tallies = [_Tallies(outcomes) for outcomes in runs]
    blocks = [[tally.figures(draws) for tally in tallies] for draws in _draws(len(runs[0]), seed)]
    return np.concatenate(blocks, axis=1)


def interval(values: Floats) -> tuple[float, float]:
    """The middle 95%."""
    low, high = np.quantile(values, [0.025, 0.975]).tolist()
    return low, high


def _draws(documents: int, seed: int) -> Iterator[Floats]:
    """How often each document is drawn, with a row per resample."""
    random = np.random.default_rng(seed)
    step = max(_RESAMPLED_CELLS // documents, 1)
    for first in range(0, RESAMPLES, step):
        picks = random.integers(documents, size=(min(step, RESAMPLES - first), documents))
        yield np.array([np.bincount(row, minlength=documents) for row in picks], np.float64)


class _Tallies:
    """Each document's part in each category's tallies."""

    def __init__(self, outcomes: Sequence[Outcome]) -> None:
        from scipy.sparse import csr_array

        columns: dict[str, int] = {}
        cells = [
            (row, columns.setdefault(v.category, len(columns)), v.expected and v.predicted)
            for row, outcome in enumerate(outcomes)
            for v in outcome.verdicts
        ]
        rows, places, hits = np.array(cells).T
        shape = len(outcomes), len(columns)
        self._hits: Any = csr_array((hits, (rows, places)), shape)
        self._claims: Any = csr_array((hits + 1, (rows, places)), shape)  # expected plus predicted
        self._exact = np.bincount(rows, 1 - hits, len(outcomes)) == 0

    def figures(self, draws: Floats) -> Floats:
        hits, claims = draws @ self._hits, draws @ self._claims
        macro = (2 * hits / np.maximum(claims, 1)).sum(axis=1) / (claims > 0).sum(axis=1)
        micro = 2 * hits.sum(axis=1) / claims.sum(axis=1)
        return np.stack([draws @ self._exact / draws.shape[1], micro, macro], axis=1)

"""P-values for the difference between two runs on the same documents.

If neither model is better, each document's two answers might as well have been given the other way round.
The p-value is the share of such swaps that leave a difference at least as large, in either direction.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from ngstore.api import Floats
from ngstore.evaluation.intervals import DEPENDENCE_OF_FOLDS
from ngstore.storage.tables.runs import Outcome

#: If there are more ways to swap than this, so many are drawn at random.
DRAWS = 10_000
_DRAWS_AT_A_TIME = 500


def p_values(first: Sequence[Outcome], second: Sequence[Outcome]) -> dict[str, float]:
    """By the name of the metric. The outcomes are in one order, with a document's repeats side by side."""
    a, b = _tallies(first, second)
    changes = (b - a)[np.flatnonzero(abs(b - a).sum(axis=1))]
    totals = np.asarray(a.sum(axis=0)), np.asarray(b.sum(axis=0))
    observed = np.abs(_figures(totals[1][None]) - _figures(totals[0][None]))
    # The answers of folds vary more than independent ones, which is as if their difference were smaller.
    discount = math.sqrt(DEPENDENCE_OF_FOLDS) if first[0].fold or second[0].fold else 1
    observed /= discount
    as_large, tried = np.zeros(3), 0
    for swaps in _swaps(changes.shape[0]):
        moved = swaps @ changes
        as_large += (
            np.abs(_figures(totals[1] - moved) - _figures(totals[0] + moved)) >= observed - 1e-12
        ).sum(axis=0)
        tried += len(swaps)
    found = dict(zip(("accuracy", "micro_f1", "macro_f1"), (as_large / tried).tolist(), strict=True))

    flips = changes[:, [0]].toarray().ravel()
    if np.abs(flips).max(initial=0) <= 1:
        found["accuracy"] = _mcnemar(np.count_nonzero(flips), abs(flips.sum()) / discount)
        if all(len(outcome.expected) == len(outcome.predicted) == 1 for outcome in (*first, *second)):
            found["micro_f1"] = found["accuracy"]  # they are one figure
    return found


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that, of all these comparisons together, any false finding has at most that chance."""
    order = np.argsort(p_values, kind="stable")
    rising = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return list(np.minimum(rising, 1)[order.argsort()].tolist())


def _tallies(*runs: Sequence[Outcome]) -> list[Any]:
    """For each run, a sparse row a document: its exact answers, then hits and claims by category."""
    from scipy.sparse import coo_array

    names = sorted({verdict.category for run in runs for outcome in run for verdict in outcome.verdicts})
    hits = {name: 1 + 2 * place for place, name in enumerate(names)}
    matrices = []
    for run in runs:
        cells: list[tuple[int, int, int]] = []
        for row, (_, repeats) in enumerate(groupby(run, lambda outcome: (outcome.document, outcome.hash))):
            for outcome in repeats:
                cells.append((row, 0, outcome.expected == outcome.predicted))
                for v in outcome.verdicts:
                    cells += [(row, hits[v.category], v.expected and v.predicted)]
                    cells += [(row, hits[v.category] + 1, v.expected + v.predicted)]
        rows, columns, values = np.array(cells).T
        matrices.append(
            coo_array((values.astype(float), (rows, columns)), (rows[-1] + 1, 1 + 2 * len(names))).tocsr()
        )
    return matrices


def _figures(tallies: Floats) -> Floats:
    """For each row of summed tallies: the exact answers, micro-F1 and macro-F1."""
    hits, claims = tallies[:, 1::2], tallies[:, 2::2]
    macro = (2 * hits / np.maximum(claims, 1)).sum(axis=1) / (claims > 0).sum(axis=1)
    return np.stack([tallies[:, 0], 2 * hits.sum(axis=1) / claims.sum(axis=1), macro], axis=1)


def _swaps(documents: int) -> Iterator[Floats]:
    """Rows of 0 and 1. The first swaps nothing, so a p-value is never 0."""
    if 2**documents <= DRAWS:
        yield (np.arange(2**documents)[:, None] >> np.arange(documents) & 1).astype(float)
        return
    yield np.zeros((1, documents))
    random = np.random.default_rng(0)
    for _ in range(DRAWS // _DRAWS_AT_A_TIME):
        yield random.integers(0, 2, (_DRAWS_AT_A_TIME, documents), np.int8).astype(float)


def _mcnemar(flips: Any, lead: float) -> float:
    """The same test worked out exactly: the chance that heads or tails leads by as much in so many tosses."""
    from scipy.special import bdtr

    return min(2 * float(bdtr(math.floor((flips - lead) / 2), int(flips), 0.5)), 1.0) if flips else 1.0

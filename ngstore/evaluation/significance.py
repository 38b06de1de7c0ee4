"""A paired permutation test for the difference between two runs on the same documents.

If neither model is better, each document's two answers could equally have been swapped. The p-value is the
share of such swaps that give a difference at least as large, in either direction.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from ngstore.api import Floats
from ngstore.evaluation.intervals import DEPENDENCE_OF_FOLDS, blocks_of, f1_score, serial_dependence
from ngstore.storage.tables.runs import Outcome

#: If there are more possible swaps than this, this many are drawn at random.
DRAWS = 10_000
_DRAWS_AT_A_TIME = 500


def p_values(first: Sequence[Outcome], second: Sequence[Outcome]) -> dict[str, float]:
    """Return the two-sided p-value of the difference in each metric, by the name of the metric.

    Both runs' outcomes must be in the same order, with the repeats of a document next to each other.
    """
    a, b = _count_matrices(first, second)
    changes = (b - a)[np.flatnonzero(abs(b - a).sum(axis=1))]
    totals = np.asarray(a.sum(axis=0)), np.asarray(b.sum(axis=0))
    observed = np.abs(_metrics(totals[1][None]) - _metrics(totals[0][None]))
    # Answers in folds or a replay vary more than independent ones, so their difference is scaled down.
    discount = math.sqrt(_dependence(first, second))
    observed /= discount
    as_large, tried = np.zeros(3), 0
    for swaps in _random_swaps(changes.shape[0]):
        moved = swaps @ changes
        differences = np.abs(_metrics(totals[1] - moved) - _metrics(totals[0] + moved))
        as_large += (differences >= observed - 1e-12).sum(axis=0)
        tried += len(swaps)
    found = dict(zip(("accuracy", "micro_f1", "macro_f1"), (as_large / tried).tolist(), strict=True))

    flips = changes[:, [0]].toarray().ravel()
    if np.abs(flips).max(initial=0) <= 1:
        found["accuracy"] = _mcnemar(np.count_nonzero(flips), abs(flips.sum()) / discount)
        if all(len(outcome.expected) == len(outcome.predicted) == 1 for outcome in (*first, *second)):
            found["micro_f1"] = found["accuracy"]  # With one label each, the two metrics are equal.
    return found


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values by Holm's method, which controls the family-wise error rate."""
    order = np.argsort(p_values, kind="stable")
    rising = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return list(np.minimum(rising, 1)[order.argsort()].tolist())


def _dependence(first: Sequence[Outcome], second: Sequence[Outcome]) -> float:
    """Return the factor by which the variance of two runs' difference exceeds that of independent answers."""
    if first[0].fold or second[0].fold:
        return DEPENDENCE_OF_FOLDS
    gains = np.array([b.correct - a.correct for a, b in zip(first, second, strict=True)], float)
    return serial_dependence(gains, blocks_of(first if second[0].turn is None else second))


def _count_matrices(*runs: Sequence[Outcome]) -> list[Any]:
    """Return a sparse matrix for each run, with one row per document.

    Column 0 counts exact matches. Each category then has two columns: its true positives, and its expected
    plus predicted labels.
    """
    from scipy.sparse import coo_array

    names = sorted({verdict.category for run in runs for outcome in run for verdict in outcome.verdicts})
    first_column = {name: 1 + 2 * place for place, name in enumerate(names)}
    is_replay = any(run[0].turn is not None for run in runs)
    matrices = []
    for run in runs:
        cells: list[tuple[int, int, int]] = []
        documents = [list(own) for _, own in groupby(run, lambda outcome: (outcome.document, outcome.hash))]
        if is_replay:  # `_dependence` already allows for a burst of copies, so each answer has its own row.
            documents = [[outcome] for outcome in run]
        for row, repeats in enumerate(documents):
            for outcome in repeats:
                cells.append((row, 0, outcome.expected == outcome.predicted))
                for verdict in outcome.verdicts:
                    column = first_column[verdict.category]
                    cells.append((row, column, verdict.expected and verdict.predicted))
                    cells.append((row, column + 1, verdict.expected + verdict.predicted))
        rows, columns, values = np.array(cells).T
        shape = rows[-1] + 1, 1 + 2 * len(names)
        matrices.append(coo_array((values.astype(float), (rows, columns)), shape).tocsr())
    return matrices


def _metrics(totals: Floats) -> Floats:
    """Return the number of exact matches, micro-F1 and macro-F1 for each row of summed counts."""
    true_positives, label_counts = totals[:, 1::2], totals[:, 2::2]
    micro = f1_score(true_positives.sum(axis=1), label_counts.sum(axis=1))
    macro = f1_score(true_positives, label_counts).sum(axis=1) / (label_counts > 0).sum(axis=1)
    return np.stack([totals[:, 0], micro, macro], axis=1)


def _random_swaps(documents: int) -> Iterator[Floats]:
    """Yield batches of rows in which 1 means that a document's two answers are swapped.

    With few documents, all combinations are listed. The first row swaps nothing, so a p-value is never 0.
    """
    if 2**documents <= DRAWS:
        yield (np.arange(2**documents)[:, None] >> np.arange(documents) & 1).astype(float)
        return
    yield np.zeros((1, documents))
    random = np.random.default_rng(0)
    for _ in range(DRAWS // _DRAWS_AT_A_TIME):
        yield random.integers(0, 2, (_DRAWS_AT_A_TIME, documents), np.int8).astype(float)


def _mcnemar(flips: Any, lead: float) -> float:
    """Return the p-value of McNemar's exact test.

    `flips` is the number of documents that only one run got right, and `lead` is the better run's margin.
    """
    from scipy.special import bdtr

    return min(2 * float(bdtr(math.floor((flips - lead) / 2), int(flips), 0.5)), 1.0) if flips else 1.0

"""One support vector machine per category against the rest, by scikit-learn's solver."""

import threading
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ngstore.api import Bools, Floats

#: Smaller weights are dropped. They are most of the weights, and dropping them costs no measurable accuracy.
NEGLIGIBLE = 0.005
#: Solving more exactly takes longer and classifies no better.
TOLERANCE = 0.3
#: How far inside the margin a document may lie without the solver being shown it.
SLACK = 0.05
#: A category with at most this share of the documents is solved on a growing part of them.
_SMALL_SHARE = 1 / 25

# The solver shuffles with one random generator for the whole process.
_one_at_a_time = threading.Lock()


def solve(matrix: Any, labels: Sequence[tuple[int, ...]], width: int, cost: float) -> tuple[Any, Floats]:
    """From a sparse row per document: a sparse row of weights per feature, and the intercepts."""
    from scipy.sparse import csr_array, vstack

    members = np.zeros((width, len(labels)), bool)
    for document, own in enumerate(labels):
        members[list(own), document] = True
    rows, intercepts = [], np.zeros(width)
    for category, wanted in enumerate(members):
        weights, intercepts[category] = _separate(matrix, wanted, cost)
        rows.append(csr_array(np.where(np.abs(weights) < NEGLIGIBLE, 0, weights).astype(np.float32)[None]))
    return vstack(rows).T.tocsr(), intercepts


def _separate(matrix: Any, wanted: Bools, cost: float) -> tuple[Floats, float]:
    """The weights and the intercept that tell the `wanted` documents from the rest."""
    share = float(wanted.mean())
    if share == 1 or not matrix.nnz:
        return np.zeros(matrix.shape[1]), 2 * share - 1
    # Halfway, in ratio, to giving a category's few documents as much say as all the rest.
    emphasis = (1 / share - 1) ** 0.5
    if share > _SMALL_SHARE:
        return _fit(matrix, wanted, cost, emphasis)

    # Documents beyond the margin have no effect on the solution, and for a small category that is nearly all.
    shown = _first_shown(matrix, wanted)
    while True:
        weights, intercept = _fit(matrix[shown], wanted[shown], cost, emphasis)
        intrusions = np.where(shown, 0, matrix @ weights + intercept + 1)
        if intrusions.max() <= SLACK:
            return weights, intercept
        worst = np.argsort(-intrusions, kind="stable")[: shown.sum()]
        shown[worst[intrusions[worst] > 0]] = True


def _first_shown(matrix: Any, wanted: Bools) -> Bools:
    """The wanted documents, the others that are most like them, and an even sample of the rest."""
    likeness = matrix @ matrix[wanted].sum(axis=0)
    others = np.flatnonzero(~wanted)
    others = others[np.argsort(-likeness[others], kind="stable")]
    shown = wanted.copy()
    shown[others[: int(_SMALL_SHARE * len(others))]] = True
    shown[others[:: round(1 / _SMALL_SHARE)]] = True
    return shown


def _fit(matrix: Any, wanted: Bools, cost: float, emphasis: float) -> tuple[Floats, float]:
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    solver = LinearSVC(C=cost, dual=True, tol=TOLERANCE, class_weight={0: 1, 1: emphasis}, random_state=0)
    with (
        _one_at_a_time,
        config_context(assume_finite=True),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        solver.fit(matrix, wanted.astype(np.int8))
    return solver.coef_[0], float(solver.intercept_[0])

"""One-versus-rest support vector machines, trained by scikit-learn's solver."""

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
#: A document outside the working set may violate the margin by this much.
SLACK = 0.05
#: A category with at most this share of the documents is solved on a growing working set.
_SMALL_SHARE = 1 / 25

# The solver shuffles with one random generator for the whole process.
_solver_lock = threading.Lock()


def solve(matrix: Any, labels: Sequence[tuple[int, ...]], width: int, cost: float) -> tuple[Any, Floats]:
    """Train an SVM for each category on a sparse matrix that has a row per document.

    Return the sparse weights, with a row per feature and a column per category, and the intercepts.
    """
    from scipy.sparse import csr_array, vstack

    members = np.zeros((width, len(labels)), bool)
    for document, categories in enumerate(labels):
        members[list(categories), document] = True
    rows, intercepts = [], np.zeros(width)
    for category, positive in enumerate(members):
        weights, intercepts[category] = _one_versus_rest(matrix, positive, cost)
        rows.append(csr_array(np.where(np.abs(weights) < NEGLIGIBLE, 0, weights).astype(np.float32)[None]))
    return vstack(rows).T.tocsr(), intercepts


def _one_versus_rest(matrix: Any, positive: Bools, cost: float) -> tuple[Floats, float]:
    """Return the weights and the intercept that separate the `positive` documents from the rest."""
    share = float(positive.mean())
    if share == 1 or not matrix.nnz:
        return np.zeros(matrix.shape[1]), 2 * share - 1
    # The positive class is weighted by the square root of the balanced class weight.
    weight = (1 / share - 1) ** 0.5
    if share > _SMALL_SHARE:
        return _fit(matrix, positive, cost, weight)

    # Documents beyond the margin do not affect the solution, and for a small category that is nearly all of
    # them. So the solver starts on a working set, which grows by the worst violators until none is left.
    working_set = _initial_working_set(matrix, positive)
    while True:
        weights, intercept = _fit(matrix[working_set], positive[working_set], cost, weight)
        violations = np.where(working_set, 0, matrix @ weights + intercept + 1)
        if violations.max() <= SLACK:
            return weights, intercept
        worst = np.argsort(-violations, kind="stable")[: working_set.sum()]
        working_set[worst[violations[worst] > 0]] = True


def _initial_working_set(matrix: Any, positive: Bools) -> Bools:
    """Select the positive documents, the most similar negative ones, and an even sample of the rest."""
    similarity = matrix @ matrix[positive].sum(axis=0)
    negatives = np.flatnonzero(~positive)
    negatives = negatives[np.argsort(-similarity[negatives], kind="stable")]
    working_set = positive.copy()
    working_set[negatives[: int(_SMALL_SHARE * len(negatives))]] = True
    working_set[negatives[:: round(1 / _SMALL_SHARE)]] = True
    return working_set


def _fit(matrix: Any, positive: Bools, cost: float, weight: float) -> tuple[Floats, float]:
    """Run `LinearSVC` once, and return its weights and its intercept."""
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    solver = LinearSVC(C=cost, dual=True, tol=TOLERANCE, class_weight={0: 1, 1: weight}, random_state=0)
    with (
        _solver_lock,
        config_context(assume_finite=True),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        solver.fit(matrix, positive.astype(np.int8))
    return solver.coef_[0], float(solver.intercept_[0])

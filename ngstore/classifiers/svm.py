"""One support vector machine per category against the rest, by scikit-learn's solver."""

import threading
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ngstore.api import Floats

#: Smaller weights are dropped. They are most of the weights, and dropping them costs no measurable accuracy.
_NEGLIGIBLE = 0.005
#: Solving more exactly takes longer and classifies no better.
_TOLERANCE = 0.3

# The solver shuffles with one random generator for the whole process.
_one_at_a_time = threading.Lock()


def solve(matrix: Any, labels: Sequence[tuple[int, ...]], width: int, cost: float) -> tuple[Any, Floats]:
    """From a sparse row per document: a sparse row of weights per feature, and the intercepts."""
    from scipy.sparse import csr_array, vstack
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    rows, intercepts = [], np.zeros(width)
    for category in range(width):
        wanted = np.array([category in own for own in labels])
        weights = np.zeros((1, matrix.shape[1]), np.float32)
        if wanted.all() or not matrix.nnz:
            intercepts[category] = 2 * wanted.mean() - 1
        else:
            # Halfway, in ratio, to giving a category's few documents as much say as all the rest.
            emphasis = {0: 1, 1: np.sqrt(1 / wanted.mean() - 1)}
            solver = LinearSVC(C=cost, dual=True, tol=_TOLERANCE, class_weight=emphasis, random_state=0)
            with (
                _one_at_a_time,
                config_context(assume_finite=True),
                warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
            ):
                solver.fit(matrix, wanted.astype(np.int8))
            weights[:] = np.where(np.abs(solver.coef_) < _NEGLIGIBLE, 0, solver.coef_)
            intercepts[category] = solver.intercept_[0]
        rows.append(csr_array(weights))
    return vstack(rows).T.tocsr(), intercepts

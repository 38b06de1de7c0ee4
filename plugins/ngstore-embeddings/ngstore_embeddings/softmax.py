"""Multinomial logistic regression. It is fitted again after each update, so it must be quick."""

from typing import Any

import numpy as np

from ngstore.api import Floats, Vectors

#: The solver stops once a step lowers the loss by less than this fraction.
_TOLERANCE = 1e-5
#: This approximates the loss's second derivative for one document, summed over the categories.
_CURVATURE = 0.2
_BIAS_PENALTY = 1e-3


def fit(vectors: Vectors, targets: Vectors, cost: float) -> tuple[Floats, Floats]:
    """Return the weights and biases that minimise the cross-entropy plus |weights|² / (2 cost).

    L-BFGS runs on the vectors' principal axes, each scaled by its curvature. This preconditioning leaves the
    optimum the same, and reaches it in a fraction of the steps.
    """
    from scipy.optimize import minimize

    (count, width), mean = targets.shape, vectors.mean(axis=0)
    centred = vectors - mean
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    scales = 1 / np.sqrt(variances.clip(0) * _CURVATURE / width + 1 / cost)
    bias_scale = 1 / np.sqrt(count * _CURVATURE / width)
    design = np.hstack([centred @ (axes * scales), np.full((count, 1), bias_scale)]).astype(np.float32)
    penalties = np.append(scales**2 / cost, _BIAS_PENALTY)[:, None]
    target_sums = (design.T @ targets).astype(np.float64)

    def loss_and_gradient(flat: Floats) -> tuple[float, Any]:
        parameters = flat.reshape(-1, width)
        logits = design @ parameters.astype(np.float32)
        highest = logits.max(axis=1, keepdims=True)
        odds = np.exp(logits - highest)
        totals = odds.sum(axis=1, keepdims=True)
        log_partition = (np.log(totals) + highest).sum(dtype=np.float64)
        loss = log_partition + (parameters * (penalties * parameters / 2 - target_sums)).sum()
        return loss, (design.T @ (odds / totals) - target_sums + penalties * parameters).ravel()

    options = {"ftol": _TOLERANCE, "maxcor": 5, "maxiter": 300}
    found = minimize(
        loss_and_gradient, np.zeros(target_sums.size), jac=True, method="L-BFGS-B", options=options
    )
    parameters = found.x.reshape(-1, width)
    weights = (axes * scales) @ parameters[:-1]
    return weights, parameters[-1] * bias_scale - mean @ weights

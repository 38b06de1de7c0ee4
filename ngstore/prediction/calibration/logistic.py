"""Logistic regression on a few features. Importing scikit-learn would take longer than this does to fit."""

import numpy as np

from ngstore.api import Bools, Floats
from ngstore.kernels.confidence import REACH, Logistic

_RIDGE = 2.0
#: The penalty for departing from log odds that are already about right.
_ANCHORED_RIDGE = 10.0


def fit(features: Floats, outcomes: Bools, log_odds: int | None = None) -> Floats:
    """Fit a ridge-penalised logistic regression.

    The result has three rows: means, scales and weights. It has a column for each feature, and a last one for
    the intercept.

    `log_odds` is the place of a feature that may already be the outcome's log odds. If the fit does not beat
    it by Akaike's criterion, the weights are shrunk towards it, and not towards a constant. That matters in a
    sample with few mistakes.
    """
    spread = features.std(axis=0)
    constant = spread <= 1e-9 * np.maximum(np.abs(features).max(axis=0), 1)
    means, scales = np.append(features.mean(axis=0), 0), np.append(np.where(constant, np.inf, spread), 1)
    design = _design(features, means, scales)
    # Platt's targets: outcomes that are all alike give a probability short of 0 or 1.
    positives, negatives = outcomes.sum(), (~outcomes).sum()
    targets = np.where(outcomes, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    ridge = np.append(np.full(features.shape[1], _RIDGE), 1e-6)
    weights = _solve(design, targets, ridge, np.zeros(len(ridge)))
    if log_odds is not None and not constant[log_odds]:
        anchor = np.zeros(len(ridge))
        anchor[[log_odds, -1]] = scales[log_odds], means[log_odds]
        if _log_loss(design @ anchor, targets) <= _log_loss(design @ weights, targets) + len(ridge):
            ridge = np.full(len(ridge), _ANCHORED_RIDGE)
            ridge[[log_odds, -1]] = _RIDGE, 1
            weights = _solve(design, targets, ridge, anchor)
    # The last digits depend on the order in which the categories were summed, and so on their names.
    return np.stack([means, scales, weights]).astype(np.float32).astype(np.float64).round(12)


def predict(fitted: Floats, features: Floats) -> Floats:
    """Return the probability for each row of `features`."""
    return np.asarray(Logistic(fitted).predict(features))


def _solve(design: Floats, targets: Floats, ridge: Floats, centre: Floats) -> Floats:
    """Minimise the log loss plus an L2 penalty on the weights' distance from `centre`, by Newton's method."""

    def loss(weights: Floats) -> float:
        return _log_loss(design @ weights, targets) + float(ridge @ (weights - centre) ** 2 / 2)

    weights, lowest = centre, loss(centre)
    for _ in range(50):
        predicted = _sigmoid(design @ weights)
        gradient = design.T @ (predicted - targets) + ridge * (weights - centre)
        step = np.linalg.solve((design.T * (predicted * (1 - predicted))) @ design + np.diag(ridge), gradient)
        while (reached := loss(weights - step)) > lowest + 1e-9:
            step /= 2
        weights, lowest = weights - step, reached
        if np.abs(step).max() < 1e-10:
            break
    return weights


def _log_loss(logits: Floats, targets: Floats) -> float:
    # This is `np.logaddexp(0, logits)`, which takes several times as long.
    softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
    return float((softplus - targets * logits).sum())


def _design(features: Floats, means: Floats, scales: Floats) -> Floats:
    """Append the intercept to the features, and standardise and clip them."""
    # Each column is contiguous, which suits the products in `_solve`.
    with_intercept = np.ones((len(features), len(means)), order="F")
    with_intercept[:, :-1] = features
    return np.asarray(np.clip((with_intercept - means) / scales, -REACH, REACH))


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + np.tanh(logits / 2) / 2)

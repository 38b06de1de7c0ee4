"""Logistic regression on a few features. Importing scikit-learn would take longer than this does to fit."""

import numpy as np

from ngstore.api import Bools, Floats

_RIDGE = 2.0
#: Features are held within this many standard deviations, so that no odd text is extrapolated from.
_REACH = 5.0


def fit(features: Floats, outcomes: Bools) -> Floats:
    """Fit a ridge-penalised logistic regression by Newton's method.

    The result has three rows: means, scales and weights. It has a column for each feature, and a last one for
    the intercept.
    """
    spread = features.std(axis=0)
    constant = spread <= 1e-9 * np.maximum(np.abs(features).max(axis=0), 1)
    means, scales = np.append(features.mean(axis=0), 0), np.append(np.where(constant, np.inf, spread), 1)
    design = _design(features, means, scales)
    # Platt's targets: outcomes that are all alike give a probability short of 0 or 1.
    positives, negatives = outcomes.sum(), (~outcomes).sum()
    targets = np.where(outcomes, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    ridge = np.append(np.full(features.shape[1], _RIDGE), 1e-6)

    def loss(weights: Floats) -> float:
        logits = design @ weights
        return float((np.logaddexp(0, logits) - targets * logits).sum() + ridge @ weights**2 / 2)

    weights = np.zeros(len(ridge))
    for _ in range(50):
        predicted = _sigmoid(design @ weights)
        gradient = design.T @ (predicted - targets) + ridge * weights
        step = np.linalg.solve((design.T * predicted * (1 - predicted)) @ design + np.diag(ridge), gradient)
        while loss(weights - step) > loss(weights) + 1e-9:
            step /= 2
        weights = weights - step
        if np.abs(step).max() < 1e-10:
            break
    # The last digits depend on the order in which the categories were summed, and so on their names.
    return np.stack([means, scales, weights]).astype(np.float32).astype(np.float64).round(12)


def predict(fitted: Floats, features: Floats) -> Floats:
    """Return the probabilities for `features`, whose last axis is the features."""
    means, scales, weights = fitted
    return _sigmoid((_design(features, means, scales) * weights).sum(axis=-1))


def _design(features: Floats, means: Floats, scales: Floats) -> Floats:
    """Append the intercept to the features, and standardise and clip them."""
    with_intercept = np.concatenate([features, np.ones((*features.shape[:-1], 1))], axis=-1)
    return np.asarray(np.clip((with_intercept - means) / scales, -_REACH, _REACH))


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + np.tanh(logits / 2) / 2)

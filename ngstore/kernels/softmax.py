"""The loops that fit the softmax regression of `classifiers/mixing.py`.

A design is indexed by document, candidate category and feature. The parameters are a weight for each feature
and then the biases. `slots` gives each candidate's bias, and the index after the last means that it has none.
"""

import cython
import numpy as np
from cython import double, longlong
from cython.cimports.libc.math import sqrt

#: Less probable candidates are left out of the Hessian. That changes the steps, and not where they lead.
_NEGLIGIBLE = cython.declare(double, 1e-4)


def centred_design(
    features: cython.const[cython.floating][:, :, ::1],
    documents: cython.const[longlong][::1],
    categories: cython.const[longlong][:, ::1],
    chance: cython.const[double][:, ::1],
    chosen: cython.const[longlong][::1],
) -> np.ndarray:
    """Return the design of these documents, with their candidate `categories` and the `chosen` features.

    A document's mean under the distribution `chance` is subtracted. A candidate with no chance gets zeros.
    """
    result = np.zeros((len(documents), categories.shape[1], len(chosen)))
    design: double[:, :, ::1] = result
    mean: double[::1] = np.empty(len(chosen))
    row: longlong
    candidate: longlong
    feature: longlong
    with cython.nogil:
        for row in range(len(documents)):
            mean[:] = 0
            for candidate in range(categories.shape[1]):
                share: double = chance[row, candidate]
                if share > 0:
                    document: longlong = documents[row]
                    category: longlong = categories[row, candidate]
                    for feature in range(len(mean)):
                        design[row, candidate, feature] = features[document, category, chosen[feature]]
                    for feature in range(len(mean)):
                        mean[feature] += share * design[row, candidate, feature]
            for candidate in range(categories.shape[1]):
                if chance[row, candidate] > 0:
                    for feature in range(len(mean)):
                        design[row, candidate, feature] -= mean[feature]
    return result


def write_gradients(
    design: cython.const[double][:, :, ::1],
    slots: cython.const[longlong][:, ::1],
    errors: cython.const[double][:, ::1],
    gradients: double[:, ::1],
) -> None:
    """Write the gradient of each document's loss. `errors` are the probabilities minus their targets."""
    features: longlong = design.shape[2]
    row: longlong
    candidate: longlong
    feature: longlong
    with cython.nogil:
        gradients[:, :] = 0
        for row in range(len(design)):
            for candidate in range(design.shape[1]):
                error: double = errors[row, candidate]
                for feature in range(features):
                    gradients[row, feature] += error * design[row, candidate, feature]
                if features + slots[row, candidate] < gradients.shape[1]:
                    gradients[row, features + slots[row, candidate]] = error


def add_covariances(
    design: cython.const[double][:, :, ::1],
    slots: cython.const[longlong][:, ::1],
    probabilities: cython.const[double][:, ::1],
    by_bias: double[:, ::1],
) -> np.ndarray:
    """Add the documents' covariances to `by_bias`, which holds the biases' rows of the Hessian.

    Return a matrix M for which MᵀM is the block of the weights, since BLAS is quickest at that product.
    """
    features: longlong = design.shape[2]
    result = np.empty((design.shape[0] * design.shape[1], features))
    weighted: double[:, ::1] = result
    mean: double[::1] = np.empty(features)
    likely: longlong[::1] = np.empty(design.shape[1], np.int64)
    shares: double[::1] = np.empty(design.shape[1])
    filled: longlong = 0
    row: longlong
    candidate: longlong
    feature: longlong
    place: longlong
    other: longlong
    with cython.nogil:
        for row in range(len(design)):
            count: longlong = 0
            total: double = 0
            for candidate in range(design.shape[1]):
                if probabilities[row, candidate] > _NEGLIGIBLE:
                    likely[count] = candidate
                    total += probabilities[row, candidate]
                    count += 1
            if count < 2:
                continue  # A certain document has no variance.
            mean[:] = 0
            for place in range(count):
                candidate = likely[place]
                share: double = probabilities[row, candidate] / total
                shares[place] = share
                for feature in range(features):
                    mean[feature] += share * design[row, candidate, feature]
            for place in range(count):
                candidate, share = likely[place], shares[place]
                root: double = sqrt(share)
                for feature in range(features):
                    weighted[filled, feature] = root * (design[row, candidate, feature] - mean[feature])
                slot: longlong = slots[row, candidate]
                if slot < len(by_bias):
                    for feature in range(features):
                        by_bias[slot, feature] += root * weighted[filled, feature]
                    by_bias[slot, features + slot] += share
                    for other in range(count):
                        if slots[row, likely[other]] < len(by_bias):
                            by_bias[slot, features + slots[row, likely[other]]] -= share * shares[other]
                filled += 1
    return result[:filled]

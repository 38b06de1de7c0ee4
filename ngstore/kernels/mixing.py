"""Turning the running sums of `tally.VoteTable` into the scores of `stacked`."""

import cython
import numpy as np
from cython import double, longlong
from cython.cimports.libc.math import INFINITY, log, pow
from cython.cimports.ngstore.kernels.prefetch import prefetch

# The planes of the running sums. The base scores and the text's votes have one for each horizon.
BASE, TEXT, RECENT_TEXT, COLUMNS, PLANE_COUNT = 0, 3, 6, 7, 8
_TEXT = cython.declare(longlong, TEXT)
_RECENT_TEXT = cython.declare(longlong, RECENT_TEXT)
_COLUMNS = cython.declare(longlong, COLUMNS)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _normaliser(best_base_score: double) -> double:
    """Return the divisor that brings a text's votes to a common scale.

    The exponent is below 1, so a text with more evidence still gets larger scores.
    """
    return pow(max(best_base_score, 0.0) + 0.2, 0.75)


def normalisers(best_base_scores: cython.const[double][::1]) -> np.ndarray:
    """Return the normaliser for each of these scores."""
    result = np.empty(len(best_base_scores))
    divisors: double[::1] = result
    place: longlong
    for place in range(len(divisors)):
        divisors[place] = _normaliser(best_base_scores[place])
    return result


def mixed(
    planes: cython.const[double][:, :, ::1],
    base_weight: double,
    priors: cython.const[double][:, ::1],
    normalise: cython.bint,
) -> tuple:
    """Return the scores from the text, the scores from its context, and each text's best base score.

    The context is a record's columns and its time. `priors` has a row to add to each of the two.
    """
    texts: longlong = planes.shape[0]
    width: longlong = planes.shape[2]
    from_text_array, from_context_array = np.empty((texts, width)), np.empty((texts, width))
    strength_array = np.empty(texts)
    from_text: double[:, ::1] = from_text_array
    from_context: double[:, ::1] = from_context_array
    strength: double[::1] = strength_array
    scales = cython.declare(double[3])
    text: longlong
    horizon: longlong
    category: longlong
    with cython.nogil:
        for text in range(texts):
            for horizon in range(3):
                best: double = 0
                for category in range(width):
                    best = max(best, planes[text, horizon, category])
                scales[horizon] = 1 / _normaliser(best) if normalise else 1.0
                if horizon == 0:
                    strength[text] = best
            for category in range(width):
                total: double = priors[0, category] + base_weight * planes[text, 0, category] * scales[0]
                for horizon in range(3):
                    total += planes[text, _TEXT + horizon, category] * scales[horizon]
                from_text[text, category] = total
                from_context[text, category] = (
                    priors[1, category]
                    + planes[text, _RECENT_TEXT, category] * scales[0]
                    + planes[text, _COLUMNS, category]
                )
    return from_text_array, from_context_array, strength_array


def centre(scores: double[:, ::1]) -> None:
    """Subtract from each row its mean. A score of -inf does not count, and becomes 1 below the lowest."""
    text: longlong
    category: longlong
    with cython.nogil:
        for text in range(scores.shape[0]):
            total: double = 0
            count: double = 0
            lowest: double = 0
            for category in range(scores.shape[1]):
                if scores[text, category] > -INFINITY:
                    total += scores[text, category]
                    count += 1
            for category in range(scores.shape[1]):
                if scores[text, category] > -INFINITY:
                    scores[text, category] -= total / count
                    lowest = min(lowest, scores[text, category])
            for category in range(scores.shape[1]):
                if scores[text, category] == -INFINITY:
                    scores[text, category] = lowest - 1


def coverage(
    text_starts: cython.const[longlong][::1],
    rows: cython.const[cython.int][::1],
    starts: cython.const[longlong][::1],
    columns: cython.const[cython.int][::1],
    documents: cython.const[double][::1],
    sizes: cython.const[double][::1],
    own: cython.const[cython.int][:, ::1] = None,
) -> np.ndarray:
    """Return the share of each text's distinct n-grams that each category uses.

    An n-gram weighs its inverse document frequency, so a text whose rare words are foreign to its best
    category has a low coverage, however clear the vote of its other words is. `own` is None, or has the
    number of documents to subtract from each category for each text.
    """
    width: longlong = len(sizes)
    shares_array = np.zeros((len(text_starts) - 1, width))
    shares: double[:, ::1] = shares_array
    subtracts: cython.bint = own is not None
    text: longlong
    pair: longlong
    entry: longlong
    category: longlong
    with cython.nogil:
        for text in range(len(text_starts) - 1):
            remaining: double = 0
            for category in range(width):
                remaining += sizes[category] - (own[text, category] if subtracts else 0)
            whole: double = 0
            for pair in range(text_starts[text], text_starts[text + 1]):
                if pair + 16 < len(rows):
                    prefetch(cython.address(starts[max(rows[pair + 16], 0)]))
                    entry = starts[max(rows[pair + 8], 0)]
                    if entry < len(columns):
                        prefetch(cython.address(columns[entry]))
                        prefetch(cython.address(documents[entry]))
                first: longlong = starts[rows[pair]] if rows[pair] >= 0 else 0
                last: longlong = starts[rows[pair] + 1] if rows[pair] >= 0 else 0
                support: double = 0
                for entry in range(first, last):
                    support += max(documents[entry] - (own[text, columns[entry]] if subtracts else 0), 0.0)
                rarity: double = log((remaining + 1) / (support + 1))
                whole += rarity
                for entry in range(first, last):
                    d: double = max(documents[entry] - (own[text, columns[entry]] if subtracts else 0), 0.0)
                    shares[text, columns[entry]] += rarity * d / (d + 2)
            for category in range(width):
                shares[text, category] /= max(whole, 1e-9)
    return shares_array

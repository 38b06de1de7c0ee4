"""Ranking each text's categories by their scores, and choosing its labels."""

import cython
import numpy as np
from cython import double, longlong
from cython.cimports.libc.math import isfinite

#: Runs of this many categories are sorted by insertion, and then merged.
_RUN = cython.declare(longlong, 8)


def are_finite(scores: cython.const[double][:, ::1]) -> bool:
    """Tell whether no score is NaN or infinite."""
    text: longlong
    category: longlong
    for text in range(scores.shape[0]):
        for category in range(scores.shape[1]):
            if not isfinite(scores[text, category]):
                return False
    return True


def rank(
    scores: cython.const[double][:, ::1],
    coverage: cython.const[double][:, ::1] | None,
    preferred: cython.const[longlong][::1],
) -> tuple:
    """Sort each text's categories by their scores, the highest first.

    Args:
        scores: A finite score for each text and category.
        coverage: An array of the same shape, or None.
        preferred: Every category once, in the order in which they win ties.

    Returns:
        Each text's categories, its scores in that order, and its support. The support has a column for the
        best score's lead over the mean, which is never quite 0, and one for the best category's coverage.
    """
    texts: longlong = scores.shape[0]
    width: longlong = scores.shape[1]
    if len(preferred) != width or not width:
        raise ValueError(f"there are scores for {width} categories, and sizes for {len(preferred)}")
    # The last row is room for merging.
    order_array = np.empty((texts + 1, width), np.int64)
    ranked_array, support_array = np.empty((texts, width)), np.empty((texts, 2))
    order: longlong[:, ::1] = order_array
    ranked: double[:, ::1] = ranked_array
    support: double[:, ::1] = support_array
    has_coverage: cython.bint = coverage is not None
    text: longlong
    place: longlong
    with cython.nogil:
        for text in range(texts):
            _sort(scores, text, preferred, order)
            total: double = 0
            for place in range(width):
                ranked[text, place] = scores[text, order[text, place]]
                total += ranked[text, place]
            support[text, 0] = max(ranked[text, 0] - total / width, 1e-12)
            support[text, 1] = coverage[text, order[text, 0]] if has_coverage else 0
    return order_array[:texts], ranked_array, support_array


def chosen(
    scores: cython.const[double][:, ::1],
    confidences: cython.const[double][:, ::1] | None,
    least: double,
    threshold: double,
) -> list:
    """Return the places of each text's labels in its ranking.

    Args:
        scores: Each text's scores, the highest first. All that tie for the highest are labels.
        confidences: The confidences of the first of those, or None.
        least: A text whose best category has a lower confidence than this gets no label.
        threshold: The confidence from which a further category is a label.
    """
    candidates: longlong = 0 if confidences is None else confidences.shape[1]
    by_text = []
    text: longlong
    place: longlong
    for text in range(scores.shape[0]):
        places = []
        by_text.append(places)
        if candidates and confidences[text, 0] < least:
            continue
        for place in range(scores.shape[1]):
            if scores[text, place] == scores[text, 0] or (
                place < candidates and confidences[text, place] >= threshold
            ):
                places.append(place)
    return by_text


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sort(
    scores: cython.const[double][:, ::1],
    text: longlong,
    preferred: cython.const[longlong][::1],
    order: longlong[:, ::1],
) -> cython.void:
    """Write a text's categories to its row of `order` by a stable merge sort, which overwrites the next."""
    width: longlong = len(preferred)
    place: longlong
    for place in range(width):
        category: longlong = preferred[place]
        free: longlong = place
        while free % _RUN and scores[text, order[text, free - 1]] < scores[text, category]:
            order[text, free] = order[text, free - 1]
            free -= 1
        order[text, free] = category

    run: longlong = _RUN
    while run < width:
        for place in range(width):
            order[text + 1, place] = order[text, place]
        start: longlong = 0
        while start + run < width:
            _merge(scores, text, order, start, start + run, min(start + 2 * run, width))
            start += 2 * run
        run *= 2


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _merge(
    scores: cython.const[double][:, ::1],
    text: longlong,
    order: longlong[:, ::1],
    start: longlong,
    middle: longlong,
    end: longlong,
) -> cython.void:
    """Merge two adjacent runs of a text's row of `order`, of which the next row holds a copy."""
    left: longlong = start
    right: longlong = middle
    place: longlong = start
    while left < middle and right < end:
        first: longlong = order[text + 1, left]
        second: longlong = order[text + 1, right]
        # Adding the comparison's result spares a branch that could not be predicted.
        second_wins: longlong = scores[text, second] > scores[text, first]
        order[text, place] = second if second_wins else first
        right += second_wins
        left += 1 - second_wins
        place += 1
    # What remains of the right run is in its place already.
    while left < middle:
        order[text, place] = order[text + 1, left]
        left += 1
        place += 1

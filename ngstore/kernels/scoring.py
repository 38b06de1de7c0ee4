"""Adding up the terms of each text's n-grams into its scores.

A batch's n-grams come as `text_starts` and `rows`: the distinct n-grams of text t are those from
`text_starts[t]` up to `text_starts[t + 1]`, and `rows` gives each one's row in a sparse table, or -1. The
table is `starts` and `columns`, as compressed sparse rows, with one or more values for each entry.
"""

import cython
import numpy as np
from cython import double, longlong
from cython.cimports.libc.math import log
from cython.cimports.ngstore.kernels.prefetch import prefetch

#: Votes are taken for the whole text and for two horizons. An n-gram that first occurs after a horizon's
#: number of characters counts half.
_NEAR = cython.declare(double, 45)
_FAR = cython.declare(double, 300)

#: A row's offset is fetched twice this many n-grams before it is needed, and its entries this many before.
_AHEAD = cython.declare(longlong, 8)

_SUBLINEAR = cython.declare(double[::1], 1 + np.log(np.arange(256, dtype=np.float64).clip(1)))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sublinear(count: cython.int) -> double:
    return _SUBLINEAR[count] if count < len(_SUBLINEAR) else 1 + log(count)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _nearness(position: double, horizon: double) -> double:
    """Return the weight of an n-gram that this many characters precede."""
    return horizon * horizon / (horizon * horizon + position * position)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _token_length(characters: double, tokens: double) -> double:
    """Return the mean length of a text's tokens, since a unit does not say where each came from."""
    return characters / max(tokens, 1.0)


def dot(
    text_starts: cython.const[longlong][::1],
    rows: cython.const[cython.int][::1],
    weights: cython.const[double][::1],
    starts: cython.const[longlong][::1],
    columns: cython.const[cython.int][::1],
    values: cython.const[double][::1],
    width: longlong,
) -> np.ndarray:
    """Return the sum of each text's rows, each times its weight, indexed by text and column."""
    sums_array = np.zeros((len(text_starts) - 1, width))
    sums: double[:, ::1] = sums_array
    text: longlong
    pair: longlong
    entry: longlong
    with cython.nogil:
        for text in range(len(text_starts) - 1):
            for pair in range(text_starts[text], text_starts[text + 1]):
                if rows[pair] >= 0:
                    weight: double = weights[pair]
                    for entry in range(starts[rows[pair]], starts[rows[pair] + 1]):
                        sums[text, columns[entry]] += weight * values[entry]
    return sums_array


def entries_in_column(
    rows: cython.const[cython.int][::1],
    starts: cython.const[longlong][::1],
    columns: cython.const[cython.int][::1],
    column: longlong,
) -> np.ndarray:
    """Return the entry that each of the rows has in one column, or -1."""
    found_array = np.full(len(rows), -1, np.int64)
    found: longlong[::1] = found_array
    pair: longlong
    entry: longlong
    for pair in range(len(rows)):
        if rows[pair] >= 0:
            for entry in range(starts[rows[pair]], starts[rows[pair] + 1]):
                if columns[entry] == column:
                    found[pair] = entry
    return found_array


def emphasis(
    text_starts: cython.const[longlong][::1],
    firsts: cython.const[cython.int][::1],
    counts: cython.const[cython.int][::1],
    token_starts: cython.const[longlong][::1],
    lengths: cython.const[longlong][::1],
) -> np.ndarray:
    """Return for each n-gram its sublinear count, and then its weight at each horizon.

    `lengths` has each text's number of characters.
    """
    weights_array = np.empty((len(firsts), 4))
    weights: double[:, ::1] = weights_array
    text: longlong
    pair: longlong
    with cython.nogil:
        for text in range(len(text_starts) - 1):
            token_length: double = _token_length(lengths[text], token_starts[text + 1] - token_starts[text])
            for pair in range(text_starts[text], text_starts[text + 1]):
                position: double = (firsts[pair] - token_starts[text]) * token_length
                weights[pair, 0] = _sublinear(counts[pair])
                weights[pair, 1] = 1
                weights[pair, 2] = _nearness(position, _NEAR)
                weights[pair, 3] = _nearness(position, _FAR)
    return weights_array


def add_votes(
    text_starts: cython.const[longlong][::1],
    firsts: cython.const[cython.int][::1],
    counts: cython.const[cython.int][::1],
    rows: cython.const[cython.int][::1],
    token_starts: cython.const[longlong][::1],
    lengths: cython.const[longlong][::1],
    starts: cython.const[longlong][::1],
    columns: cython.const[cython.int][::1],
    terms: cython.const[cython.floating][::1],
    factors: cython.const[double][:, :, ::1],
    plane: longlong,
    planes: double[:, :, ::1],
) -> None:
    """Add one channel's votes to each text's running sums.

    Args:
        text_starts: With the next five, the texts' n-grams, as `emphasis` and `dot` take them.
        starts: With `columns`, the table.
        terms: Four numbers for each entry: the channel's first vote, and then for each horizon the weighted
            sum of its other votes.
        factors: For each horizon and category: the weight of the first vote in the base score, its weight in
            the mix, and what any known n-gram adds to the mix.
        plane: The plane that gets the weighted votes at the first horizon. The next ones get the others.
        planes: The running sums, indexed by text, plane and category. The first planes are the base scores.
    """
    width: longlong = planes.shape[2]
    # Six numbers for each category: the sums of the first vote and of the others, at each horizon.
    sums: double[::1] = np.empty(6 * width)
    known = cython.declare(double[3])
    text: longlong
    pair: longlong
    entry: longlong
    category: longlong
    horizon: longlong
    with cython.nogil:
        for text in range(len(text_starts) - 1):
            sums[:] = 0
            known[0] = known[1] = known[2] = 0
            token_length: double = _token_length(lengths[text], token_starts[text + 1] - token_starts[text])
            for pair in range(text_starts[text], text_starts[text + 1]):
                if pair + 2 * _AHEAD < len(rows):
                    prefetch(cython.address(starts[max(rows[pair + 2 * _AHEAD], 0)]))
                    entry = starts[max(rows[pair + _AHEAD], 0)]
                    if entry + 8 < len(columns):
                        prefetch(cython.address(columns[entry]))
                        prefetch(cython.address(terms[4 * entry]))
                        prefetch(cython.address(terms[4 * entry + 16]))
                        prefetch(cython.address(terms[4 * entry + 32]))
                if rows[pair] < 0 or starts[rows[pair]] == starts[rows[pair] + 1]:
                    continue
                position: double = (firsts[pair] - token_starts[text]) * token_length
                near: double = _nearness(position, _NEAR)
                far: double = _nearness(position, _FAR)
                sublinear: double = _sublinear(counts[pair])
                known[0] += 1
                known[1] += near
                known[2] += far
                for entry in range(starts[rows[pair]], starts[rows[pair] + 1]):
                    # Reading all the terms before any sum is written lets the compiler add two at a time.
                    first: double = terms[4 * entry]
                    others: double = terms[4 * entry + 1]
                    near_others: double = terms[4 * entry + 2]
                    far_others: double = terms[4 * entry + 3]
                    place: longlong = 6 * columns[entry]
                    sums[place] += sublinear * first
                    sums[place + 1] += others
                    sums[place + 2] += near * sublinear * first
                    sums[place + 3] += near * near_others
                    sums[place + 4] += far * sublinear * first
                    sums[place + 5] += far * far_others

            for horizon in range(len(factors)):
                for category in range(width):
                    place = 6 * category + 2 * horizon
                    planes[text, horizon, category] += factors[horizon, category, 0] * sums[place]
                    planes[text, plane + horizon, category] += (
                        factors[horizon, category, 1] * sums[place]
                        + factors[horizon, category, 2] * known[horizon]
                        + sums[place + 1]
                    )

"""Pairing the entries of two sparse tables that have the same n-gram.

A table is `starts` and `columns`, as compressed sparse rows, with a value for each entry.
"""

import cython
import numpy as np
from cython import double, longlong, uint
from cython.cimports.ngstore.kernels.prefetch import prefetch

#: A row is asked for this many n-grams before it is needed, so that cache misses overlap.
_AHEAD = cython.declare(longlong, 16)


def product(
    starts: cython.const[longlong][::1],
    columns: cython.const[cython.int][::1],
    values: cython.const[double][::1],
    other_rows: cython.const[longlong][::1],
    other_starts: cython.const[longlong][::1],
    other_columns: cython.const[cython.int][::1],
    other_values: cython.const[double][::1],
    sums: double[:, ::1],
) -> None:
    """Add to `sums` the dot product of each column of one table with each column of another.

    `other_rows` has the other table's row for each row of the first, or -1.
    """
    row: longlong
    entry: longlong
    other: longlong
    with cython.nogil:
        for row in range(len(other_rows)):
            if other_rows[row] < 0:
                continue
            for entry in range(starts[row], starts[row + 1]):
                value: double = values[entry]
                for other in range(other_starts[other_rows[row]], other_starts[other_rows[row] + 1]):
                    sums[columns[entry], other_columns[other]] += value * other_values[other]


def shared_ranks(
    rows: cython.const[longlong][::1],
    starts: cython.const[longlong][::1],
    columns: cython.const[cython.int][::1],
    ranks: cython.const[cython.int][::1],
    width: longlong,
) -> tuple:
    """Find the n-grams that one profile shares with each column of a table of ranks.

    Args:
        rows: The table's row for each of the profile's n-grams, in rank order, or -1.
        starts: With the next three, the table.

    Returns:
        The place of each column's first shared n-gram, followed by the number of them all. Then, for each
        shared n-gram, its rank in the profile and its rank in the column.
    """
    # Each column's start is kept one place further on, where it grows into the start of the next column.
    places_array = np.zeros(width + 2, np.int64)
    places: longlong[::1] = places_array
    rank: longlong
    entry: longlong
    column: longlong
    with cython.nogil:
        for rank in range(len(rows)):
            if rank + 2 * _AHEAD < len(rows) and len(columns):
                prefetch(cython.address(starts[max(rows[rank + 2 * _AHEAD], 0)]))
                entry = min(starts[max(rows[rank + _AHEAD], 0)], len(columns) - 1)
                prefetch(cython.address(columns[entry]))
                prefetch(cython.address(ranks[entry]))
            if rows[rank] >= 0:
                for entry in range(starts[rows[rank]], starts[rows[rank] + 1]):
                    places[columns[entry] + 2] += 1
        for column in range(width):
            places[column + 2] += places[column + 1]

    ours_array, theirs_array = np.empty(places[width + 1], np.int64), np.empty(places[width + 1], np.int64)
    ours: longlong[::1] = ours_array
    theirs: longlong[::1] = theirs_array
    with cython.nogil:
        for rank in range(len(rows)):
            if rows[rank] >= 0:
                for entry in range(starts[rows[rank]], starts[rows[rank] + 1]):
                    place: longlong = places[columns[entry] + 1]
                    places[columns[entry] + 1] = place + 1
                    ours[place] = rank
                    theirs[place] = ranks[entry]
    return places_array[: width + 1], ours_array, theirs_array


def find_sorted(ngrams: cython.const[uint][:, ::1], wanted: cython.const[uint][:, ::1]) -> np.ndarray:
    """Return the row in `ngrams` of each row of `wanted`, or -1. Both are sorted, and equally wide."""
    found_array = np.full(len(wanted), -1, np.int64)
    found: longlong[::1] = found_array
    n: longlong = ngrams.shape[1]
    row: longlong = 0
    item: longlong = 0
    with cython.nogil:
        while row < len(ngrams) and item < len(wanted):
            offset: longlong = 0
            while offset < n and ngrams[row, offset] == wanted[item, offset]:
                offset += 1
            if offset == n:
                found[item] = row
                item += 1
            elif ngrams[row, offset] < wanted[item, offset]:
                row += 1
            else:
                item += 1
    return found_array


def entries_at(
    starts: cython.const[longlong][::1],
    columns: cython.const[cython.int][::1],
    rows: cython.const[longlong][::1],
    other_starts: cython.const[longlong][::1],
    other_columns: cython.const[cython.int][::1],
) -> np.ndarray:
    """Return the entry of one table that has the n-gram and column of each of another's, or -1.

    `rows` has the first table's row for each row of the other, or -1.
    """
    found_array = np.full(len(other_columns), -1, np.int64)
    found: longlong[::1] = found_array
    row: longlong
    other: longlong
    with cython.nogil:
        for row in range(len(rows)):
            if rows[row] < 0:
                continue
            entry: longlong = starts[rows[row]]
            stop: longlong = starts[rows[row] + 1]
            for other in range(other_starts[row], other_starts[row + 1]):
                while entry < stop and columns[entry] < other_columns[other]:
                    entry += 1
                if entry < stop and columns[entry] == other_columns[other]:
                    found[other] = entry
    return found_array

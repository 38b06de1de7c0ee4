"""Reading the rows of a sparse table that a batch's n-grams have been matched with.

A batch's n-grams come as `text_starts` and `rows`: the distinct n-grams of text t are those from
`text_starts[t]` up to `text_starts[t + 1]`, and `rows` gives each one's row in the table, or -1. The table is
`starts` and `columns`, as compressed sparse rows, with a value for each entry.
"""

import cython
import numpy as np
from cython import double, longlong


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

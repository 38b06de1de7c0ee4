"""Turning the n-grams of each text into a table with a row for each distinct n-gram.

A *pair* is a text with one of its n-grams. The pairs of text t are those from `text_starts[t]` up to
`text_starts[t + 1]`, and each has a row and a count. Tables are returned as compressed sparse rows.
"""

import cython
import numpy as np
from cython import longlong, ulonglong
from cython.cimports.ngstore.kernels.prefetch import prefetch

#: Memory is asked for this many items before it is needed, so that cache misses overlap.
_AHEAD = cython.declare(longlong, 16)


def number_keys(keys: longlong[::1], seed: ulonglong) -> tuple:
    """Give the distinct keys numbers in order of first occurrence, and move them to the front of `keys`.

    There are fewer than 2**31 keys, and `seed` is a random odd number. Return the number of each key, and the
    place where each number first occurs.
    """
    bits: cython.int = int(1.5 * len(keys) + 1).bit_length()
    last_slot: longlong = (cython.cast(longlong, 1) << bits) - 1
    # A slot holds a key's number plus 1, or 0 if it is empty.
    slots: cython.int[::1] = np.zeros(last_slot + 1, np.int32)
    numbers_array, firsts_array = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
    numbers: cython.int[::1] = numbers_array
    firsts: cython.int[::1] = firsts_array
    size: longlong = 0
    place: longlong
    with cython.nogil:
        for place in range(len(keys)):
            if place + 2 * _AHEAD < len(keys):
                prefetch(cython.address(slots[_slot(keys[place + 2 * _AHEAD], seed, bits)]))
                prefetch(cython.address(keys[slots[_slot(keys[place + _AHEAD], seed, bits)]]))
            key: longlong = keys[place]
            slot: longlong = _slot(key, seed, bits)
            while slots[slot] and keys[slots[slot] - 1] != key:
                slot = (slot + 1) & last_slot
            if not slots[slot]:
                keys[size], firsts[size] = key, place
                size += 1
                slots[slot] = size
            numbers[place] = slots[slot] - 1
    return numbers_array, firsts_array[:size]


def by_text(
    text_starts: cython.const[longlong][::1],
    rows: cython.const[cython.int][::1],
    counts: cython.const[cython.int][::1],
    height: longlong,
) -> tuple:
    """Return the starts, columns and values of the table that has a column for each text."""
    # Each row's start is kept one place further on, where it grows into the start of the next row.
    starts_array = np.zeros(height + 2, np.int64)
    columns_array, values_array = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32)
    starts: longlong[::1] = starts_array
    columns: cython.int[::1] = columns_array
    values: cython.int[::1] = values_array
    text: longlong
    pair: longlong
    row: longlong
    with cython.nogil:
        for pair in range(len(rows)):
            starts[rows[pair] + 2] += 1
        for row in range(height):
            starts[row + 2] += starts[row + 1]
        for text in range(len(text_starts) - 1):
            for pair in range(text_starts[text], text_starts[text + 1]):
                entry: longlong = starts[rows[pair] + 1]
                starts[rows[pair] + 1] = entry + 1
                columns[entry], values[entry] = text, counts[pair]
    return starts_array[: height + 1], columns_array, values_array


def by_group(
    text_starts: cython.const[longlong][::1],
    rows: cython.const[cython.int][::1],
    counts: cython.const[cython.int][::1],
    height: longlong,
    members: cython.const[cython.int][:, ::1],
) -> tuple:
    """Return the starts, columns, values and documents of the table with a column for each group of texts.

    Each row of `members` holds a column, a text, and the sign with which that text is added to that column.
    They are sorted by column. Entries that add up to zero are kept.
    """
    member: longlong
    most: longlong = 0
    for member in range(len(members)):
        most += text_starts[members[member, 1] + 1] - text_starts[members[member, 1]]
    # The entries are first listed column by column, each as its row, column, value and documents.
    listed: cython.int[:, ::1] = np.empty((most + 1, 4), np.int32)
    # For each row, these are one column's value and documents, and whether the row is listed for that column.
    sums: cython.int[:, ::1] = np.zeros((height, 3), np.int32)
    size: longlong = 0
    finished: longlong = 0
    pair: longlong
    item: longlong
    row: longlong
    with cython.nogil:
        for member in range(len(members)):
            column: cython.int = members[member, 0]
            sign: cython.int = members[member, 2]
            for pair in range(text_starts[members[member, 1]], text_starts[members[member, 1] + 1]):
                if pair + _AHEAD < len(rows):
                    prefetch(cython.address(sums[rows[pair + _AHEAD], 0]))
                row = rows[pair]
                listed[size, 0] = row
                size += sums[row, 2] == 0
                sums[row, 0] += sign * counts[pair]
                sums[row, 1] += sign
                sums[row, 2] = 1
            if member + 1 == len(members) or members[member + 1, 0] != column:
                for item in range(finished, size):
                    row = listed[item, 0]
                    listed[item, 1], listed[item, 2], listed[item, 3] = column, sums[row, 0], sums[row, 1]
                    sums[row, 0] = sums[row, 1] = sums[row, 2] = 0
                finished = size
    return _table_of(listed[:size], height)


def _table_of(listed: cython.int[:, ::1], height: longlong) -> tuple:
    """Sort entries by row, and return their table. Each is listed as its row, column, value and documents."""
    # Each row's start is kept one place further on, where it grows into the start of the next row.
    starts_array = np.zeros(height + 2, np.int64)
    arrays = np.empty(len(listed), np.int32), np.empty(len(listed), np.int64), np.empty(len(listed), np.int32)
    starts: longlong[::1] = starts_array
    columns: cython.int[::1] = arrays[0]
    values: longlong[::1] = arrays[1]
    documents: cython.int[::1] = arrays[2]
    item: longlong
    entry: longlong
    with cython.nogil:
        for item in range(len(listed)):
            starts[listed[item, 0] + 2] += 1
        for item in range(height):
            starts[item + 2] += starts[item + 1]
        for item in range(len(listed)):
            if item + 2 * _AHEAD < len(listed):
                prefetch(cython.address(starts[listed[item + 2 * _AHEAD, 0] + 1]))
                entry = starts[listed[item + _AHEAD, 0] + 1]
                prefetch(cython.address(columns[entry]))
                prefetch(cython.address(values[entry]))
                prefetch(cython.address(documents[entry]))
            entry = starts[listed[item, 0] + 1]
            starts[listed[item, 0] + 1] = entry + 1
            columns[entry], values[entry], documents[entry] = (
                listed[item, 1],
                listed[item, 2],
                listed[item, 3],
            )
    return starts_array[: height + 1], *arrays


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slot(key: ulonglong, seed: ulonglong, bits: cython.int) -> longlong:
    """Return the first slot to try for a key, in a hash table of `2**bits` slots."""
    hashed: ulonglong = key * seed
    return ((hashed ^ (hashed >> 32)) * seed) >> (64 - bits)

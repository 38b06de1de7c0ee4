"""Adding up tables of counts.

A table comes as compressed sparse rows: row g's entries are those from `starts[g]` up to `starts[g + 1]`, and
each entry has a column, a value and a number of documents. A table is returned as those four arrays.
"""

import cython
import numpy as np
from cython import longlong, uint


def regroup(
    starts: cython.const[longlong][::1],
    columns: cython.const[cython.int][::1],
    values: cython.const[longlong][::1],
    documents: cython.const[cython.int][::1],
    member_starts: cython.const[longlong][::1],
    members: cython.const[cython.int][:, ::1],
    width: longlong,
) -> tuple:
    """Add up a table's columns, which may be in any order, into `width` new ones. Zeros are dropped.

    The rows of `members` from `member_starts[k]` up to `member_starts[k + 1]` each hold a new column and the
    sign with which column k is added to it.
    """
    entry: longlong
    most: longlong = 0
    for entry in range(len(columns)):
        most += member_starts[columns[entry] + 1] - member_starts[columns[entry]]
    arrays = _empty_table(len(starts) - 1, most)
    new_starts: longlong[::1] = arrays[0]
    new_columns: cython.int[::1] = arrays[1]
    new_values: longlong[::1] = arrays[2]
    new_documents: cython.int[::1] = arrays[3]

    # These hold one row's sums, the last row that touched each column, and the columns that this row touches.
    value_sums: longlong[::1] = np.zeros(width, np.int64)
    document_sums: cython.int[::1] = np.zeros(width, np.int32)
    last_rows: longlong[::1] = np.full(width, -1, np.int64)
    touched: cython.int[::1] = np.empty(width + 1, np.int32)
    size: longlong = 0
    row: longlong
    member: longlong
    column: cython.int
    with cython.nogil:
        for row in range(len(starts) - 1):
            count: longlong = 0
            for entry in range(starts[row], starts[row + 1]):
                for member in range(member_starts[columns[entry]], member_starts[columns[entry] + 1]):
                    column = members[member, 0]
                    value_sums[column] += members[member, 1] * values[entry]
                    document_sums[column] += members[member, 1] * documents[entry]
                    touched[count] = column
                    count += last_rows[column] != row
                    last_rows[column] = row
            if count * count > 4 * width:
                # Scanning every column is now quicker than an insertion sort can be.
                count = 0
                for column in range(width):
                    touched[count] = column
                    count += last_rows[column] == row
            for entry in range(1, count):
                column = touched[entry]
                place: longlong = entry
                while place > 0 and touched[place - 1] > column:
                    touched[place] = touched[place - 1]
                    place -= 1
                touched[place] = column
            for entry in range(count):
                column = touched[entry]
                new_columns[size] = column
                new_values[size] = value_sums[column]
                new_documents[size] = document_sums[column]
                size += value_sums[column] != 0 or document_sums[column] != 0
                value_sums[column] = document_sums[column] = 0
            new_starts[row + 1] = size
    return _trimmed(arrays, size)


def unite(first: cython.const[uint][:, ::1], second: cython.const[uint][:, ::1]) -> tuple:
    """Merge two sorted sets of n-grams of one length. Return the union, and each set's rows in it."""
    n: longlong = first.shape[1]
    arrays = np.empty((len(first) + len(second), n), np.uint32), np.empty(len(first), np.int32)
    second_rows_array = np.empty(len(second), np.int32)
    united: uint[:, ::1] = arrays[0]
    first_rows: cython.int[::1] = arrays[1]
    second_rows: cython.int[::1] = second_rows_array
    ours: longlong = 0
    theirs: longlong = 0
    size: longlong = 0
    offset: longlong
    with cython.nogil:
        while ours < len(first) or theirs < len(second):
            # The difference is negative if the first set's n-gram comes next, and 0 if both have the same.
            difference: longlong = -1 if ours < len(first) else 1
            if ours < len(first) and theirs < len(second):
                difference = 0
                for offset in range(n):
                    difference = cython.cast(longlong, first[ours, offset]) - second[theirs, offset]
                    if difference:
                        break
            if difference <= 0:
                for offset in range(n):
                    united[size, offset] = first[ours, offset]
                first_rows[ours] = size
                ours += 1
            if difference >= 0:
                for offset in range(n):
                    united[size, offset] = second[theirs, offset]
                second_rows[theirs] = size
                theirs += 1
            size += 1
    return arrays[0][:size], arrays[1], second_rows_array


def unite_words(first: list, second: list) -> tuple:
    """Merge two sorted lists of distinct words. Return the union, and each list's places in it."""
    arrays = np.empty(len(first), np.uint32), np.empty(len(second), np.uint32)
    first_places: uint[::1] = arrays[0]
    second_places: uint[::1] = arrays[1]
    united = []
    ours: longlong = 0
    theirs: longlong
    for theirs in range(len(second)):
        word = second[theirs]
        while ours < len(first) and first[ours] < word:
            first_places[ours] = len(united)
            united.append(first[ours])
            ours += 1
        if ours < len(first) and first[ours] == word:
            first_places[ours] = len(united)
            ours += 1
        second_places[theirs] = len(united)
        united.append(word)
    arrays[0][ours:] = np.arange(len(first) - ours) + len(united)
    return united + first[ours:], *arrays


def add(first: tuple, second: tuple, height: longlong) -> tuple:
    """Add two tables into one of `height` rows, with a linear merge. Zeros are dropped.

    Each table's arrays are followed by the ascending rows that its own rows have in the sum.
    """
    our_starts: cython.const[longlong][::1] = first[0]
    our_columns: cython.const[cython.int][::1] = first[1]
    our_values: cython.const[longlong][::1] = first[2]
    our_documents: cython.const[cython.int][::1] = first[3]
    our_rows: cython.const[cython.int][::1] = first[4]
    their_starts: cython.const[longlong][::1] = second[0]
    their_columns: cython.const[cython.int][::1] = second[1]
    their_values: cython.const[longlong][::1] = second[2]
    their_documents: cython.const[cython.int][::1] = second[3]
    their_rows: cython.const[cython.int][::1] = second[4]
    arrays = _empty_table(height, len(our_columns) + len(their_columns))
    starts: longlong[::1] = arrays[0]
    columns: cython.int[::1] = arrays[1]
    values: longlong[::1] = arrays[2]
    documents: cython.int[::1] = arrays[3]

    # For each table, these are how many rows have been reached, and the next entry.
    our_row: longlong = 0
    their_row: longlong = 0
    ours: longlong = 0
    theirs: longlong = 0
    size: longlong = 0
    row: longlong
    with cython.nogil:
        for row in range(height):
            our_row += our_row < len(our_rows) and our_rows[our_row] == row
            their_row += their_row < len(their_rows) and their_rows[their_row] == row
            our_end: longlong = our_starts[our_row]
            their_end: longlong = their_starts[their_row]
            while ours < our_end or theirs < their_end:
                column: cython.int = our_columns[ours] if ours < our_end else their_columns[theirs]
                if theirs < their_end:
                    column = min(column, their_columns[theirs])
                value: longlong = 0
                holders: cython.int = 0
                if ours < our_end and our_columns[ours] == column:
                    value, holders = our_values[ours], our_documents[ours]
                    ours += 1
                if theirs < their_end and their_columns[theirs] == column:
                    value += their_values[theirs]
                    holders += their_documents[theirs]
                    theirs += 1
                columns[size], values[size], documents[size] = column, value, holders
                size += value != 0 or holders != 0
            starts[row + 1] = size
    return _trimmed(arrays, size)


def _empty_table(height: longlong, entries: longlong) -> tuple:
    starts = np.zeros(height + 1, np.int64)
    return starts, np.empty(entries, np.int32), np.empty(entries, np.int64), np.empty(entries, np.int32)


def _trimmed(arrays: tuple, size: longlong) -> tuple:
    """Return a table's arrays cut to `size` entries. If most would be wasted, they are copied to free it."""
    entries = [array[:size] if 2 * size > len(array) else array[:size].copy() for array in arrays[1:]]
    return arrays[0], *entries

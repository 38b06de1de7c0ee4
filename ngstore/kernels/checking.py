"""Checking a sparse table that was read from a file, in the narrow types that the file has."""

import cython
from cython import longlong, uchar, uint, ushort

Start = cython.fused_type(uchar, ushort, uint)
Column = cython.fused_type(uchar, ushort, uint)


def is_in_order(starts: cython.const[Start][::1], columns: cython.const[Column][::1]) -> bool:
    """Tell whether the rows follow one another within `columns`, and the columns of each row rise."""
    # Most rows are short, so a loop over each would mostly be mispredicted. It is quicker to count the places
    # where the column does not rise, and then to discount those at which a row begins.
    falls: longlong = 0
    entry: longlong
    row: longlong
    with cython.nogil:
        for entry in range(1, len(columns)):
            falls += columns[entry] <= columns[entry - 1]
        for row in range(1, len(starts)):
            entry = starts[row]
            if entry < starts[row - 1] or entry > len(columns):
                falls = -1
                break
            if starts[row - 1] < entry < len(columns):
                falls -= columns[entry] <= columns[entry - 1]
    return falls == 0

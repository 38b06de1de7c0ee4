"""Writing n-grams and numbers as text, without making a Python object for each."""

import cython
import numpy as np
from cython import longlong, uchar, uint, ulonglong

#: A 64-bit integer has at most this many characters.
_LONGEST_NUMBER = cython.declare(longlong, 20)


def lines(
    pieces: cython.const[uchar][::1],
    starts: cython.const[longlong][::1],
    tokens: cython.const[uint][:, ::1],
    rows: cython.const[longlong][::1],
    numbers: cython.const[longlong][:, ::1],
    spaced: cython.bint,
) -> tuple:
    """Write a line for each of `rows`, which holds that row's n-gram and then one number of each kind.

    Args:
        pieces: The text of each token, end to end. After those come the text before the n-gram, the text
            after it, and the text after each kind of number.
        starts: The place of each piece, followed by the length of `pieces`.
        tokens: The tokens of each n-gram.
        rows: The n-gram of each line.
        numbers: The numbers, indexed by kind and line.
        spaced: Whether to put a space between tokens.

    Returns:
        The bytes, and the place of each line followed by the number of bytes.
    """
    n: longlong = tokens.shape[1]
    opening: longlong = len(starts) - 3 - len(numbers)
    most: longlong = len(rows) * (len(pieces) - starts[opening] + n + _LONGEST_NUMBER * len(numbers))
    line: longlong
    offset: longlong
    for line in range(len(rows)):
        for offset in range(n):
            most += starts[tokens[rows[line], offset] + 1] - starts[tokens[rows[line], offset]]
    text_array = np.empty(most, np.uint8)
    line_starts_array = np.zeros(len(rows) + 1, np.int64)
    text: uchar[::1] = text_array
    line_starts: longlong[::1] = line_starts_array

    size: longlong = 0
    kind: longlong
    with cython.nogil:
        for line in range(len(rows)):
            size = _write_piece(text, size, pieces, starts[opening], starts[opening + 1])
            for offset in range(n):
                if spaced and offset:
                    text[size] = ord(" ")
                    size += 1
                token: longlong = tokens[rows[line], offset]
                size = _write_piece(text, size, pieces, starts[token], starts[token + 1])
            size = _write_piece(text, size, pieces, starts[opening + 1], starts[opening + 2])
            for kind in range(len(numbers)):
                size = _write_number(text, size, numbers[kind, line])
                size = _write_piece(
                    text, size, pieces, starts[opening + kind + 2], starts[opening + kind + 3]
                )
            line_starts[line + 1] = size
    return text_array[:size].tobytes(), line_starts_array


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def _write_piece(
    text: uchar[::1], size: longlong, pieces: cython.const[uchar][::1], first: longlong, end: longlong
) -> longlong:
    """Append part of `pieces` to the first `size` bytes of `text`, and return the new size."""
    while first < end:
        text[size] = pieces[first]
        size += 1
        first += 1
    return size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def _write_number(text: uchar[::1], size: longlong, number: longlong) -> longlong:
    """Append a number in decimal to the first `size` bytes of `text`, and return the new size."""
    magnitude: ulonglong = number
    if number < 0:
        text[size] = ord("-")
        size += 1
        magnitude = -magnitude
    rest: ulonglong = magnitude
    end: longlong = size + 1
    while rest >= 10:
        rest //= 10
        end += 1
    place: longlong
    for place in range(end - 1, size - 1, -1):
        text[place] = ord("0") + magnitude % 10
        magnitude //= 10
    return end

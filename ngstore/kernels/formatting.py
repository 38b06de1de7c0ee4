"""Writing n-grams and numbers as text, without making a Python object for each."""

import cython
import numpy as np
from cython import longlong, uchar, uint, ulonglong
from cython.cimports.ngstore.kernels.prefetch import prefetch

#: A 64-bit integer has at most this many characters.
_LONGEST_NUMBER = cython.declare(longlong, 20)
#: The text of a word is asked for this many lines before it is written, so that cache misses overlap.
_AHEAD = cython.declare(longlong, 8)
#: `mark_whole_characters` adds this to a byte. It is beyond the boundary marks, which are the highest tokens.
PART_OF_CHARACTER = 0xDC00


def mark_whole_characters(ngrams: cython.const[uint][:, ::1]) -> np.ndarray:
    """Copy byte n-grams, and add `PART_OF_CHARACTER` to the bytes of each whole multi-byte character.

    The bytes above 127 that are left unmarked are those that are not valid UTF-8 within their n-gram.
    """
    marked_array = np.array(ngrams)
    marked: uint[:, ::1] = marked_array
    mark: uint = PART_OF_CHARACTER
    n: longlong = ngrams.shape[1]
    row: longlong
    first: longlong
    place: longlong
    with cython.nogil:
        for row in range(len(ngrams)):
            for first in range(n - 1):
                lead: uint = ngrams[row, first]
                if not 0xC2 <= lead <= 0xF4:
                    continue
                end: longlong = first + 2 + (lead >= 0xE0) + (lead >= 0xF0)
                # These limits rule out overlong forms, surrogates, and code points beyond Unicode.
                lowest: uint = 0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80
                highest: uint = 0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF
                is_whole: cython.bint = end <= n and lowest <= ngrams[row, first + 1] <= highest
                for place in range(first + 2, end):
                    is_whole = is_whole and 0x80 <= ngrams[row, place] <= 0xBF
                if is_whole:
                    for place in range(first, end):
                        marked[row, place] += mark
    return marked_array


def lines(
    pieces: cython.const[uchar][::1],
    starts: cython.const[longlong][::1],
    fixed: cython.const[uchar][::1],
    fixed_starts: cython.const[longlong][::1],
    tokens: cython.const[uint][:, ::1],
    rows: cython.const[longlong][::1],
    numbers: cython.const[longlong][:, ::1],
    spaced: cython.bint,
) -> tuple:
    """Write a line for each of `rows`, which holds that row's n-gram and then one number of each kind.

    Args:
        pieces: The text of each token, end to end.
        starts: The place of each piece, followed by the end of the last.
        fixed: The text before the n-gram, after it and after each kind of number, end to end.
        fixed_starts: The place of each of those texts, followed by the end of the last.
        tokens: The tokens of each n-gram.
        rows: The n-gram of each line.
        numbers: The numbers, indexed by kind and line.
        spaced: Whether to put a space between tokens.

    Returns:
        The bytes, and the place of each line followed by the number of bytes.
    """
    n: longlong = tokens.shape[1]
    most: longlong = len(rows) * (len(fixed) + n + _LONGEST_NUMBER * len(numbers))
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
            if spaced and line + _AHEAD < len(rows):
                for offset in range(n):
                    prefetch(cython.address(pieces[starts[tokens[rows[line + _AHEAD], offset]]]))
            size = _write_piece(text, size, fixed, fixed_starts[0], fixed_starts[1])
            for offset in range(n):
                if spaced and offset:
                    text[size] = ord(" ")
                    size += 1
                token: longlong = tokens[rows[line], offset]
                size = _write_piece(text, size, pieces, starts[token], starts[token + 1])
            size = _write_piece(text, size, fixed, fixed_starts[1], fixed_starts[2])
            for kind in range(len(numbers)):
                size = _write_number(text, size, numbers[kind, line])
                size = _write_piece(text, size, fixed, fixed_starts[kind + 2], fixed_starts[kind + 3])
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

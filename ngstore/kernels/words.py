"""Splitting texts into words, and numbering the words without making a string for each occurrence."""

import cython
import numpy as np
from cython import longlong, uchar, uint, ulonglong
from cython.cimports.cpython.unicode import PyUnicode_FromKindAndData

# What a character can be. A run of letters is one word, and any other character but a space is a word alone.
UNKNOWN, SPACE, LETTER, UNSPACED, PUNCTUATION = range(5)
_UNKNOWN = cython.declare(uchar, UNKNOWN)
_SPACE = cython.declare(uchar, SPACE)
_LETTER = cython.declare(uchar, LETTER)
_PUNCTUATION = cython.declare(uchar, PUNCTUATION)


def unknown_characters(characters: cython.const[uint][::1], classes: cython.const[uchar][::1]) -> set:
    """Return the code points among `characters` that have no class yet."""
    unknown = set()
    place: cython.Py_ssize_t
    for place in range(len(characters)):
        if classes[characters[place]] == _UNKNOWN:
            unknown.add(characters[place])
    return unknown


def number_words(
    joined: str,
    characters: cython.const[uint][::1],
    text_starts: cython.const[longlong][::1],
    classes: cython.const[uchar][::1],
    punctuation: cython.bint,
    seed: ulonglong,
) -> tuple:
    """Split the texts in `joined` into words, and number the words in the order in which they first occur.

    Args:
        joined: The texts, end to end.
        characters: Their code points.
        text_starts: The place of each text's first character, followed by the number of characters.
        classes: The class of each code point.
        punctuation: Whether punctuation marks are words too.
        seed: A random odd number, so that no input can be made to collide in the hash table.

    Returns:
        The distinct words, the number of each token, and the place of each text's first token.
    """
    bounds_array = np.empty((len(characters), 2), np.int64)
    starts_array = np.empty(len(text_starts), np.int64)
    bounds: longlong[:, ::1] = bounds_array
    starts: longlong[::1] = starts_array
    with cython.nogil:
        token_count: longlong = _split(characters, text_starts, classes, punctuation, bounds, starts)

    bits: cython.int = 1
    while (cython.cast(longlong, 1) << bits) < 2 * token_count:
        bits += 1
    tokens_array = np.empty(token_count, np.uint32)
    tokens: uint[::1] = tokens_array
    slots: uint[::1] = np.zeros(cython.cast(longlong, 1) << bits, np.uint32)
    with cython.nogil:
        word_count: longlong = _number(characters, bounds, seed, bits, slots, tokens)

    words = [joined[bounds[word, 0] : bounds[word, 1]] for word in range(word_count)]
    return words, tokens_array, starts_array


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _split(
    characters: cython.const[uint][::1],
    text_starts: cython.const[longlong][::1],
    classes: cython.const[uchar][::1],
    punctuation: cython.bint,
    bounds: longlong[:, ::1],
    starts: longlong[::1],
) -> longlong:
    """Write where each token begins and ends, and each text's first token. Return the number of tokens."""
    count: longlong = 0
    text: longlong
    for text in range(len(text_starts) - 1):
        starts[text] = count
        place: longlong = text_starts[text]
        end: longlong = text_starts[text + 1]
        while place < end:
            first: longlong = place
            kind: uchar = classes[characters[place]]
            place += 1
            if kind == _SPACE or (kind == _PUNCTUATION and not punctuation):
                continue
            if kind == _LETTER:
                while place < end and classes[characters[place]] == _LETTER:
                    place += 1
            bounds[count, 0] = first
            bounds[count, 1] = place
            count += 1
    starts[len(text_starts) - 1] = count
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _number(
    characters: cython.const[uint][::1],
    bounds: longlong[:, ::1],
    seed: ulonglong,
    bits: cython.int,
    slots: uint[::1],
    tokens: uint[::1],
) -> longlong:
    """Give each token its word's number, and return how many words there are.

    The first rows of `bounds` are overwritten with the bounds of the distinct words. A slot of the hash table
    holds a word's number plus 1.
    """
    count: longlong = 0
    token: longlong
    offset: longlong
    for token in range(len(tokens)):
        first: longlong = bounds[token, 0]
        length: longlong = bounds[token, 1] - first
        hashed: ulonglong = seed
        for offset in range(length):
            hashed = (hashed ^ (hashed >> 32) ^ characters[first + offset]) * seed
        slot: longlong = hashed >> (64 - bits)
        while slots[slot]:
            other: longlong = bounds[slots[slot] - 1, 0]
            if bounds[slots[slot] - 1, 1] - other == length:
                offset = 0
                while offset < length and characters[first + offset] == characters[other + offset]:
                    offset += 1
                if offset == length:
                    break
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            bounds[count, 0] = first
            bounds[count, 1] = first + length
            count += 1
            slots[slot] = count
        tokens[token] = slots[slot] - 1
    return count


def single_spaced(text: str, edges: cython.bint) -> str:
    """Replace each run of white space with one space. With `edges`, the ends get one too, and else none."""
    spaced: uint[::1] = np.empty(len(text) + 2, np.uint32)
    spaced[0] = 32
    size: longlong = 1
    after_space: cython.int = 1
    character: cython.Py_UCS4
    for character in text:
        # Arithmetic takes the place of branches, which could not be predicted.
        is_space: cython.int = character.isspace()
        spaced[size] = cython.cast(uint, character) * (1 - is_space) + 32 * is_space
        size += 1 - (is_space & after_space)
        after_space = is_space
    spaced[size] = 32
    size += spaced[size - 1] != 32
    if size == 1:
        return ""
    margin: longlong = 0 if edges else 1
    return PyUnicode_FromKindAndData(4, cython.address(spaced[margin]), size - 2 * margin)

"""Measuring how many of a text's words and word pairs a vocabulary has, and how varied they are.

A word's hash is the CRC-32 of its UTF-8. Model files hold these hashes, so they must not change.
"""

import cython
import numpy as np
from cython import double, longlong, uint

#: This many hashes of a bucket are compared at once. Few buckets have more.
_WINDOW = cython.declare(longlong, 4)
_CRC_OF_BYTE = cython.declare(uint[256])


@cython.final
@cython.cclass
class Vocabulary:
    """A set of hashes. They are sorted, and a directory leads from a hash's first bits to its bucket."""

    _hashes: cython.const[uint][::1]
    _bucket_starts: uint[::1]
    _shift: cython.int

    def __init__(self, sorted_hashes: cython.const[uint][::1]) -> None:
        count: longlong = len(sorted_hashes)
        self._shift = 31
        while self._shift and (cython.cast(longlong, 1) << (32 - self._shift)) < count:
            self._shift -= 1
        # Copies of the last hash let a window reach beyond it.
        self._hashes = np.concatenate([sorted_hashes, np.repeat(sorted_hashes[max(count - 1, 0) :], _WINDOW)])
        self._bucket_starts = np.zeros((cython.cast(longlong, 1) << (32 - self._shift)) + 1, np.uint32)
        place: longlong
        for place in range(count):
            self._bucket_starts[(sorted_hashes[place] >> self._shift) + 1] += 1
        for place in range(1, len(self._bucket_starts)):
            self._bucket_starts[place] += self._bucket_starts[place - 1]

    def wording(self, words, pairs, lengths: cython.const[longlong][::1]) -> np.ndarray:
        """Return a row for each text, with the fields of `familiarity.Wording`.

        Args:
            words: The `Distinct` words of the texts.
            pairs: Their `Distinct` word pairs, from the same stream.
            lengths: The number of characters in each text.
        """
        stream = words.stream
        of_words: uint[::1] = _of_words(stream.words)
        tokens: cython.const[uint][::1] = stream.tokens
        token_starts: cython.const[longlong][::1] = stream.starts
        word_starts: cython.const[longlong][::1] = words.starts
        word_firsts: cython.const[cython.int][::1] = words.firsts
        pair_starts: cython.const[longlong][::1] = pairs.starts
        pair_firsts: cython.const[cython.int][::1] = pairs.firsts
        wording_array = np.empty((len(lengths), 5))
        wording: double[:, ::1] = wording_array
        text: longlong
        entry: longlong
        with cython.nogil:
            for text in range(len(lengths)):
                known_words: double = 0
                for entry in range(word_starts[text], word_starts[text + 1]):
                    known_words += self._has(of_words[tokens[word_firsts[entry]]])
                known_pairs: double = 0
                for entry in range(pair_starts[text], pair_starts[text + 1]):
                    first: longlong = pair_firsts[entry]
                    known_pairs += self._has(_extended(of_words[tokens[first]], of_words[tokens[first + 1]]))
                all_words: double = max(token_starts[text + 1] - token_starts[text], 1)
                distinct_words: double = max(word_starts[text + 1] - word_starts[text], 1)
                distinct_pairs: double = max(pair_starts[text + 1] - pair_starts[text], 1)
                wording[text, 0] = max(lengths[text], 1)
                wording[text, 1] = distinct_words
                wording[text, 2] = known_words / distinct_words
                wording[text, 3] = known_pairs / distinct_pairs
                if all_words <= 3:
                    wording[text, 4] = distinct_words / all_words
                else:
                    wording[text, 4] = distinct_pairs / (all_words - 1)
        return wording_array

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _has(self, hashed: uint) -> cython.int:
        """Return 1 if the hash is in the set, and else 0. No branch depends on which, so look-ups overlap."""
        if not len(self._hashes):
            return 0
        bucket: longlong = hashed >> self._shift
        start: longlong = self._bucket_starts[bucket]
        found: cython.int = 0
        place: longlong
        for place in range(_WINDOW):
            found |= self._hashes[start + place] == hashed
        for place in range(start + _WINDOW, self._bucket_starts[bucket + 1]):
            found |= self._hashes[place] == hashed
        return found


def hashes(words, tokens: cython.const[uint][:, ::1]) -> np.ndarray:
    """Return the hash of each n-gram. An n-gram is a row of `tokens`, which are indices into `words`."""
    of_words: uint[::1] = _of_words(words)
    hashes_array = np.zeros(tokens.shape[0], np.uint32)
    hashed: uint[::1] = hashes_array
    row: longlong
    place: longlong
    with cython.nogil:
        for row in range(tokens.shape[0]):
            for place in range(tokens.shape[1]):
                hashed[row] = _extended(hashed[row], of_words[tokens[row, place]])
    return hashes_array


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _extended(of_earlier_words: uint, of_word: uint) -> uint:
    """Return the hash of an n-gram with one more word."""
    return of_earlier_words * cython.cast(uint, 0x9E3779B1) + of_word


@cython.cfunc
def _of_words(words) -> uint[::1]:
    """Return the hash of each word. A lone surrogate is encoded like any other code point."""
    hashed: uint[::1] = np.empty(len(words), np.uint32)
    place: longlong
    word: str
    character: cython.Py_UCS4
    for place, word in enumerate(words):
        crc: uint = 0xFFFFFFFF
        for character in word:
            crc = _with_character(crc, character)
        hashed[place] = ~crc
    return hashed


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _with_character(crc: uint, code: uint) -> uint:
    """Add the UTF-8 bytes of a code point to a running CRC-32."""
    if code < 0x80:
        return _with_byte(crc, code)
    following: cython.int = 1 if code < 0x800 else 2 if code < 0x10000 else 3
    crc = _with_byte(crc, (0xFF80 >> following) | (code >> (6 * following)))
    while following:
        following -= 1
        crc = _with_byte(crc, 0x80 | ((code >> (6 * following)) & 0x3F))
    return crc


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _with_byte(crc: uint, byte: uint) -> uint:
    return _CRC_OF_BYTE[(crc ^ byte) & 0xFF] ^ (crc >> 8)


def _crc_of_byte(remainder: int) -> int:
    for _ in range(8):
        remainder = (remainder >> 1) ^ (0xEDB88320 if remainder & 1 else 0)
    return remainder


_CRC_OF_BYTE = [_crc_of_byte(byte) for byte in range(256)]

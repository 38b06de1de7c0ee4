"""A hash table over a list of words, in which many words are looked up at once."""

import cython
import numpy as np
from cython import longlong, uint, ulonglong
from cython.cimports.ngstore.kernels.prefetch import prefetch

#: Words are looked up this many at a time, in stages, so that their cache misses overlap.
_GROUP = cython.declare(longlong, 64)


@cython.final
@cython.cclass
class WordTable:
    """The position of each of some distinct words. It is several times quicker than a dictionary of them.

    Args:
        words: The words.
        seed: A random odd number, so that no input can be made to collide.
    """

    _seed: ulonglong
    #: Each word's position and its length, followed by its code points. The first place is not used.
    _records: uint[::1]
    #: The place in `_records` of each slot's word, or 0. At most a quarter of the slots are in use.
    _slots: uint[::1]
    _count: uint

    def __init__(self, words: list, seed: ulonglong) -> None:
        self._seed, self._count = seed, len(words)
        size: longlong = 1 + 2 * len(words) + sum(map(len, words))
        if size >= 2**32:
            raise MemoryError("a table of words has too many characters")
        self._records = np.zeros(size, np.uint32)
        self._slots = np.zeros(1 << (4 * len(words)).bit_length(), np.uint32)
        place: longlong = 1
        number: longlong
        word: str
        character: cython.Py_UCS4
        for number, word in enumerate(words):
            slot: longlong = self._first_slot(word)
            while self._slots[slot]:
                slot = (slot + 1) & (len(self._slots) - 1)
            self._slots[slot] = place
            self._records[place], self._records[place + 1] = number, len(word)
            place += 2
            for character in word:
                self._records[place] = character
                place += 1

    def numbers(self, words: list) -> np.ndarray:
        """Return the position of each word, or the number of the table's words if it is absent."""
        numbers_array = np.empty(len(words), np.uint32)
        numbers: uint[::1] = numbers_array
        slots = cython.declare(longlong[64])
        start: longlong = 0
        member: longlong
        while start < len(words):
            members: longlong = min(_GROUP, len(words) - start)
            for member in range(members):
                slots[member] = self._first_slot(words[start + member])
                prefetch(cython.address(self._slots[slots[member]]))
            for member in range(members):
                prefetch(cython.address(self._records[self._slots[slots[member]]]))
            for member in range(members):
                numbers[start + member] = self._number(words[start + member], slots[member])
            start += members
        return numbers_array

    @cython.cfunc
    def _first_slot(self, word: str) -> longlong:
        hashed: ulonglong = self._seed
        character: cython.Py_UCS4
        for character in word:
            hashed = (hashed ^ (hashed >> 32) ^ cython.cast(uint, character)) * self._seed
        return (hashed >> 32) & (len(self._slots) - 1)

    @cython.cfunc
    def _number(self, word: str, slot: longlong) -> uint:
        """Search for a word, from its first slot on."""
        length: longlong = len(word)
        while self._slots[slot]:
            place: longlong = self._slots[slot]
            if self._records[place + 1] == length:
                offset: longlong = 0
                while offset < length and self._records[place + 2 + offset] == cython.cast(
                    uint, word[offset]
                ):
                    offset += 1
                if offset == length:
                    return self._records[place]
            slot = (slot + 1) & (len(self._slots) - 1)
        return self._count

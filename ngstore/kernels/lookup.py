"""A hash table over the keys of an `Index`, in which the n-grams of texts are looked up exactly.

The table is 60% full. A slot's low bits hold a row's number plus 1, or 0 if it is empty. Its other bits hold
a *tag*, which is more of the key's hash. A search compares tags first, so that it seldom has to fetch a key
that is not the one it wants.
"""

import cython
import numpy as np
from cython import longlong, uint, ulonglong
from cython.cimports.ngstore.kernels.prefetch import prefetch

#: N-grams are looked up this many at a time, in stages, so that their cache misses overlap.
_GROUP = cython.declare(longlong, 64)


@cython.final
@cython.cclass
class KeyTable:
    """A hash table from the key of an n-gram to its row.

    Args:
        keys: The key of each row. There is at least one.
        n: The number of tokens in an n-gram.
        digits: The digit of each token in a key. The last stands for every higher token too.
        base: The base of those digits.
        seed: A random odd number, so that no input can be made to collide.
    """

    _keys: cython.const[longlong][::1]
    _digits: cython.const[longlong][::1]
    _slots: uint[::1]
    _n: longlong
    _base: longlong
    _seed: ulonglong
    #: The bits of a slot that hold a row.
    _row_mask: uint

    def __init__(self, keys, n: longlong, digits, base: longlong, seed: ulonglong) -> None:
        self._keys, self._n, self._digits, self._base, self._seed = keys, n, digits, base, seed
        self._row_mask = (1 << int(keys.size).bit_length()) - 1
        self._slots = np.zeros(1 + len(keys) * 5 // 3, np.uint32)
        slots: uint[::1] = self._slots
        row: longlong
        with cython.nogil:
            for row in range(len(self._keys)):
                if row + 16 < len(self._keys):
                    prefetch(
                        cython.address(slots[_first_slot(_hash(self._keys[row + 16], seed), len(slots))])
                    )
                hashed: ulonglong = _hash(self._keys[row], seed)
                slot: longlong = _first_slot(hashed, len(slots))
                while slots[slot]:
                    slot = _next_slot(slot, len(slots))
                slots[slot] = (hashed & ~self._row_mask) | (row + 1)

    def rows_of(
        self,
        tokens: cython.const[uint][::1],
        firsts: cython.const[cython.int][::1],
        numbers: cython.const[uint][::1] | None = None,
    ) -> np.ndarray:
        """Return the row of each n-gram, or -1 where it is absent.

        Args:
            tokens: The tokens of the texts.
            firsts: The place of each n-gram's first token.
            numbers: If the tokens are words, the token that each of them is in the keys.
        """
        rows_array = np.empty(len(firsts), np.int32)
        rows: cython.int[::1] = rows_array
        keys: cython.const[longlong][::1] = self._keys
        digits: cython.const[longlong][::1] = self._digits
        slots: uint[::1] = self._slots
        row_mask: uint = self._row_mask
        last_digit: uint = len(digits) - 1
        translates: cython.bint = numbers is not None
        wanted = cython.declare(longlong[64])
        hashes = cython.declare(ulonglong[64])
        start: longlong = 0
        member: longlong
        offset: longlong
        with cython.nogil:
            while start < len(firsts):
                members: longlong = min(_GROUP, len(firsts) - start)
                for member in range(members):
                    key: longlong = 0
                    for offset in range(firsts[start + member], firsts[start + member] + self._n):
                        token: uint = numbers[tokens[offset]] if translates else tokens[offset]
                        key = key * self._base + digits[min(token, last_digit)]
                    wanted[member] = key
                    hashes[member] = _hash(key, self._seed)
                    prefetch(cython.address(slots[_first_slot(hashes[member], len(slots))]))

                # Take the first row that has the right tag.
                for member in range(members):
                    slot: longlong = _first_slot(hashes[member], len(slots))
                    while slots[slot] and (slots[slot] ^ cython.cast(uint, hashes[member])) > row_mask:
                        slot = _next_slot(slot, len(slots))
                    row: longlong = cython.cast(longlong, slots[slot] & row_mask) - 1
                    rows[start + member] = row
                    prefetch(cython.address(keys[max(row, 0)]))

                # If its key is another, search again by the keys alone.
                for member in range(members):
                    if rows[start + member] >= 0 and keys[rows[start + member]] != wanted[member]:
                        slot = _first_slot(hashes[member], len(slots))
                        while slots[slot] and keys[(slots[slot] & row_mask) - 1] != wanted[member]:
                            slot = _next_slot(slot, len(slots))
                        rows[start + member] = cython.cast(longlong, slots[slot] & row_mask) - 1
                start += members
        return rows_array


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _hash(key: ulonglong, seed: ulonglong) -> ulonglong:
    """Return a hash whose high half chooses the slot, and whose low half gives the tag."""
    hashed: ulonglong = key * seed
    return (hashed ^ (hashed >> 32)) * seed


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _first_slot(hashed: ulonglong, size: longlong) -> longlong:
    return ((hashed >> 32) * size) >> 32


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _next_slot(slot: longlong, size: longlong) -> longlong:
    return slot + 1 if slot + 1 < size else 0

"""A hash table over the keys of an `Index`, in which the n-grams of texts are looked up exactly.

A slot holds a row's number, or -1. The table has a power of 2 of slots, and is at most two thirds full.
"""

import cython
import numpy as np
from cython import longlong, uint, ulonglong

#: N-grams are looked up this many at a time, in stages, so that their cache misses overlap.
_GROUP = cython.declare(longlong, 256)


def hash_table(keys: cython.const[longlong][::1], seed: ulonglong) -> np.ndarray:
    """Return the slots of a hash table over the keys. `seed` is a random odd number."""
    size: longlong = 2
    while 2 * size < 3 * len(keys):
        size *= 2
    slots_array = np.full(size, -1, np.int32)
    slots: cython.int[::1] = slots_array
    row: longlong
    with cython.nogil:
        for row in range(len(keys)):
            slot: longlong = _home(keys[row], seed, size)
            while slots[slot] >= 0:
                slot = (slot + 1) & (size - 1)
            slots[slot] = row
    return slots_array


def rows_of(
    tokens: cython.const[uint][::1],
    firsts: cython.const[cython.int][::1],
    n: cython.int,
    digits: cython.const[longlong][::1],
    base: longlong,
    keys: cython.const[longlong][::1],
    slots: cython.const[cython.int][::1],
    seed: ulonglong,
) -> np.ndarray:
    """Return the row of each n-gram, or -1 where it is absent.

    Args:
        tokens: The tokens of the texts.
        firsts: The place of each n-gram's first token.
        n: The number of tokens in an n-gram.
        digits: The digit of each token in a key. The last stands for every higher token too.
        base: The base of those digits.
        keys: The key of each row. There is at least one.
        slots: The result of `hash_table` for those keys.
        seed: The seed that it was given.
    """
    rows_array = np.empty(len(firsts), np.int32)
    rows: cython.int[::1] = rows_array
    wanted = cython.declare(longlong[256])
    found = cython.declare(longlong[256])
    start: longlong = 0
    member: longlong
    offset: longlong
    with cython.nogil:
        while start < len(firsts):
            members: longlong = min(_GROUP, len(firsts) - start)
            for member in range(members):
                key: longlong = 0
                for offset in range(n):
                    token: longlong = tokens[firsts[start + member] + offset]
                    key = key * base + digits[min(token, len(digits) - 1)]
                wanted[member] = key
            for member in range(members):
                rows[start + member] = slots[_home(wanted[member], seed, len(slots))]
            for member in range(members):
                found[member] = keys[max(rows[start + member], 0)]
            for member in range(members):
                if found[member] == wanted[member] or rows[start + member] < 0:
                    continue
                slot: longlong = _home(wanted[member], seed, len(slots))
                while slots[slot] >= 0 and keys[slots[slot]] != wanted[member]:
                    slot = (slot + 1) & (len(slots) - 1)
                rows[start + member] = slots[slot]
            start += members
    return rows_array


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _home(key: ulonglong, seed: ulonglong, size: longlong) -> longlong:
    """Return the slot at which the search for a key begins."""
    hashed: ulonglong = key * seed
    return (((hashed ^ (hashed >> 32)) * seed) >> 32) & (size - 1)

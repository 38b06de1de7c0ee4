"""A hash table over the keys of an `Index`, in which the n-grams of texts are looked up exactly.

The table has a power of 2 of slots, and is at most two thirds full. A slot's low bits hold a row's number
plus 1, or 0 if it is empty. Its other bits hold a *tag*, which is more of the key's hash. A search compares
tags first, so that it seldom has to fetch a key that is not the one it wants.
"""

import cython
import numpy as np
from cython import longlong, uint, ulonglong
from cython.cimports.ngstore.kernels.prefetch import prefetch

#: N-grams are looked up this many at a time, in stages, so that their cache misses overlap.
_GROUP = cython.declare(longlong, 64)


def hash_table(keys: cython.const[longlong][::1], seed: ulonglong) -> np.ndarray:
    """Return the slots of a hash table over the keys. `seed` is a random odd number."""
    size: longlong = 2
    while 2 * size < 3 * len(keys):
        size *= 2
    slots_array = np.zeros(size, np.uint32)
    slots: uint[::1] = slots_array
    last_slot: uint = size - 1
    row: longlong
    with cython.nogil:
        for row in range(len(keys)):
            if row + 16 < len(keys):
                prefetch(cython.address(slots[_hash(keys[row + 16], seed) & last_slot]))
            hashed: uint = _hash(keys[row], seed)
            slot: uint = hashed & last_slot
            while slots[slot]:
                slot = (slot + 1) & last_slot
            slots[slot] = (hashed & ~last_slot) | (row + 1)
    return slots_array


def rows_of(
    tokens: cython.const[uint][::1],
    firsts: cython.const[cython.int][::1],
    n: cython.int,
    digits: cython.const[longlong][::1],
    base: longlong,
    keys: cython.const[longlong][::1],
    slots: cython.const[uint][::1],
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
    last_slot: uint = len(slots) - 1
    last_digit: uint = len(digits) - 1
    wanted = cython.declare(longlong[64])
    hashes = cython.declare(uint[64])
    start: longlong = 0
    member: longlong
    offset: longlong
    with cython.nogil:
        while start < len(firsts):
            members: longlong = min(_GROUP, len(firsts) - start)
            for member in range(members):
                key: longlong = 0
                for offset in range(firsts[start + member], firsts[start + member] + n):
                    key = key * base + digits[min(tokens[offset], last_digit)]
                wanted[member] = key
                hashes[member] = _hash(key, seed)
                prefetch(cython.address(slots[hashes[member] & last_slot]))

            # Take the first row that has the right tag.
            for member in range(members):
                slot: uint = hashes[member] & last_slot
                while slots[slot] and (slots[slot] ^ hashes[member]) > last_slot:
                    slot = (slot + 1) & last_slot
                row: longlong = cython.cast(longlong, slots[slot] & last_slot) - 1
                rows[start + member] = row
                prefetch(cython.address(keys[max(row, 0)]))

            # If its key is another, search again by the keys alone.
            for member in range(members):
                if rows[start + member] >= 0 and keys[rows[start + member]] != wanted[member]:
                    slot = hashes[member] & last_slot
                    while slots[slot] and keys[(slots[slot] & last_slot) - 1] != wanted[member]:
                        slot = (slot + 1) & last_slot
                    rows[start + member] = cython.cast(longlong, slots[slot] & last_slot) - 1
            start += members
    return rows_array


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _hash(key: ulonglong, seed: ulonglong) -> uint:
    hashed: ulonglong = key * seed
    return ((hashed ^ (hashed >> 32)) * seed) >> 32

"""Finding the distinct n-grams of each text."""

import cython
import numpy as np
from cython import longlong, uint, ulonglong


def distinct(
    tokens: cython.const[uint][::1], token_starts: cython.const[longlong][::1], n: cython.int, seed: ulonglong
) -> tuple:
    """List each text's distinct n-grams, in the order in which they first occur.

    Args:
        tokens: The tokens of all the texts, end to end. There are fewer than 2**31.
        token_starts: The place of each text's first token, followed by the number of tokens.
        n: The number of tokens in an n-gram.
        seed: A random odd number, so that no input can be made to collide in the hash table.

    Returns:
        The place of each text's first entry, followed by the number of entries. Then, for each entry, the
        place where its n-gram first occurs and how often it occurs.
    """
    text: longlong
    longest: longlong = 0
    for text in range(len(token_starts) - 1):
        longest = max(longest, token_starts[text + 1] - token_starts[text])
    starts_array = np.empty(len(token_starts), np.int64)
    firsts_array = np.empty(len(tokens), np.int32)
    counts_array = np.empty(len(tokens), np.int32)
    starts: longlong[::1] = starts_array
    firsts: cython.int[::1] = firsts_array
    counts: cython.int[::1] = counts_array
    # A slot holds an entry's number plus 1. Those of earlier texts count as empty, so none is ever cleared.
    slots: cython.int[::1] = np.zeros(cython.cast(longlong, 1) << _bits_for(longest), np.int32)

    size: longlong = 0
    place: longlong
    offset: longlong
    highest_power: ulonglong = 1
    for _ in range(n):
        highest_power *= seed
    with cython.nogil:
        for text in range(len(token_starts) - 1):
            starts[text] = size
            earlier: longlong = size
            bits: cython.int = _bits_for(token_starts[text + 1] - token_starts[text])
            mask: longlong = (cython.cast(longlong, 1) << bits) - 1
            # An n-gram's hash is a polynomial in the seed, so it follows from that of the n-gram before.
            of_first_tokens: ulonglong = 0
            for place in range(token_starts[text], min(token_starts[text] + n - 1, token_starts[text + 1])):
                of_first_tokens = (of_first_tokens + tokens[place]) * seed
            for place in range(token_starts[text], token_starts[text + 1] - n + 1):
                hashed: ulonglong = (of_first_tokens + tokens[place + n - 1]) * seed
                of_first_tokens = hashed - tokens[place] * highest_power
                slot: longlong = ((hashed ^ (hashed >> 32)) * seed) >> (64 - bits)
                while slots[slot] > earlier:
                    other: longlong = firsts[slots[slot] - 1]
                    offset = 0
                    while offset < n and tokens[place + offset] == tokens[other + offset]:
                        offset += 1
                    if offset == n:
                        break
                    slot = (slot + 1) & mask
                if slots[slot] > earlier:
                    counts[slots[slot] - 1] += 1
                else:
                    firsts[size] = place
                    counts[size] = 1
                    size += 1
                    slots[slot] = size
        starts[len(starts) - 1] = size
    return starts_array, firsts_array[:size], counts_array[:size]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _bits_for(keys: longlong) -> cython.int:
    """Return the size, as a power of 2, of a hash table that this many keys leave mostly empty.

    Few collisions mean few mispredicted branches. A large table is fuller, so that it takes less memory.
    """
    wanted: longlong = 8 * keys if keys < 4096 else 2 * keys
    bits: cython.int = 15 if keys >= 4096 else 1
    while (cython.cast(longlong, 1) << bits) < wanted:
        bits += 1
    return bits

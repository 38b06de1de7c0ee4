"""Sorting n-grams, by way of integer keys that have their tokens as digits."""

import cython
import numpy as np
from cython import longlong, uint, ulonglong

#: A pass of the radix sort orders the keys by at most this many bits, so that its buckets stay in the cache.
_MOST_RADIX_BITS = cython.declare(cython.int, 12)


def append_digits(
    keys: longlong[::1],
    tokens: cython.const[uint][::1],
    places: cython.const[cython.int][::1],
    length: cython.int,
    digits: cython.const[uint][::1],
    base: longlong,
) -> None:
    """Extend each key with the digits of the `length` tokens at its place. The keys must not overflow."""
    item: longlong
    offset: longlong
    with cython.nogil:
        for item in range(len(keys)):
            key: longlong = keys[item]
            for offset in range(length):
                key = key * base + digits[tokens[places[item] + offset]]
            keys[item] = key


def mark_used(values: cython.const[uint][::1], size: longlong) -> np.ndarray:
    """Return an array of this size that holds 1 at each of the values, and 0 elsewhere."""
    used_array = np.zeros(size, np.uint32)
    used: uint[::1] = used_array
    item: longlong
    with cython.nogil:
        for item in range(len(values)):
            used[values[item]] = 1
    return used_array


def radix_sort(keys: longlong[::1], bits: cython.int) -> tuple:
    """Return the keys in ascending order, and the place that each came from. Ties keep their order.

    There are fewer than 2**31 keys, from 0 up to `2**bits`. The array that holds them is overwritten.
    """
    passes: cython.int = (bits + _MOST_RADIX_BITS - 1) // _MOST_RADIX_BITS
    radix_bits: cython.int = (bits + passes - 1) // passes
    mask: longlong = (1 << radix_bits) - 1

    # The passes take turns to read one pair of arrays and write the other.
    key_arrays = [np.empty(len(keys), np.int64), np.asarray(keys)]
    order_arrays = [np.empty(len(keys), np.int32), np.arange(len(keys), dtype=np.int32)]
    step: cython.int
    item: longlong
    for step in range(passes):
        new_keys: longlong[::1] = key_arrays[step % 2]
        new_order: cython.int[::1] = order_arrays[step % 2]
        order: cython.int[::1] = order_arrays[1 - step % 2]
        ends: cython.int[::1] = np.zeros(mask + 2, np.int32)
        shift: cython.int = step * radix_bits
        with cython.nogil:
            for item in range(len(keys)):
                ends[((keys[item] >> shift) & mask) + 1] += 1
            for item in range(mask):
                ends[item + 1] += ends[item]
            for item in range(len(keys)):
                bucket: longlong = (keys[item] >> shift) & mask
                place: longlong = ends[bucket]
                ends[bucket] = place + 1
                new_order[place] = order[item]
                new_keys[place] = keys[item]
        keys = new_keys
    return key_arrays[(passes - 1) % 2], order_arrays[(passes - 1) % 2]


def counting_sort(keys: cython.const[longlong][::1], size: longlong) -> tuple:
    """Return the stable order of keys that are from 0 up to `size`, and the place in it where each begins.

    There are fewer than 2**31 keys. The places are followed by the number of keys.
    """
    # Each key's start is kept one place further on, where it grows into the start of the next key.
    starts_array, order_array = np.zeros(size + 2, np.int64), np.empty(len(keys), np.int32)
    starts: longlong[::1] = starts_array
    order: cython.int[::1] = order_array
    item: longlong
    with cython.nogil:
        for item in range(len(keys)):
            starts[keys[item] + 2] += 1
        for item in range(size):
            starts[item + 2] += starts[item + 1]
        for item in range(len(keys)):
            order[starts[keys[item] + 1]] = item
            starts[keys[item] + 1] += 1
    return order_array, starts_array[: size + 1]


def keys_of(
    ngrams: cython.const[uint][:, :], digits: cython.const[longlong][::1], base: longlong
) -> np.ndarray:
    """Return a key for each n-gram, which must not overflow. The last digit stands for higher tokens too."""
    keys_array = np.empty(len(ngrams), np.int64)
    keys: longlong[::1] = keys_array
    last: longlong = len(digits) - 1
    row: longlong
    offset: longlong
    with cython.nogil:
        for row in range(len(ngrams)):
            key: longlong = 0
            for offset in range(ngrams.shape[1]):
                key = key * base + digits[min(ngrams[row, offset], last)]
            keys[row] = key
    return keys_array


def tokens_of(
    keys: cython.const[longlong][:], alphabet: cython.const[uint][::1], n: cython.int
) -> np.ndarray:
    """Return the n-gram of each key. The digit d stands for `alphabet[d]`, and the base is its length."""
    ngrams_array = np.empty((len(keys), n), np.uint32)
    ngrams: uint[:, ::1] = ngrams_array
    base: ulonglong = len(alphabet)
    row: longlong
    offset: longlong
    with cython.nogil:
        for row in range(len(keys)):
            key: ulonglong = keys[row]
            for offset in range(n - 1, -1, -1):
                ngrams[row, offset] = alphabet[key % base]
                key //= base
    return ngrams_array


def gather(values: cython.const[cython.int][::1], places: cython.const[cython.int][::1]) -> np.ndarray:
    """Return `values[places]`. Numpy would first copy the places to 64 bits, which doubles the time."""
    gathered_array = np.empty(len(places), np.int32)
    gathered: cython.int[::1] = gathered_array
    item: longlong
    with cython.nogil:
        for item in range(len(places)):
            gathered[item] = values[places[item]]
    return gathered_array


def ngrams_at(
    tokens: cython.const[uint][::1], places: cython.const[cython.int][::1], n: cython.int
) -> np.ndarray:
    """Return a matrix with a row for each place, which holds the `n` tokens that begin there."""
    ngrams_array = np.empty((len(places), n), np.uint32)
    ngrams: uint[:, ::1] = ngrams_array
    row: longlong
    offset: longlong
    with cython.nogil:
        for row in range(len(places)):
            for offset in range(n):
                ngrams[row, offset] = tokens[places[row] + offset]
    return ngrams_array

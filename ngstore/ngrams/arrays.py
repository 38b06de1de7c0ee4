"""Array helpers that counting and scoring are built from."""

from collections.abc import Iterable, Sized
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngstore.kernels import sorting

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


def offsets(lengths: Ints | Bools) -> Ints:
    """Return the start of each of several consecutive runs, followed by the end of the last one."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=starts[1:])
    return starts


def starts_of(pieces: Iterable[Sized]) -> Ints:
    """Return the `offsets` of pieces that are put end to end."""
    return np.array([0, *accumulate(map(len, pieces))], np.int64)


def run_offsets(ordered: NDArray[Any]) -> Ints:
    """Return the `offsets` of the runs of equal values in a sorted array."""
    edges = np.ones(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=edges[1:-1])
    return edges.nonzero()[0]


def run_lengths(starts: Ints) -> Ints:
    """Return the length of each run, given the runs' `offsets`."""
    return starts[1:] - starts[:-1]


def ranges(firsts: Ints, lengths: Ints) -> Ints:
    """Concatenate `range(first, first + length)` for each pair of a first value and a length."""
    starts = offsets(lengths)
    return np.asarray(np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(lengths))


def sums(groups: Ints, values: NDArray[Any], size: int) -> Floats:
    """Add up `values` by group number. The result has at least `size` elements."""
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def sort_keys(keys: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Sort keys that are not negative, and return them with the place that each came from.

    Ties keep their order. The array that is given is overwritten.
    """
    if len(keys) >= 2**31:
        raise ValueError("too many keys to sort at once")
    key_bits, place_bits = int(keys.max(initial=0)).bit_length(), len(keys).bit_length()
    if key_bits + place_bits > 63:
        ordered, order = sorting.radix_sort(keys, key_bits)
        return ordered, order
    # Numpy's vectorised sort is twice as quick, but moves only values. So a key's low bits carry its place.
    order = np.arange(len(keys), dtype=np.int32)
    keys <<= place_bits
    keys |= order
    keys.sort()
    np.bitwise_and(keys, (1 << place_bits) - 1, out=order, casting="unsafe")
    keys >>= place_bits
    return keys, order


def stable_order(keys: Ints) -> Ints:
    """Return `keys.argsort(kind="stable")`, computed faster. The keys must not be negative."""
    return sort_keys(keys.astype(np.int64))[1]


def densify(values: Ints) -> tuple[Ints, Ints]:
    """Return the sorted distinct values, and the index of each value among them.

    This equals `np.unique(values, return_inverse=True)`, but needs no sort. No value may be negative.
    """
    flat = np.ascontiguousarray(values, np.uint32).ravel()
    if (size := int(flat.max(initial=0)) + 1) > 2**31:
        raise ValueError("the values must be from 0 up to 2**31")
    used = sorting.mark_used(flat, size)
    index = used.cumsum(dtype=np.int32) - 1
    return used.nonzero()[0], sorting.gather(index, flat.view(np.int32)).view(np.uint32).reshape(values.shape)

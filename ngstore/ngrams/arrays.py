"""Array helpers that counting and scoring are built from."""

from collections.abc import Iterable, Sized
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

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


def stable_order(keys: Ints) -> Ints:
    """Return `keys.argsort(kind="stable")`, computed faster. The keys must not be negative."""
    if not len(keys):
        return np.zeros(0, np.int64)
    position_bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + position_bits > 63:
        return keys.argsort(kind="stable")
    # Sorting values is several times faster than sorting indices, so each index is put in its key's low bits.
    tagged = keys.astype(np.int64)
    tagged <<= position_bits
    tagged |= np.arange(len(keys))
    tagged.sort()
    tagged &= (1 << position_bits) - 1
    return tagged


class Packing:
    """An encoding of each row of small integers as one `int64` key, which preserves the rows' order.

    Columns are shifted in from the right. When the next column would not fit, the keys so far are replaced by
    their ranks. So rows of any length can be encoded without hashing, and no two keys collide.
    """

    def __init__(self, columns: Iterable[tuple[Ints, int]]) -> None:
        """Encode the rows into `keys`. Each column comes with the number of bits that its values need."""
        self._steps: list[tuple[int, Ints | None]] = []
        used = 0
        for column, bits in columns:
            ranked = None
            if not self._steps:
                self.keys: Ints = column.astype(np.int64)
            else:
                if used + bits > 63:
                    ranked, self.keys = np.unique(self.keys, return_inverse=True)
                    used = len(ranked).bit_length()
                self.keys <<= bits
                self.keys |= column
            used += bits
            self._steps.append((bits, ranked))

    def unpack(self, keys: Ints) -> NDArray[np.uint32]:
        """Decode keys back into rows of integers."""
        rows = np.empty((len(keys), len(self._steps)), np.uint32)
        for index, (bits, ranked) in reversed(list(enumerate(self._steps))):
            rows[:, index] = keys & ((1 << bits) - 1)
            keys = keys >> bits if ranked is None else ranked[keys >> bits]
        return rows


def densify(values: Ints) -> tuple[Ints, Ints]:
    """Return the sorted distinct values, and the index of each value among them.

    This equals `np.unique(values, return_inverse=True)`, but needs no sort.
    """
    present = np.zeros(int(values.max(initial=0)) + 1, bool)
    present[values] = True
    distinct = present.nonzero()[0]
    index = np.empty(len(present), np.min_scalar_type(len(distinct)))
    index[distinct] = np.arange(len(distinct))
    return distinct, index[values]

"""The few array idioms that counting and scoring are built from."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


def offsets(lengths: Ints | Bools) -> Ints:
    """Where each of some consecutive runs starts, and then where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=starts[1:])
    return starts


def run_offsets(ordered: NDArray[Any]) -> Ints:
    """The `offsets` of the runs of equal values."""
    edges = np.ones(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=edges[1:-1])
    return edges.nonzero()[0]


def run_lengths(starts: Ints) -> Ints:
    return starts[1:] - starts[:-1]


def ranges(firsts: Ints, lengths: Ints) -> Ints:
    """`range(first, first + length)` for each pair, joined."""
    starts = offsets(lengths)
    return np.asarray(np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(lengths))


def sums(groups: Ints, values: NDArray[Any], size: int) -> Floats:
    """The sum of `values` in each of `size` groups."""
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def stable_order(keys: Ints) -> Ints:
    """`argsort(kind="stable")` of non-negative keys."""
    if not len(keys):
        return np.zeros(0, np.int64)
    position_bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + position_bits > 63:
        return keys.argsort(kind="stable")
    # Sorting values is several times faster than sorting indices, so the index rides in the low bits.
    tagged = keys.astype(np.int64)
    tagged <<= position_bits
    tagged |= np.arange(len(keys))
    tagged.sort()
    tagged &= (1 << position_bits) - 1
    return tagged


class Packing:
    """Rows of small integers as one `int64` each, in the same order and with no collisions.

    Columns are shifted in from the right. When the next would not fit, the keys so far are replaced
    by their ranks, which is why any n works without hashing.
    """

    def __init__(self, columns: Iterable[tuple[Ints, int]]) -> None:
        """`columns` pairs each column with the number of bits that its values need."""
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
        rows = np.empty((len(keys), len(self._steps)), np.uint32)
        for index, (bits, ranked) in reversed(list(enumerate(self._steps))):
            rows[:, index] = keys & ((1 << bits) - 1)
            keys = keys >> bits if ranked is None else ranked[keys >> bits]
        return rows


def densify(values: Ints) -> tuple[Ints, Ints]:
    """The distinct values in order, and the index of each value among them."""
    present = np.zeros(int(values.max(initial=0)) + 1, bool)
    present[values] = True
    distinct = present.nonzero()[0]
    index = np.empty(len(present), np.min_scalar_type(len(distinct)))
    index[distinct] = np.arange(len(distinct))
    return distinct, index[values]

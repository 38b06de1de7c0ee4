"""A compact form of a table, whose rows can be looked up without unpacking it, as in a model file."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngstore.kernels import checking
from ngstore.ngrams.arrays import Ints, offsets, ranges
from ngstore.ngrams.index import Index
from ngstore.ngrams.schemes import MAX_N, Kind
from ngstore.ngrams.sparse import Counts, Table
from ngstore.ngrams.vocabulary import Ngrams

_NARROW_TYPES = tuple(map(np.dtype, (np.uint8, np.uint16, np.uint32)))


@dataclass(frozen=True, eq=False)
class PackedTable:
    """A `Table` or `Counts` with its n-grams as index keys and its integers in the narrowest types."""

    kind: Kind
    index: Index
    width: int
    starts: Ints
    #: The arrays of `Table.entry_arrays`, each in the narrowest type that holds its values.
    entries: Sequence[NDArray[Any]]
    #: The original type of each of those arrays.
    types: Sequence[str]

    @staticmethod
    def of(table: Table) -> "PackedTable":
        """Pack a table."""
        entries, ngrams = table.entry_arrays(), table.ngrams.tidied()
        narrowed = [_narrowed(array) for array in entries]
        types = [array.dtype.name for array in entries]
        return PackedTable(ngrams.kind, ngrams.index, table.width, _narrowed(table.starts), narrowed, types)

    def select(self, ngrams: Ngrams) -> Any:
        """Unpack only the rows of `ngrams`, like `Table.select`."""
        found = self.index.find(ngrams.tokens, ngrams.words)
        firsts = self.starts[found].astype(np.int64)
        # An absent n-gram has the row -1, whose length comes out negative and is clipped to 0.
        lengths = np.maximum(self.starts[found + 1] - firsts, 0)
        return self._table(ngrams, offsets(lengths), ranges(firsts, lengths))

    def unpacked(self) -> Any:
        """Unpack the whole table."""
        ngrams = Ngrams.indexed_by(self.kind, self.index)
        return self._table(ngrams, self.starts.astype(np.int64), slice(None))

    def check(self) -> None:
        """Raise `ValueError` unless the parts fit together. Neither the kernels nor scipy check an index."""
        _check_index(self.kind, self.index)
        starts, columns = self.starts, self.entries[0]
        types = list(map(np.dtype, self.types))
        if len(types) not in (2, 3) or len(types) != len(self.entries):
            raise ValueError("a table has the wrong number of arrays")
        if not all(map(_is_narrowing, (x.dtype for x in self.entries), types)):
            raise ValueError("a table's arrays have the wrong types")
        if starts.dtype not in _NARROW_TYPES or columns.dtype not in _NARROW_TYPES:
            raise ValueError("a table's offsets or columns have the wrong type")
        if starts.shape != (len(self.index.keys) + 1,) or {x.shape for x in self.entries} != {(starts[-1],)}:
            raise ValueError("a table's arrays have the wrong lengths")
        if starts[0] != 0 or not checking.is_in_order(starts, columns):
            raise ValueError("a table's offsets or columns are out of order")
        if type(self.width) is not int or not 0 <= self.width < 2**31:
            raise ValueError("a table's width is wrong")
        if len(columns) and int(columns.max()) > min(self.width - 1, np.iinfo(types[0]).max):
            raise ValueError("a table has a column beyond its width")

    def _table(self, ngrams: Ngrams, starts: Ints, entries: Ints | slice) -> Table:
        """Build a table from some of the entries, converted back to their original types."""
        arrays = [
            x[entries].astype(kind, copy=False) for x, kind in zip(self.entries, self.types, strict=True)
        ]
        return (Counts if len(arrays) == 3 else Table)(ngrams, self.width, starts, *arrays)


def _check_index(kind: Kind, index: Index) -> None:
    """Raise `ValueError` unless an index's keys are in order, and are made of tokens that exist."""
    if kind not in MAX_N or type(index.n) is not int or not 0 <= index.n <= MAX_N[kind]:
        raise ValueError("a table's n-grams are of no known kind or length")
    if index.words and kind != "words":
        raise ValueError("a table of bytes or characters has words")
    token_count = len(index.words) if kind == "words" else sys.maxunicode + 1
    if index.alphabet.dtype != np.int64 or not _rises_within(index.alphabet, token_count):
        raise ValueError("a table's alphabet is wrong")
    key_count = (len(index.alphabet) + 1) ** index.n
    if key_count < 2**63:
        is_sound = index.keys.dtype == np.int64 and _rises_within(index.keys, key_count)
    else:
        is_sound = index.keys.dtype == f"S{4 * index.n}" and _rises(index.keys)
        is_sound = is_sound and index.keys.view(">u4").max(initial=0) < token_count
    if not is_sound:
        raise ValueError("a table's n-grams are out of order or out of range")


def _rises(values: NDArray[Any]) -> bool:
    return values.ndim == 1 and bool((values[:-1] < values[1:]).all())


def _rises_within(numbers: NDArray[Any], limit: int) -> bool:
    """Tell whether distinct numbers are in order, from 0 up to `limit`."""
    return _rises(numbers) and (not len(numbers) or bool(numbers[0] >= 0 and numbers[-1] < limit))


def _is_narrowing(packed: np.dtype[Any], original: np.dtype[Any]) -> bool:
    """Tell whether `_narrowed` can turn an array of the original type into one of the packed type."""
    if packed.kind == "u":
        return original.kind in "iu" and packed.itemsize <= original.itemsize
    return packed == original


def _narrowed(numbers: NDArray[Any]) -> NDArray[Any]:
    """Convert non-negative integers to the smallest type that holds them. Other arrays are unchanged."""
    if numbers.dtype.kind not in "iu" or numbers.min(initial=0) < 0:
        return numbers
    return numbers.astype(np.min_scalar_type(int(numbers.max(initial=0))))

"""A compact form of a table, whose rows can be looked up without unpacking it, as in a model file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngstore.ngrams.arrays import Ints, offsets, ranges
from ngstore.ngrams.index import Index
from ngstore.ngrams.schemes import Kind
from ngstore.ngrams.sparse import Counts, Table
from ngstore.ngrams.vocabulary import Ngrams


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

    def is_sound(self) -> bool:
        """Check that every row offset and column number is in range, since scipy does not check them."""
        starts, columns = self.starts, self.entries[0]
        return bool(
            starts.dtype.kind == columns.dtype.kind == "u"
            and starts.shape == (len(self.index.keys) + 1,)
            and {array.shape for array in self.entries} == {(starts[-1],)}
            and starts[0] == 0
            and (starts[:-1] <= starts[1:]).all()
            and columns.max(initial=0) < max(self.width, 1)
        )

    def _table(self, ngrams: Ngrams, starts: Ints, entries: Ints | slice) -> Table:
        """Build a table from some of the entries, converted back to their original types."""
        arrays = [
            x[entries].astype(kind, copy=False) for x, kind in zip(self.entries, self.types, strict=True)
        ]
        return (Counts if len(arrays) == 3 else Table)(ngrams, self.width, starts, *arrays)


def _narrowed(numbers: NDArray[Any]) -> NDArray[Any]:
    """Convert non-negative integers to the smallest type that holds them. Other arrays are unchanged."""
    if numbers.dtype.kind not in "iu" or numbers.min(initial=0) < 0:
        return numbers
    return numbers.astype(np.min_scalar_type(int(numbers.max(initial=0))))

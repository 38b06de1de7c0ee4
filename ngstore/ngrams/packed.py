"""A table in as few bytes as still let its rows be looked up where they lie, as in a model file."""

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
    kind: Kind
    index: Index
    width: int
    starts: Ints
    #: The columns, the values and, of `Counts`, the documents; each in the narrowest type that holds it.
    entries: Sequence[NDArray[Any]]
    #: The types that those had, and get back.
    types: Sequence[str]

    @staticmethod
    def of(table: Table) -> "PackedTable":
        entries, ngrams = table.entry_arrays(), table.ngrams.tidied()
        return PackedTable(
            ngrams.kind,
            ngrams.index,
            table.width,
            _narrowed(table.starts),
            list(map(_narrowed, entries)),
            [array.dtype.name for array in entries],
        )

    def select(self, ngrams: Ngrams) -> Any:
        """As `Table.select`."""
        found = self.index.find(ngrams.tokens, ngrams.words)
        firsts = self.starts[found].astype(np.int64)
        lengths = np.maximum(self.starts[found + 1] - firsts, 0)  # -1 gives the first start less the last
        return self._table(ngrams, offsets(lengths), ranges(firsts, lengths))

    def unpacked(self) -> Any:
        return self._table(
            Ngrams.indexed_by(self.kind, self.index), self.starts.astype(np.int64), slice(None)
        )

    def is_sound(self) -> bool:
        """Whether every start and column is in range, which scipy would take on trust."""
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
        arrays = [
            x[entries].astype(kind, copy=False) for x, kind in zip(self.entries, self.types, strict=True)
        ]
        return (Counts if len(arrays) == 3 else Table)(ngrams, self.width, starts, *arrays)


def _narrowed(numbers: NDArray[Any]) -> NDArray[Any]:
    if numbers.dtype.kind not in "iu" or numbers.min(initial=0) < 0:
        return numbers
    return numbers.astype(np.min_scalar_type(int(numbers.max(initial=0))))

"""Sparse tables with a row per n-gram and a column per text or category."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ngstore.kernels import pairing
from ngstore.ngrams.arrays import (
    Bools,
    Floats,
    Ints,
    offsets,
    ranges,
    run_lengths,
    run_offsets,
    stable_order,
    sums,
)
from ngstore.ngrams.vocabulary import Ngrams


@dataclass(frozen=True, eq=False)
class Table:
    """A sparse table in compressed sparse row (CSR) form, with its entries sorted by row and then column.

    `rows`, `columns` and `values` have one element per entry, so a formula over a table can be written as a
    formula over those arrays.
    """

    ngrams: Ngrams
    width: int
    #: Row g's entries are those from `starts[g]` up to `starts[g + 1]`.
    starts: Ints
    columns: Ints
    values: NDArray[Any]

    @cached_property
    def row_lengths(self) -> Ints:
        """Return the number of entries in each row."""
        return run_lengths(self.starts)

    @cached_property
    def rows(self) -> Ints:
        """Return the row of each entry."""
        return np.arange(len(self.ngrams), dtype=np.int32).repeat(self.row_lengths)

    @cached_property
    def column_sums(self) -> Floats:
        return sums(self.columns, self.values, self.width)

    @cached_property
    def ranking(self) -> tuple[Ints, Ints]:
        """Return the entries in rank order, and the offset of each column in that order.

        Entries are sorted by column and then by descending value. Ties are in the order of their n-grams.
        """
        values = self.values
        if values.dtype.kind == "f":
            values = np.unique(values, return_inverse=True)[1]
        largest = int(values.max(initial=0))
        order = stable_order(self.columns.astype(np.int64) * (largest + 1) + (largest - values))
        return order, offsets(np.bincount(self.columns, minlength=self.width))

    @cached_property
    def ranks(self) -> Ints:
        """Return each entry's rank in its column. The largest value has rank 0."""
        order, starts = self.ranking
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order)) - starts[:-1].repeat(run_lengths(starts))
        return ranks

    def with_values(self, values: NDArray[Any]) -> "Table":
        """Return a table with the same entries and different values."""
        return Table(self.ngrams, self.width, self.starts, self.columns, values)

    def keep(self, wanted: Bools) -> Self:
        """Return a table with only the `wanted` entries. Rows that become empty stay."""
        return self._gather(self.ngrams, offsets(wanted)[self.starts], wanted)

    def compact(self) -> Self:
        """Return the table without its empty rows."""
        filled = self.row_lengths > 0
        return self._gather(self.ngrams.take(filled), offsets(self.row_lengths[filled]), slice(None))

    def select(self, ngrams: Ngrams) -> Self:
        """Return the rows of `ngrams`, in their order. An n-gram that is absent gets an empty row."""
        if ngrams is self.ngrams:
            return self
        found = self.ngrams.find(ngrams)
        firsts = self.starts[found]
        lengths = np.where(found < 0, 0, self.starts[found + 1] - firsts)
        return self._gather(ngrams, offsets(lengths), ranges(firsts, lengths))

    def entries_of(self, other: "Table") -> Ints:
        """Return the entry of this table that has the n-gram and column of each of `other`'s, or else -1."""
        rows = self.ngrams.find(other.ngrams)[other.rows]
        ours, theirs = self._cells(), rows.astype(np.int64) * self.width + other.columns
        entries = ours.searchsorted(theirs)
        return np.where((rows >= 0) & (np.append(ours, -1)[entries] == theirs), entries, -1)

    def reordered(self, columns: Ints) -> Self:
        """Return the table with each column k moved to `columns[k]`."""
        moved = replace(self, columns=columns[self.columns].astype(np.int32))
        order = stable_order(self.rows.astype(np.int64) * self.width + moved.columns)
        return moved._gather(self.ngrams, self.starts, order)

    def slabs(self, size: int) -> Iterator[Self]:
        """Yield the table in consecutive pieces of `size` rows."""
        for first in range(0, len(self.ngrams), size):
            starts = self.starts[first : first + size + 1]
            ngrams = self.ngrams.take(slice(first, first + size))
            yield self._gather(ngrams, starts - starts[0], slice(starts[0], starts[-1]))

    def column(self, index: int) -> Floats:
        """Return one column as a dense array, with a value per n-gram."""
        here = self.columns == index
        return sums(self.rows[here], self.values[here], len(self.ngrams))

    def dot(self, other: "Table") -> Floats:
        """Return the dense matrix of dot products between this table's columns and those of `other`."""
        rows = other.ngrams.find(self.ngrams).astype(np.int64, copy=False)
        products = np.zeros((self.width, other.width))
        pairing.product(*self.layout, self._floats, rows, *other.layout, other._floats, products)
        return products

    @cached_property
    def _floats(self) -> Floats:
        return np.ascontiguousarray(self.values, np.float64)

    @cached_property
    def layout(self) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """Return `starts` and `columns` as the kernels take them, after checking that they are in range."""
        starts = np.ascontiguousarray(self.starts, np.int64)
        columns = np.ascontiguousarray(self.columns, np.int32)
        if starts.shape != (len(self.ngrams) + 1,) or starts[0] != 0 or (starts[:-1] > starts[1:]).any():
            raise ValueError(
                "a table's `starts` must ascend from 0, with one more element than it has n-grams"
            )
        if any(array.shape != (starts[-1],) for array in self.entry_arrays()):
            raise ValueError("a table must have a column and a value for each entry")
        if len(columns) and not 0 <= columns.min() <= columns.max() < self.width:
            raise ValueError("a table's `columns` must be from 0 up to its `width`")
        return starts, columns

    def matrix(self) -> Any:
        """Return the table as a `scipy.sparse.csr_array` of floats."""
        from scipy.sparse import csr_array

        index = np.int32 if len(self.values) < 2**31 else np.int64
        arrays = self.values.astype(np.float64), self.columns.astype(index), self.starts.astype(index)
        return csr_array(arrays, shape=(len(self.ngrams), self.width))

    def _cells(self) -> Ints:
        """Return each entry's position in the flattened dense table."""
        return self.rows.astype(np.int64) * self.width + self.columns

    def _gather(self, ngrams: Ngrams, starts: Ints, entries: Ints | Bools | slice) -> Self:
        """Build a table of the same class from the chosen entries, with new n-grams and row offsets."""
        return type(self)(ngrams, self.width, starts, *(array[entries] for array in self.entry_arrays()))

    def entry_arrays(self) -> tuple[NDArray[Any], ...]:
        """Return the arrays that have an element per entry, in the order of the constructor's arguments."""
        return self.columns, self.values


@dataclass(frozen=True, eq=False)
class Counts(Table):
    """A table whose `values` count occurrences, and whose `documents` count the documents they occur in."""

    documents: Ints

    def entry_arrays(self) -> tuple[NDArray[Any], ...]:
        return self.columns, self.values, self.documents

    @cached_property
    def document_sums(self) -> Floats:
        """Return the sum of `documents` in each column."""
        return sums(self.columns, self.documents, self.width)

    def regroup(self, members: Sequence[Sequence[tuple[int, int]]], width: int) -> "Counts":
        """Add up the columns into a table of `width` new columns.

        `members[k]` lists a `(new column, sign)` pair for each new column that column k is added to (sign 1)
        or subtracted from (sign -1).
        """
        lengths = np.fromiter(map(len, members), np.int64, len(members))
        columns, signs = np.array([pair for pairs in members for pair in pairs], np.int32).reshape(-1, 2).T
        entries: Ints | slice = slice(None)
        chosen = self.columns
        if (lengths != 1).any():
            entries = np.arange(len(self.columns)).repeat(lengths[self.columns])
            chosen = ranges(offsets(lengths)[self.columns], lengths[self.columns])
        signs = signs[chosen]
        values, documents = self.values[entries] * signs, self.documents[entries] * signs
        return Counts.summed(self.ngrams, width, self.rows[entries], columns[chosen], values, documents)

    def pooled(self) -> "Counts":
        """Add up all the columns into one."""
        return self.regroup([[(0, 1)]] * self.width, 1)

    def minus(self, other: "Counts") -> "Counts":
        """Subtract counts that are included in these. Rows that become empty stay."""
        other = other.select(self.ngrams)
        entries = self._cells().searchsorted(other._cells())
        values, documents = self.values.copy(), self.documents.copy()
        values[entries] -= other.values
        documents[entries] -= other.documents
        return Counts(self.ngrams, self.width, self.starts, self.columns, values, documents).keep(values != 0)

    @staticmethod
    def summed(
        ngrams: Ngrams, width: int, rows: Ints, columns: Ints, values: Ints, documents: Ints
    ) -> "Counts":
        """Build a table from entries in any order. Duplicates are added up, and zeros are dropped."""
        cells = rows.astype(np.int64) * width + columns
        if not (cells[:-1] <= cells[1:]).all():
            order = stable_order(cells)
            cells, values, documents = cells[order], values[order], documents[order]
        firsts = run_offsets(cells)[:-1]
        if len(firsts) < len(cells):
            cells, values = cells[firsts], np.add.reduceat(values, firsts, dtype=np.int64)
            documents = np.add.reduceat(documents, firsts, dtype=np.int32)
        if not (filled := (values != 0) | (documents != 0)).all():
            cells, values, documents = cells[filled], values[filled], documents[filled]
        rows = cells // max(width, 1)
        return Counts(
            ngrams,
            width,
            offsets(np.bincount(rows, minlength=len(ngrams))),
            (cells - rows * width).astype(np.int32),
            values.astype(np.int64, copy=False),
            documents.astype(np.int32, copy=False),
        )

    @staticmethod
    def total(parts: Sequence["Counts"]) -> "Counts":
        """Add up tables that have the same columns. Their n-grams may differ."""
        if len(parts) == 1:
            return parts[0]
        ngrams, places = Ngrams.union([part.ngrams for part in parts])
        return Counts.summed(
            ngrams,
            max(part.width for part in parts),
            np.concatenate([rows.repeat(part.row_lengths) for part, rows in zip(parts, places, strict=True)]),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.documents for part in parts]),
        )

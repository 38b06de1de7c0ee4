"""Sparse tables with a row per n-gram and a column per text or category."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ngstore.kernels import pairing, sorting, tables
from ngstore.ngrams.arrays import (
    Bools,
    Floats,
    Ints,
    offsets,
    ranges,
    run_lengths,
    sort_keys,
    stable_order,
    starts_of,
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
        keys = np.multiply(self.columns, largest + 1, dtype=np.int64)
        keys += largest - values
        size = self.width * (largest + 1)
        if len(keys) and size <= len(keys) < 2**31 and 0 <= keys.min() <= keys.max() < size:
            order, starts = sorting.counting_sort(keys, size)
            return order, starts[:: largest + 1].copy()
        keys, order = sort_keys(keys)
        return order, keys.searchsorted(np.arange(self.width + 1) * (largest + 1))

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

    def entries_of(self, other: "Table", part: slice = slice(None)) -> Ints:
        """Return the entry of this table that has the n-gram and column of each of `other`'s, or else -1.

        `part` selects the tokens of `other`'s n-grams to search for, such as their prefixes.
        """
        rows = self.ngrams.find(other.ngrams, part).astype(np.int64, copy=False)
        return np.asarray(pairing.entries_at(*self.layout, rows, *other.layout))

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
            raise ValueError("a table's columns must be from 0 up to its width")
        return starts, columns

    def matrix(self) -> Any:
        """Return the table as a `scipy.sparse.csr_array` of floats."""
        from scipy.sparse import csr_array

        index = np.int32 if len(self.values) < 2**31 else np.int64
        arrays = self.values.astype(np.float64), self.columns.astype(index), self.starts.astype(index)
        return csr_array(arrays, shape=(len(self.ngrams), self.width))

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
        pairs = np.array([pair for own in members for pair in own], np.int32).reshape(-1, 2)
        return self._regrouped(starts_of(members), pairs, width)

    def _regrouped(self, member_starts: Ints, pairs: Ints, width: int) -> "Counts":
        """Do what `regroup` does, given its pairs end to end and their `offsets`."""
        arrays = self._kernel_arrays()
        if (
            arrays[1].max(initial=-1) >= len(member_starts) - 1
            or ((pairs[:, 0] < 0) | (pairs[:, 0] >= width)).any()
        ):
            raise ValueError("each column needs a list of new columns, which are from 0 up to `width`")
        return Counts(self.ngrams, width, *tables.regroup(*arrays, member_starts, pairs, width))

    def _kernel_arrays(self) -> tuple[Ints, Ints, Ints, Ints]:
        """Return the table's four arrays, checked and in the types that the kernels take."""
        values, documents = (
            np.ascontiguousarray(self.values, np.int64),
            np.ascontiguousarray(self.documents, np.int32),
        )
        return *self.layout, values, documents

    def plus(self, other: "Counts") -> "Counts":
        """Add signed counts that have the same columns, in linear time. Rows that become empty stay."""
        ngrams, our_rows, their_rows = self.ngrams.united(other.ngrams)
        arrays = tables.add(
            (*self._kernel_arrays(), our_rows), (*other._kernel_arrays(), their_rows), len(ngrams)
        )
        return Counts(ngrams, max(self.width, other.width), *arrays)

    def pooled(self) -> "Counts":
        """Add up all the columns into one."""
        return self.regroup([[(0, 1)]] * self.width, 1)

    def minus(self, other: "Counts") -> "Counts":
        """Subtract counts that are included in these. Rows that become empty stay."""
        entries = self.entries_of(other)
        is_here = entries >= 0
        values, documents = self.values.copy(), self.documents.copy()
        values[entries[is_here]] -= other.values[is_here]
        documents[entries[is_here]] -= other.documents[is_here]
        return Counts(self.ngrams, self.width, self.starts, self.columns, values, documents).keep(values != 0)

    @staticmethod
    def summed(
        ngrams: Ngrams, width: int, rows: Ints, columns: Ints, values: Ints, documents: Ints
    ) -> "Counts":
        """Build a table from entries in any order. Duplicates are added up, and zeros are dropped."""
        if not (rows[:-1] <= rows[1:]).all():
            order = stable_order(rows)
            columns, values, documents = columns.take(order), values.take(order), documents.take(order)
        starts = offsets(np.bincount(rows, minlength=len(ngrams)))
        unchanged = np.ones((width, 2), np.int32)
        unchanged[:, 0] = np.arange(width)
        return Counts(ngrams, width, starts, columns, values, documents)._regrouped(
            np.arange(width + 1), unchanged, width
        )

    @staticmethod
    def total(parts: Sequence["Counts"]) -> "Counts":
        """Add up one or more tables that have the same columns. Their n-grams may differ."""
        if len(parts) <= 1:
            return parts[0]
        half = len(parts) // 2
        return Counts.total(parts[:half]).plus(Counts.total(parts[half:]))

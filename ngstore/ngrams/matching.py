"""Finding the n-grams of a batch of texts in a table, and adding up their rows."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngstore.kernels import scoring
from ngstore.ngrams.arrays import Floats, Ints, run_lengths, sums
from ngstore.ngrams.index import HashIndex
from ngstore.ngrams.packed import PackedTable
from ngstore.ngrams.schemes import Scheme
from ngstore.ngrams.sparse import Table
from ngstore.ngrams.streams import Distinct
from ngstore.ngrams.texts import Texts

# What it costs to pick a batch's rows out of a table, for each call and for each n-gram. The unit is the cost
# of preparing one entry of the whole table.
_CALL_COST, _NGRAM_COST = 100_000, 20
_ROWS_IN_A_PART = 10_000


class Postings:
    """The entries of a table, in the form that the kernels take. For `Counts`, `values` are the documents.

    A packed table's arrays are widened only when they are asked for. `parts` widens a few rows at a time.
    """

    def __init__(self, width: int, starts: Ints, columns: Ints, values: NDArray[Any]) -> None:
        self.width, self.height, self.values = width, len(starts) - 1, values
        self._starts, self._columns = starts, columns

    @staticmethod
    def of(table: Table | PackedTable) -> "Postings":
        if isinstance(table, PackedTable):  # It was checked when it was read.
            return Postings(table.width, table.starts, table.entries[0], table.entries[-1])
        return Postings(table.width, *table.layout, table.entry_arrays()[-1])

    @cached_property
    def starts(self) -> Ints:
        return np.ascontiguousarray(self._starts, np.int64)

    @cached_property
    def columns(self) -> Ints:
        return np.ascontiguousarray(self._columns, np.int32)

    def parts(self) -> Iterator["Postings"]:
        """Yield consecutive runs of the rows, and at least one."""
        for row in range(0, max(self.height, 1), _ROWS_IN_A_PART):
            starts = self._starts[row : row + _ROWS_IN_A_PART + 1]
            entries = slice(int(starts[0]), int(starts[-1]))
            yield Postings(self.width, starts - starts[0], self._columns[entries], self.values[entries])

    @cached_property
    def floats(self) -> Floats:
        """Return `values` as floats, and keep that copy."""
        return np.ascontiguousarray(self.values, np.float64)

    @cached_property
    def row_sums(self) -> Floats:
        """Return the sum of each row's values, followed by a 0 for the row -1."""
        lengths = run_lengths(self.starts)
        return sums(np.arange(len(lengths)).repeat(lengths), self.values, len(self.starts))


class Matches(NamedTuple):
    """The distinct n-grams of each text, with their rows in a table."""

    distinct: Distinct
    #: The row of each pair of `distinct`. An absent n-gram has -1, or else an empty row.
    rows: NDArray[np.int32]
    postings: Postings
    #: Whether `postings` is the whole table, and so the same object for every later batch. Whatever is
    #: worked out from it is then worth keeping.
    is_whole: bool = False

    @staticmethod
    def of(texts: Texts, scheme: Scheme, table: Table) -> "Matches":
        """Pair a batch with a table that has a row for each of `texts.ngrams(scheme)`."""
        ngrams, rows = texts.ngrams(scheme)
        if len(table.ngrams) != len(ngrams):
            raise ValueError("the table must have a row for each of `texts.ngrams(scheme)`")
        return Matches(texts.distinct(scheme), rows.astype(np.int32), Postings.of(table))

    @property
    def row_lengths(self) -> Ints:
        """Return the number of entries in each pair's row, which is 0 if its n-gram is absent."""
        starts = self.postings.starts
        # The length of row -1 comes out negative.
        return np.asarray(np.maximum(starts.take(self.rows + 1) - starts.take(self.rows), 0))

    @property
    def row_sums(self) -> Floats:
        """Return the sum of the values in each pair's row, which is 0 if its n-gram is absent."""
        return self.postings.row_sums.take(self.rows)

    def column(self, index: int, default: float = 0.0, values: Floats | None = None) -> Floats:
        """Return each pair's value in one column of the table, or `default` where it has no entry.

        `values` has a value for each entry, in place of the table's.
        """
        postings = self.postings
        if not len(postings.values):
            return np.full(len(self.rows), float(default))
        entries = scoring.entries_in_column(self.rows, postings.starts, postings.columns, index)
        return np.where(entries < 0, default, (postings.floats if values is None else values).take(entries))

    def dot(self, weights: NDArray[Any], values: Floats | None = None) -> Floats:
        """Return the sum of each text's rows, indexed by text and column.

        `weights` has a factor for each pair. `values` has a value for each entry, in place of the table's.
        """
        postings = self.postings
        weights = np.ascontiguousarray(weights, np.float64)
        values = postings.floats if values is None else np.ascontiguousarray(values, np.float64)
        if weights.shape != self.rows.shape or values.shape != postings.columns.shape:
            raise ValueError("give a weight for each pair, and a value for each entry")
        arrays = postings.starts, postings.columns, values
        return np.asarray(scoring.dot(self.distinct.starts, self.rows, weights, *arrays, postings.width))


class Matcher:
    """Matches batches with one table in memory. Threads can share it.

    At first it picks out each batch's rows. Once that has cost as much as hashing the whole table would, it
    does so. A single answer therefore starts quickly, and a server or a large batch runs quickly.
    """

    def __init__(self, table: Table | PackedTable) -> None:
        self._table = table
        self._n = table.index.n if isinstance(table, PackedTable) else table.ngrams.n
        self._budget = int(table.starts[-1])
        self._whole: tuple[HashIndex, Postings] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Send only the table to another process, which hashes it again if that pays."""
        return Matcher, (self._table,)

    def match(self, texts: Texts, scheme: Scheme) -> Matches:
        if scheme.n != self._n:
            raise ValueError(f"the table's n-grams are {self._n} long, unlike those of {scheme}")
        distinct = texts.distinct(scheme)
        if self._whole is None:
            self._budget -= _CALL_COST + _NGRAM_COST * len(distinct.firsts)
            table = self._table
            index = table.index if isinstance(table, PackedTable) else table.ngrams.index
            if self._budget > 0 or not index.can_hash:
                return Matches.of(texts, scheme, table.select(texts.ngrams(scheme)[0]))
            self._whole = HashIndex(index), Postings.of(table)
        hashed, postings = self._whole
        rows = hashed.find(distinct.stream.tokens, distinct.stream.words, distinct.firsts)
        return Matches(distinct, rows, postings, True)

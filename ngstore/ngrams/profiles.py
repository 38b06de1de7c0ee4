"""Profiles in rank order, and the pair of them that a measure compares."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ngstore.ngrams.arrays import Floats, Ints
from ngstore.ngrams.sparse import Table
from ngstore.ngrams.vocabulary import Ngrams

Array = TypeVar("Array", bound=NDArray[Any])


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


class Profile:
    """The most frequent n-grams of one document or category, from rank 0 down. Arrays are read-only."""

    def __init__(self, vocabulary: Ngrams, rows: Ints, counts: Ints, total: float) -> None:
        self._vocabulary = vocabulary
        self._rows = rows
        self.counts = counts
        #: The number of n-grams before the profile was cut.
        self.total = total

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def frequencies(self) -> Floats:
        """Each count over `total`."""
        return read_only(self.counts / self.total)

    @cached_property
    def ngrams(self) -> Sequence[str]:
        """The n-grams as text, spelt as in the SQL views."""
        return tuple(self._vocabulary.spell(self._rows))

    @cached_property
    def mass(self) -> float:
        """The sum of the frequencies: 1 unless the profile was cut, or is empty."""
        return float(self.frequencies.sum())

    @cached_property
    def norm(self) -> float:
        """The Euclidean length of the frequencies."""
        return float(np.sqrt(np.square(self.frequencies).sum()))

    @staticmethod
    def each_column(table: Table, length: int, totals: Floats) -> list["Profile"]:
        """A profile for each column of a table of counts, cut at `length`."""
        order, starts = table.ranking
        cuts = [order[first:last][:length] for first, last in pairwise(starts.tolist())]
        return [
            Profile(table.ngrams, table.rows[cut], read_only(table.values[cut].astype(np.int64)), total)
            for cut, total in zip(cuts, totals.tolist(), strict=True)
        ]


@dataclass(slots=True)
class Comparison:
    """What a measure is given: two profiles, and where they overlap."""

    document: Profile
    category: Profile
    #: The rank in the document of each n-gram that both profiles hold, ascending.
    document_ranks: Ints
    #: The rank in the category of the same n-grams.
    category_ranks: Ints
    #: The length at which the category is scored: L, or its real length with `pad=false`.
    category_length: int
    #: Every category's profile, for measures that need statistics across them.
    categories: Sequence[Profile]

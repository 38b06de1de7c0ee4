"""Ranked n-gram profiles, and the pair of profiles that a measure compares."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ngstore.ngrams.arrays import Floats, Ints
from ngstore.ngrams.sparse import Counts, Table

Array = TypeVar("Array", bound=NDArray[Any])


def read_only(array: Array) -> Array:
    """Make an array read-only, and return it."""
    array.flags.writeable = False
    return array


class Profile:
    """The most frequent n-grams of one document or category, in rank order. Its arrays are read-only."""

    def __init__(
        self, table: Table, entries: Ints, total: float, corpus_ranks: "_CorpusRanks | None" = None
    ) -> None:
        self._table, self._entries, self._corpus_ranks = table, entries, corpus_ranks
        values = table.values[entries]
        #: The counts are integers, unless the `profile` classifier has weighted them by rarity.
        self.counts: NDArray[Any] = read_only(values if values.dtype.kind == "f" else values.astype(np.int64))
        #: The sum of the counts before the profile was truncated.
        self.total = total

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def frequencies(self) -> Floats:
        """Return the relative frequencies, which are the counts divided by `total`."""
        return read_only(np.asarray(self.counts / self.total))

    @cached_property
    def ngrams(self) -> Sequence[str]:
        """Return the n-grams as text, spelt as in the SQL views."""
        return tuple(self._table.ngrams.spell(self._table.rows[self._entries]))

    @cached_property
    def documents(self) -> Ints:
        """Return the number of the profile's documents that contain each n-gram."""
        held = self._table.documents[self._entries] if isinstance(self._table, Counts) else np.ones(len(self))
        return read_only(held.astype(np.int64))

    def ranks_in(self, other: "Profile") -> Ints:
        """Return each n-gram's rank in another profile of the same scheme, or -1 where it is absent."""
        if self._corpus_ranks and other is self._corpus_ranks[0]:
            return self._corpus_ranks[1]
        return read_only(np.array([other._rank_of_ngram.get(ngram, -1) for ngram in self.ngrams], np.int64))

    @cached_property
    def _rank_of_ngram(self) -> dict[str, int]:
        return {ngram: rank for rank, ngram in enumerate(self.ngrams)}

    @cached_property
    def _rank_of_row(self) -> Ints:
        """Map each row of the table to its rank. An extra last element maps the row -1 to the rank -1."""
        ranks = np.full(len(self._table.ngrams) + 1, -1)
        ranks[self._table.rows[self._entries]] = np.arange(len(self))
        return ranks

    @cached_property
    def mass(self) -> float:
        """Return the sum of the frequencies, which is 1 unless the profile is truncated or empty."""
        return float(self.frequencies.sum())

    @cached_property
    def norm(self) -> float:
        """Return the Euclidean norm of the frequencies."""
        return float(np.sqrt(np.square(self.frequencies).sum()))

    @staticmethod
    def each_column(
        table: Table, length: int | None, totals: Floats, corpus: "Profile | None" = None
    ) -> list["Profile"]:
        """Build a profile of the `length` most frequent n-grams in each column of a table of counts.

        A `length` of None keeps them all. If `corpus` is given, one search finds the ranks of all the n-grams
        in it, so that `ranks_in(corpus)` costs nothing afterwards.
        """
        if corpus is not None:
            rank_of_row = corpus._rank_of_row[corpus._table.ngrams.find(table.ngrams)]
        order, starts = table.ranking
        profiles = []
        for (first, last), total in zip(pairwise(starts.tolist()), totals.tolist(), strict=True):
            entries = order[first:last][:length]
            ranks = None if corpus is None else (corpus, read_only(rank_of_row[table.rows[entries]]))
            profiles.append(Profile(table, entries, total, ranks))
        return profiles


#: The corpus's profile, and the rank in it of each n-gram of another profile.
_CorpusRanks = tuple[Profile, Ints]


@dataclass(slots=True)
class Comparison:
    """The argument of a measure: two profiles, and the n-grams that they share."""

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
    _corpus: Profile | None = None

    @property
    def corpus(self) -> Profile:
        """Return the untruncated profile of all the categories together."""
        if self._corpus is None:
            raise ValueError("`c.corpus` is costly, so a measure must ask for it: @measure(corpus=True)")
        return self._corpus

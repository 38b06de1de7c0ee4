"""Pairing each text's profile with each stored profile, for a measure to compare."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ngstore.kernels import pairing
from ngstore.ngrams.arrays import Bools, Floats, Ints
from ngstore.ngrams.profiles import Comparison, Profile, read_only
from ngstore.ngrams.sparse import Table


class StoredProfiles:
    """A profile for each column of a table of counts, which is truncated already. Threads can share it.

    `totals` has each column's sum before it was truncated. `corpus` is a table of one column, which becomes
    `Comparison.corpus`. `padded_to` is the length at which every stored profile is scored. With None, each
    has its real length.
    """

    def __init__(
        self, table: Table, totals: Floats, corpus: Table | None = None, padded_to: int | None = None
    ) -> None:
        self._ngrams, self._ranks = table.ngrams, (*table.layout, table.ranks, table.width)
        self.corpus = Profile.each_column(corpus, None, corpus.column_sums)[0] if corpus else None
        self.profiles = tuple(Profile.each_column(table, None, totals, self.corpus))
        #: The length at which each profile is scored.
        self.lengths = [padded_to or len(profile) for profile in self.profiles]

    def overlaps(
        self, counts: Table, length: int | None = None, totals: Floats | None = None
    ) -> Iterator["Overlaps"]:
        """Yield the overlaps of each column of `counts`, as a profile of its `length` most frequent n-grams.

        Give `totals` if the counts are truncated already.
        """
        documents = Profile.each_column(
            counts, length, counts.column_sums if totals is None else totals, self.corpus
        )
        order, starts = counts.ranking
        rows = self._ngrams.find(counts.ngrams).astype(np.int64, copy=False).take(counts.rows.take(order))
        for document, first in zip(documents, starts.tolist(), strict=False):
            places, ours, theirs = pairing.shared_ranks(rows[first : first + len(document)], *self._ranks)
            yield Overlaps(document, self, places, read_only(ours), read_only(theirs))


class Overlaps(NamedTuple):
    """The n-grams that one document shares with each stored profile."""

    document: Profile
    stored: StoredProfiles
    #: The n-grams that are shared with profile k are those from `starts[k]` up to `starts[k + 1]`.
    starts: Ints
    document_ranks: Ints
    category_ranks: Ints

    @property
    def related(self) -> Bools:
        """Return whether the document shares an n-gram with each stored profile."""
        return self.starts[1:] > self.starts[:-1]

    def comparisons(self, first: int = 0) -> Iterator[Comparison]:
        """Yield the document's comparison with each stored profile, from the one at `first` onwards."""
        document, stored, starts, ours, theirs = self
        profiles, corpus, lengths = stored.profiles, stored.corpus, stored.lengths[first:]
        if not len(document):
            # Two empty profiles are compared as if padded, so that a measure may divide by the two lengths.
            lengths = [length or 1 for length in lengths]
        spans = pairwise(starts[first:].tolist())
        for category, length, (start, stop) in zip(profiles[first:], lengths, spans, strict=True):
            yield Comparison(
                document, category, ours[start:stop], theirs[start:stop], length, profiles, corpus
            )

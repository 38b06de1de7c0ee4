"""Comparison of each text's profile with each stored profile, by a measure."""

from itertools import pairwise

import numpy as np

from ngstore.api import Bools, Comparison, Floats, Ints, Measure, Profile, Table, read_only

#: This profile length means that no profile is truncated.
ALL = 2**31 - 1


class Matcher:
    """The stored profiles, one for each column of an already truncated table, and the measure to use.

    `padded_to` is the length at which every stored profile is scored. With None, each has its real length.
    """

    def __init__(
        self, table: Table, totals: Floats, measure: Measure, corpus: Table | None, padded_to: int | None
    ) -> None:
        self.ranks = table.with_values(table.ranks)
        self._measure, self._padded_to = measure, padded_to
        self.corpus = Profile.each_column(corpus, ALL, corpus.column_sums)[0] if corpus else None
        self.profiles = tuple(Profile.each_column(table, ALL, totals, self.corpus))

    def distances(self, overlaps: "Overlaps") -> tuple[Floats, Bools]:
        """Return the distances, and whether the profiles share an n-gram, by text and stored profile."""
        distances = np.empty((len(overlaps.profiles), len(self.profiles)))
        related = np.empty(distances.shape, bool)
        for column in range(len(self.profiles)):
            ours, theirs, starts = overlaps.with_column(column)
            related[:, column] = np.diff(starts) > 0
            distances[:, column] = [
                self.distance(profile, column, ours[first:last], theirs[first:last])
                for profile, (first, last) in zip(overlaps.profiles, pairwise(starts.tolist()), strict=True)
            ]
        return distances, related

    def distance(self, document: Profile, column: int, ours: Ints, theirs: Ints) -> float:
        """Apply the measure to a document and one stored profile, given their shared n-grams' ranks."""
        stored = self.profiles[column]
        length = self._padded_to or len(stored)
        # Two empty profiles are compared as if padded, so that a measure may divide by the two lengths.
        if not length and not len(document):
            length = 1
        return self._measure(Comparison(document, stored, ours, theirs, length, self.profiles, self.corpus))


class Overlaps:
    """The truncated profiles of a batch of texts, concatenated so that all can be matched at once."""

    def __init__(self, counts: Table, length: int, matcher: Matcher, totals: Floats | None = None) -> None:
        if totals is None:
            totals = counts.column_sums
        self.profiles = Profile.each_column(counts, length, totals, matcher.corpus)
        order = counts.ranking[0]
        order = order[counts.ranks[order] < length]
        self.rows = counts.rows[order]
        self._ranks = counts.ranks[order].astype(np.int64)
        self._starts = np.cumsum([0, *map(len, self.profiles)])
        self._stored = matcher.ranks.select(counts.ngrams)

    def with_column(self, column: int) -> tuple[Ints, Ints, Ints]:
        """Find the n-grams that the texts share with one stored profile.

        Return their ranks in the texts, their ranks in the stored profile, and each text's offset in those
        two arrays.
        """
        order, starts = self._stored.ranking
        entries = order[starts[column] : starts[column + 1]]
        rank_of = np.full(len(self._stored.ngrams), -1, np.int32)
        rank_of[self._stored.rows[entries]] = self._stored.values[entries]
        theirs = rank_of[self.rows]
        shared = np.flatnonzero(theirs >= 0)
        text_ranks, stored_ranks = self._ranks[shared], theirs[shared].astype(np.int64)
        return read_only(text_ranks), read_only(stored_ranks), shared.searchsorted(self._starts)

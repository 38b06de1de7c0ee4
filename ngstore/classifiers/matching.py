"""Setting each of a batch's profiles against each stored one, by a measure."""

from itertools import pairwise

import numpy as np

from ngstore.api import Bools, Comparison, Counts, Floats, Ints, Measure, Profile, Table, read_only

#: As a length: no profile is cut.
ALL = 2**31 - 1


def summed(counts: Counts) -> Counts:
    """All the columns as one."""
    return counts.regroup([[(0, 1)]] * counts.width, 1)


class Matcher:
    """The stored side: a profile for each column of a table that has been cut already."""

    def __init__(
        self, table: Table, totals: Floats, measure: Measure, corpus: Table | None, padded_to: int | None
    ) -> None:
        self.ranks = table.with_values(table.ranks)
        self._measure, self._padded_to = measure, padded_to
        self.corpus = Profile.each_column(corpus, ALL, corpus.column_sums)[0] if corpus else None
        self.profiles = tuple(Profile.each_column(table, ALL, totals, self.corpus))

    def distances(self, overlaps: "Overlaps") -> tuple[Floats, Bools]:
        """By text and stored profile: the distance, and whether the two share an n-gram."""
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
        stored = self.profiles[column]
        length = self._padded_to or len(stored)
        # Two empty profiles are compared as if padded, so that a measure may divide by the two lengths.
        length = length if length or len(document) else 1
        return self._measure(Comparison(document, stored, ours, theirs, length, self.profiles, self.corpus))


class Overlaps:
    """The texts' cut profiles end to end, ready to be matched with one stored profile after another."""

    def __init__(self, seen: Table, length: int, matcher: Matcher, totals: Floats | None = None) -> None:
        if totals is None:
            totals = seen.column_sums
        self.profiles = Profile.each_column(seen, length, totals, matcher.corpus)
        order = seen.ranking[0]
        order = order[seen.ranks[order] < length]
        self.rows = seen.rows[order]
        self._ranks = seen.ranks[order].astype(np.int64)
        self._starts = np.cumsum([0, *map(len, self.profiles)])
        self._stored = matcher.ranks.select(seen.ngrams)

    def with_column(self, column: int) -> tuple[Ints, Ints, Ints]:
        """The shared n-grams' ranks in the texts and in the stored profile, and where each text's begin."""
        order, starts = self._stored.ranking
        here = order[starts[column] : starts[column + 1]]
        rank_of = np.full(len(self._stored.ngrams), -1, np.int32)
        rank_of[self._stored.rows[here]] = self._stored.values[here]
        theirs = rank_of[self.rows]
        shared = np.flatnonzero(theirs >= 0)
        return (
            read_only(self._ranks[shared]),
            read_only(theirs[shared].astype(np.int64)),
            shared.searchsorted(self._starts),
        )

"""The nearest category profile (Graovac; after Kešelj, and Cavnar and Trenkle)."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from ngstore.api import (
    Comparison,
    Ints,
    Measure,
    Profile,
    Reasons,
    Scheme,
    Scores,
    State,
    Table,
    Texts,
    Training,
    Unit,
    plugin,
    read_only,
)


@dataclass(frozen=True)
class NearestProfile:
    """The category whose `length` most frequent n-grams are nearest to the text's, by a measure."""

    unit: Unit = plugin("byte")
    n: int = 7
    length: int | Literal["auto"] = "auto"
    measure: Measure = plugin("keselj")
    pad: bool = True

    per_category = ("counts", "totals")

    def __post_init__(self) -> None:
        if self.length != "auto" and self.length < 1:
            raise ValueError("length must be at least 1")

    def schemes(self) -> list[Scheme]:
        return [Scheme(self.unit, self.n)]

    def fit(self, training: Training) -> "ProfileScorer":
        return ProfileScorer(self, training.cached(lambda: self._cut(training)))

    def _cut(self, training: Training) -> State:
        counts = training.counts(self.schemes()[0])
        lengths = np.diff(counts.ranking[1])
        length = automatic_length(lengths) if self.length == "auto" else self.length
        return {
            "counts": counts.with_values(counts.values).keep(counts.ranks < length),
            "totals": counts.column_sums,
            "length": np.array(length),
        }


def automatic_length(lengths: Ints) -> int:
    """The shortest profile's length, leaving aside those under a quarter of the median."""
    lengths = lengths[lengths > 0]
    return int(lengths[lengths >= np.median(lengths) / 4].min()) if len(lengths) else 1


class ProfileScorer:
    def __init__(self, options: NearestProfile, state: Any) -> None:
        self._options = options
        self._scheme = options.schemes()[0]
        self._length = int(state["length"])
        counts: Table = state["counts"]
        self._ranks = counts.with_values(counts.ranks)
        self._categories = tuple(Profile.each_column(counts, self._length, state["totals"]))
        self.resolved = {"length": self._length}

    def score(self, texts: Texts) -> Scores:
        overlaps = _Overlaps(texts.count(self._scheme), self._ranks, self._length)
        scores = np.empty((len(texts), len(self._categories)))
        evidence = np.zeros(len(texts), bool)
        for index, category in enumerate(self._categories):
            ours, theirs, starts = overlaps.with_category(index)
            evidence |= np.diff(starts) > 0
            scores[:, index] = [
                -self._distance(document, category, ours[first:last], theirs[first:last])
                for document, (first, last) in zip(overlaps.documents, pairwise(starts.tolist()), strict=True)
            ]
        return Scores(scores, evidence)

    def explain(self, texts: Texts, category: int) -> Reasons:
        """A measure is a black box, so each shared n-gram is credited with what it would do alone."""
        seen = texts.count(self._scheme)
        overlaps = _Overlaps(seen, self._ranks, self._length)
        ours, theirs, _ = overlaps.with_category(category)

        def closeness(shared: slice) -> float:
            return -self._distance(
                overlaps.documents[0], self._categories[category], ours[shared], theirs[shared]
            )

        base = closeness(slice(0))
        alone = np.array([closeness(slice(i, i + 1)) - base for i in range(len(ours))])
        values = np.zeros(len(seen.ngrams))
        if alone.sum():
            # The factor is 1 for a measure that is a sum over n-grams.
            values[overlaps.rows[ours]] = alone * (closeness(slice(None)) - base) / alone.sum()
        return Reasons({self._scheme: values}, closeness(slice(None)) - float(values.sum()))

    def _distance(self, document: Profile, category: Profile, ours: Ints, theirs: Ints) -> float:
        length = self._length if self._options.pad else len(category)
        # Two empty profiles are compared as if padded, so that a measure may divide by the two lengths.
        length = length if length or len(document) else 1
        return self._options.measure(Comparison(document, category, ours, theirs, length, self._categories))


class _Overlaps:
    """The texts' cut profiles end to end, ready to be matched with one category after another."""

    def __init__(self, seen: Table, category_ranks: Table, length: int) -> None:
        self.documents = Profile.each_column(seen, length, seen.column_sums)
        order = seen.ranking[0]
        order = order[seen.ranks[order] < length]
        self.rows = seen.rows[order]
        self._ranks = seen.ranks[order].astype(np.int64)
        self._starts = np.cumsum([0, *map(len, self.documents)])
        self._stored = category_ranks.select(seen.ngrams)

    def with_category(self, category: int) -> tuple[Ints, Ints, Ints]:
        """The shared n-grams' ranks in the texts and in the category, and where each text's begin."""
        here = self._stored.columns == category
        rank_of = np.full(len(self._stored.ngrams), -1, np.int32)
        rank_of[self._stored.rows[here]] = self._stored.values[here]
        theirs = rank_of[self.rows]
        shared = np.flatnonzero(theirs >= 0)
        return (
            read_only(self._ranks[shared]),
            read_only(theirs[shared].astype(np.int64)),
            shared.searchsorted(self._starts),
        )

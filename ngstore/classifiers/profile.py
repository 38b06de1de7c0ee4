"""The nearest-profile classifier (Graovac; after Kešelj, and Cavnar and Trenkle)."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ngstore.api import (
    Counts,
    Floats,
    Ints,
    Measure,
    Reasons,
    Scheme,
    Scores,
    State,
    StoredProfiles,
    Texts,
    Training,
    Unit,
    joined,
    plugin,
    sums,
)


@dataclass(frozen=True)
class NearestProfile:
    """The category whose `length` most frequent n-grams are nearest to the text's, by a measure."""

    unit: Unit = plugin("byte")
    n: int | tuple[int, ...] = 7
    length: int | Literal["auto", "all"] = "auto"
    measure: Measure = plugin("keselj")
    pad: bool = True
    document_length: int | Literal["same", "all"] = "same"
    rarity: Literal["none", "categories", "documents"] = "none"

    per_category = ("counts *", "totals")

    def __post_init__(self) -> None:
        lengths = self.length, self.document_length
        if not self.schemes() or any(isinstance(length, int) and length < 1 for length in lengths):
            raise ValueError("there must be an n, and a length must be at least 1")

    def schemes(self) -> list[Scheme]:
        orders = self.n if isinstance(self.n, tuple) else (self.n,)
        return [Scheme(self.unit, n) for n in sorted(set(orders))]

    def fit(self, training: Training) -> "ProfileScorer":
        return ProfileScorer(self, training, training.cached(lambda: self._truncated_profiles(training)))

    def weighted(self, counts: Counts, stored: Counts, sizes: Ints) -> Counts:
        """Multiply counts by the logarithm of each n-gram's rarity, as `rarity` defines it.

        `stored` has the category counts of the same n-grams. An unknown n-gram gets the highest rarity.
        """
        if self.rarity == "none":
            return counts
        if self.rarity == "categories":
            rarities = (1 + len(sizes)) / np.maximum(stored.row_lengths, 1)
        else:
            documents = sums(stored.rows, stored.documents, len(stored.ngrams))
            rarities = (1 + sizes.sum()) / np.maximum(documents, 1)
        return replace(counts, values=counts.values * np.log(rarities)[counts.rows])

    def _truncated_profiles(self, training: Training) -> State:
        """Build the state to cache: the categories' truncated profiles, their totals and the length."""
        stored = [training.counts(scheme) for scheme in self.schemes()]
        parts = [self.weighted(counts, counts, training.sizes) for counts in stored]
        whole = joined(parts)
        lengths = np.diff(whole.ranking[1])
        if self.length == "auto":
            length = automatic_length(lengths)
        elif self.length == "all":
            length = max(lengths.max(), 1)
        else:
            length = self.length
        state: dict[str, Any] = {"totals": whole.column_sums, "length": np.array(length)}
        kept = np.split(whole.ranks < length, np.cumsum([len(part.values) for part in parts[:-1]], dtype=int))
        for counts, part, wanted in zip(stored, parts, kept, strict=True):
            state[f"counts {part.ngrams.n}"] = part.keep(wanted).compact()
            if self.measure.needs_corpus:
                state[f"corpus {part.ngrams.n}"] = self.weighted(counts.pooled(), counts, training.sizes)
        return state


def automatic_length(lengths: Ints) -> int:
    """Return the length of the shortest profile, ignoring those under a quarter of the median length."""
    lengths = lengths[lengths > 0]
    return int(lengths[lengths >= np.median(lengths) / 4].min()) if len(lengths) else 1


class ProfileScorer:
    """A scorer whose score is the negated distance from a text's profile to a category's."""

    def __init__(self, options: NearestProfile, training: Training, state: Any) -> None:
        self._options, self._training, self._schemes = options, training, options.schemes()
        length = int(state["length"])
        wanted = options.length if options.document_length == "same" else options.document_length
        named_lengths = {"all": None, "auto": length}
        self._document_length = named_lengths[wanted] if isinstance(wanted, str) else wanted
        self._table, self._totals = joined([state[f"counts {s.n}"] for s in self._schemes]), state["totals"]
        needs_corpus = options.measure.needs_corpus
        self._corpus = joined([state[f"corpus {s.n}"] for s in self._schemes]) if needs_corpus else None
        self._stored = StoredProfiles(
            self._table, self._totals, self._corpus, length if options.pad else None
        )
        self.resolved = {"length": length}

    def score(self, texts: Texts) -> Scores:
        distances, evidence = np.empty((len(texts), self._table.width)), np.empty(len(texts), bool)
        for text, overlaps in enumerate(self._stored.overlaps(self._counts(texts), self._document_length)):
            distances[text] = list(map(self._options.measure, overlaps.comparisons()))
            evidence[text] = len(overlaps.document_ranks) > 0
        return Scores(-distances, evidence)

    def distances(self) -> Floats:
        """Return the distance from each category to each category.

        The profiles are not padded, because padding would make a symmetric measure asymmetric.
        """
        stored, measure = StoredProfiles(self._table, self._totals, self._corpus), self._options.measure
        is_cut_shorter = self._document_length is not None and self._document_length < max(stored.lengths)
        is_symmetric = measure.is_symmetric and not is_cut_shorter
        distances = np.empty((self._table.width, self._table.width))
        for row, overlaps in enumerate(stored.overlaps(self._table, self._document_length, self._totals)):
            first = row if is_symmetric else 0
            distances[row, :first] = distances[:first, row]
            distances[row, first:] = list(map(measure, overlaps.comparisons(first)))
        return distances

    def explain(self, texts: Texts, category: int) -> Reasons:
        """Attribute the score to the n-grams that the text shares with the category.

        A measure is a black box, so each n-gram's part is in proportion to its effect as the only shared one.
        """
        counts = self._counts(texts)
        [overlaps] = self._stored.overlaps(counts, self._document_length)
        whole = next(overlaps.comparisons(category))
        ours, theirs = whole.document_ranks, whole.category_ranks

        def closeness(shared: slice) -> float:
            """Return the score that the text would get if only this slice of the n-grams were shared."""
            return -self._options.measure(
                replace(whole, document_ranks=ours[shared], category_ranks=theirs[shared])
            )

        base = closeness(slice(0))
        alone = np.array([closeness(slice(i, i + 1)) - base for i in range(len(ours))])
        ends = np.cumsum([len(texts.count(scheme).ngrams) for scheme in self._schemes])
        values = np.zeros(ends[-1])
        if alone.sum():
            # The factor is 1 for a measure that is a sum over n-grams.
            rows = counts.rows[counts.ranking[0][ours]]
            values[rows] = alone * (closeness(slice(None)) - base) / alone.sum()
        parts = dict(zip(self._schemes, np.split(values, ends[:-1]), strict=True))
        return Reasons(parts, closeness(slice(None)) - float(values.sum()))

    def _counts(self, texts: Texts) -> Counts:
        return joined([self._weighted_counts(texts, scheme) for scheme in self._schemes])

    def _weighted_counts(self, texts: Texts, scheme: Scheme) -> Counts:
        """Count the texts' n-grams, and weight them by rarity like the categories' counts."""
        counts = texts.count(scheme)
        if self._options.rarity == "none":
            return counts
        stored = self._training.lookup(scheme, counts.ngrams)
        return self._options.weighted(counts, stored, self._training.sizes)

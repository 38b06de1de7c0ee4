"""A k-nearest-neighbours classifier, which compares documents by cosine similarity or by a measure."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np

from ngstore.api import (
    Bools,
    Floats,
    Ints,
    Matcher,
    Measure,
    Neighbour,
    Scheme,
    Scorer,
    Scores,
    StoredProfiles,
    Texts,
    Training,
    Unit,
    plugin,
    sums,
)

#: At most this many similarities are in memory at a time.
_BLOCK = 20_000_000


@dataclass(frozen=True)
class NearestNeighbours:
    """The k most similar documents vote for their labels, each with its similarity."""

    k: int = 15
    unit: Unit = plugin("word")
    n: int = 1
    idf: bool = True
    measure: Measure | None = None
    length: int | Literal["all"] = "all"

    per_category = ()

    def __post_init__(self) -> None:
        Scheme(self.unit, self.n)  # This raises an error if n is out of range.
        if self.k < 1:
            raise ValueError("k must be at least 1")
        if self.length != "all" and self.length < 1:
            raise ValueError("length must be at least 1")

    def schemes(self) -> list[Scheme]:
        return []

    def fit(self, training: Training) -> Scorer:
        if self.measure:
            return MeasuredScorer(self, self.measure, training)
        return NeighbourScorer(self, training)


class NeighbourScorer:
    """A scorer that finds neighbours by the cosine similarity of their count or TF-IDF vectors."""

    def __init__(self, options: NearestNeighbours, training: Training) -> None:
        self._options = options
        self._scheme = Scheme(options.unit, options.n)
        examples = training.examples()
        self._ids = [example.id for example in examples]
        self._labels = [example.labels for example in examples]
        self._width = len(training.categories)
        counts = Texts(example.text for example in examples).count(self._scheme)
        if options.length != "all":
            counts = counts.keep(counts.ranks < options.length)
        values = self._weighted(counts.values, counts.row_lengths[counts.rows])
        self._vectors = Matcher(counts.with_values(_normalised(values, counts.columns)))

    def score(self, texts: Texts) -> Scores:
        scores = np.zeros((len(texts), self._width))
        neighbours: list[list[Neighbour]] = []
        for text, similarities in enumerate(self._similarities(texts)):
            nearest = self._nearest(similarities)
            neighbours.append([])
            for document, similarity in zip(nearest.tolist(), similarities[nearest].tolist(), strict=True):
                neighbours[text].append(Neighbour(self._ids[document], similarity))
                for label in self._labels[document]:
                    scores[text, label] += similarity
        return Scores(scores, neighbours=neighbours)

    def _similarities(self, texts: Texts) -> Iterator[Floats]:
        """Yield each text's cosine similarity to every training document."""
        step = max(_BLOCK // len(self._ids), 1)
        for first in range(0, len(texts), step):
            block = texts if len(texts) <= step else texts.take(range(len(texts))[first : first + step])
            matches = self._vectors.match(block, self._scheme)
            values = self._weighted(matches.distinct.counts, matches.row_lengths)
            if self._options.length != "all":
                values *= self._is_within(block, self._options.length)
            yield from matches.dot(_normalised(values, matches.distinct.texts))

    def _is_within(self, texts: Texts, length: int) -> Bools:
        """Return whether each pair of `texts.distinct` is among its text's `length` most frequent n-grams."""
        rows = texts.ngrams(self._scheme)[1]
        is_within = np.empty(len(rows), bool)
        # The entries of the counts are those pairs, sorted by their rows.
        is_within[rows.argsort(kind="stable")] = texts.count(self._scheme).ranks < length
        return is_within

    def _nearest(self, similarities: Floats) -> Ints:
        """Return the k most similar documents, best first. Documents with no similarity are left out."""
        k = min(self._options.k, len(similarities))
        near = np.flatnonzero((similarities >= np.partition(similarities, -k)[-k]) & (similarities > 0))
        return near[np.argsort(-similarities[near], kind="stable")[:k]]

    def _weighted(self, counts: Ints, documents: Ints) -> Floats:
        """Apply TF-IDF to counts if `idf` is set. `documents` has their n-grams' document frequencies."""
        values = counts.astype(np.float64)
        if not self._options.idf:
            return values
        return np.asarray((1 + np.log(values)) * (1 + np.log((1 + len(self._ids)) / (1 + documents))))


def _normalised(values: Floats, texts: Ints) -> Floats:
    """Scale each text's values to unit length. `texts` has the text of each value."""
    return np.asarray(values / np.sqrt(sums(texts, values**2, 0))[texts])


class MeasuredScorer:
    """A scorer that finds neighbours by a measure, which it calls once for each training document."""

    def __init__(self, options: NearestNeighbours, measure: Measure, training: Training) -> None:
        self._k, self._measure, self._scheme = options.k, measure, Scheme(options.unit, options.n)
        self._examples, self._width = training.examples(), len(training.categories)
        self._length = None if options.length == "all" else options.length
        counts = Texts(example.text for example in self._examples).count(self._scheme)
        corpus = counts.pooled() if measure.needs_corpus else None
        truncated = counts if self._length is None else counts.keep(counts.ranks < self._length)
        # Without padding, the shortest document would be the nearest to every text.
        longest = int(np.bincount(truncated.columns).max(initial=1))
        self._stored = StoredProfiles(truncated, counts.column_sums, corpus, padded_to=longest)

    def score(self, texts: Texts) -> Scores:
        scores, neighbours = np.zeros((len(texts), self._width)), []
        for text, overlaps in enumerate(self._stored.overlaps(texts.count(self._scheme), self._length)):
            # A document that shares nothing with the text is no neighbour, so it need not be measured.
            related = np.flatnonzero(overlaps.related)
            comparisons = compress(overlaps.comparisons(), overlaps.related.tolist())
            distances = np.array(list(map(self._measure, comparisons)))
            order = np.argsort(distances, kind="stable")[: self._k]
            nearest = [self._examples[document] for document in related[order].tolist()]
            for rank, example in enumerate(nearest, 1):
                # A measure's scale is unknown, so each vote is the reciprocal of the neighbour's rank.
                scores[text, list(example.labels)] += 1 / rank
            similarities = (-distances[order]).tolist()
            neighbours.append(list(map(Neighbour, [example.id for example in nearest], similarities)))
        return Scores(scores, np.array(list(map(bool, neighbours)), bool), neighbours)

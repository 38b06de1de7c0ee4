"""A k-nearest-neighbours classifier, which compares documents by cosine similarity or by a measure."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ngstore.api import (
    Counts,
    Floats,
    Measure,
    Neighbour,
    Scheme,
    Scorer,
    Scores,
    Table,
    Texts,
    Training,
    Unit,
    plugin,
    sums,
)
from ngstore.classifiers.matching import ALL, Matcher, Overlaps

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
        self._labels = [list(example.labels) for example in examples]
        self._width = len(training.categories)
        counts = self._truncated_counts(Texts(example.text for example in examples))
        self._vectors = self._unit_vectors(counts, counts)

    def score(self, texts: Texts) -> Scores:
        text_counts = self._truncated_counts(texts)
        stored = self._vectors.select(text_counts.ngrams)
        queries, documents = self._unit_vectors(text_counts, stored).matrix().T.tocsr(), stored.matrix()
        scores = np.zeros((len(texts), self._width))
        neighbours: list[list[Neighbour]] = []
        step = max(_BLOCK // len(self._ids), 1)
        for first in range(0, len(texts), step):
            for text, similarities in enumerate((queries[first : first + step] @ documents).toarray(), first):
                nearest = self._nearest(similarities)
                for index in nearest:
                    scores[text, self._labels[index]] += similarities[index]
                neighbours.append([Neighbour(self._ids[i], float(similarities[i])) for i in nearest])
        return Scores(scores, neighbours=neighbours)

    def _truncated_counts(self, texts: Texts) -> Counts:
        """Count the texts' n-grams, and keep the `length` most frequent of each text."""
        counts, length = texts.count(self._scheme), self._options.length
        return counts if length == "all" else counts.keep(counts.ranks < length)

    def _nearest(self, similarities: Floats) -> list[int]:
        """Return the k most similar documents, best first. Documents with no similarity are left out."""
        k = min(self._options.k, len(similarities))
        near = np.flatnonzero((similarities >= np.partition(similarities, -k)[-k]) & (similarities > 0))
        return list(near[np.argsort(-similarities[near], kind="stable")[:k]].tolist())

    def _unit_vectors(self, counts: Counts, stored: Table) -> Table:
        """Turn counts into vectors of unit length, with TF-IDF weights if `idf` is set.

        `stored` supplies the document frequencies. It has the same rows as `counts`, and a column per
        training document.
        """
        values = counts.values.astype(np.float64)
        if self._options.idf:
            idf = 1 + np.log((1 + stored.width) / (1 + stored.row_lengths))
            values = (1 + np.log(values)) * idf[counts.rows]
        norms = np.sqrt(sums(counts.columns, values**2, counts.width))
        return counts.with_values(values / norms[counts.columns])


class MeasuredScorer:
    """A scorer that finds neighbours by a measure, which it calls once for each training document."""

    def __init__(self, options: NearestNeighbours, measure: Measure, training: Training) -> None:
        self._k, self._scheme = options.k, Scheme(options.unit, options.n)
        self._examples, self._width = training.examples(), len(training.categories)
        self._length = ALL if options.length == "all" else options.length
        counts = Texts(example.text for example in self._examples).count(self._scheme)
        corpus = counts.pooled() if measure.needs_corpus else None
        truncated = counts.keep(counts.ranks < self._length)
        # Without padding, the shortest document would be the nearest to every text.
        longest = max(int(counts.ranks.max(initial=0)) + 1, 1)
        self._matcher = Matcher(truncated, counts.column_sums, measure, corpus, min(self._length, longest))

    def score(self, texts: Texts) -> Scores:
        overlaps = Overlaps(texts.count(self._scheme), self._length, self._matcher)
        distances, related = self._matcher.distances(overlaps)
        scores, neighbours = np.zeros((len(texts), self._width)), []
        for text, row in enumerate(distances):
            order = np.argsort(row, kind="stable")
            nearest = order[related[text, order]][: self._k].tolist()
            for rank, document in enumerate(nearest, 1):
                # A measure's scale is unknown, so each vote is the reciprocal of the neighbour's rank.
                scores[text, list(self._examples[document].labels)] += 1 / rank
            neighbours.append([Neighbour(self._examples[x].id, -float(row[x])) for x in nearest])
        return Scores(scores, np.asarray(related.any(axis=1)), neighbours)

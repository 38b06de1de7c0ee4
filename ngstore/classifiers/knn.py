"""The k nearest training documents, by the cosine between whole document profiles."""

from dataclasses import dataclass

import numpy as np

from ngstore.api import Counts, Floats, Neighbour, Scheme, Scores, Table, Texts, Training, Unit, plugin, sums

#: How many similarities are held at a time.
_BLOCK = 20_000_000


@dataclass(frozen=True)
class NearestNeighbours:
    """The k most similar documents vote for their labels, each with its similarity."""

    k: int = 15
    unit: Unit = plugin("word")
    n: int = 1
    idf: bool = True

    per_category = ()

    def __post_init__(self) -> None:
        Scheme(self.unit, self.n)
        if self.k < 1:
            raise ValueError("k must be at least 1")

    def schemes(self) -> list[Scheme]:
        return []

    def fit(self, training: Training) -> "NeighbourScorer":
        return NeighbourScorer(self, training)


class NeighbourScorer:
    def __init__(self, options: NearestNeighbours, training: Training) -> None:
        self._options = options
        self._scheme = Scheme(options.unit, options.n)
        examples = training.examples()
        self._ids = [example.id for example in examples]
        self._labels = [list(example.labels) for example in examples]
        self._width = len(training.categories)
        counts = Texts(example.text for example in examples).count(self._scheme)
        self._vectors = self._unit_vectors(counts, counts)

    def score(self, texts: Texts) -> Scores:
        seen = texts.count(self._scheme)
        stored = self._vectors.select(seen.ngrams)
        queries, documents = self._unit_vectors(seen, stored).matrix().T.tocsr(), stored.matrix()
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

    def _nearest(self, similarities: Floats) -> list[int]:
        k = min(self._options.k, len(similarities))
        near = np.flatnonzero((similarities >= np.partition(similarities, -k)[-k]) & (similarities > 0))
        return list(near[np.argsort(-similarities[near], kind="stable")[:k]].tolist())

    def _unit_vectors(self, counts: Counts, stored: Table) -> Table:
        """`stored` has the same rows as `counts`, and a column per training document."""
        values = counts.values.astype(np.float64)
        if self._options.idf:
            rarity = 1 + np.log((1 + stored.width) / (1 + stored.row_lengths))
            values = (1 + np.log(values)) * rarity[counts.rows]
        norms = np.sqrt(sums(counts.columns, values**2, counts.width))
        return counts.with_values(values / norms[counts.columns])

"""A linear support vector machine per category, on word and character n-grams."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ngstore.api import (
    Counts,
    Example,
    Floats,
    Reasons,
    Scheme,
    Scores,
    State,
    Table,
    Texts,
    Training,
    Unit,
    chunks,
    plugin,
)
from ngstore.classifiers import features, svm

#: The solver is not shown a document's values below this: they are most of a long text, and say little.
FAINT = 0.03


@dataclass(frozen=True)
class Linear:
    """An SVM's margins, on word 1- to `words`-grams and character `shortest`- to `chars`-grams."""

    unit: Unit = plugin("word")
    words: int = 2
    char_unit: Unit = plugin("char")
    shortest: int = 2
    chars: int = 4
    char_weight: float = 1.5
    cost: float = 0.6

    per_category = ("intercepts", "weights *")

    def __post_init__(self) -> None:
        if min(self.cost, self.char_weight) <= 0 or not self.blocks():
            raise ValueError(
                "cost and char_weight must be above 0, and there must be words or chars to count"
            )

    def schemes(self) -> list[Scheme]:
        return []

    def blocks(self) -> list[tuple[list[Scheme], float]]:
        """The groups of schemes that are scaled together, and the length that each is scaled to."""
        words = [Scheme(self.unit, n) for n in range(1, self.words + 1)]
        chars = [Scheme(self.char_unit, n) for n in range(self.shortest, self.chars + 1)]
        chars = [scheme for scheme in chars if scheme not in words]
        return [(block, length) for block, length in [(words, 1.0), (chars, self.char_weight)] if block]

    def fit(self, training: Training) -> "LinearScorer":
        state = training.cached(lambda: self._solve(training.examples(), len(training.categories)))
        return LinearScorer(self, state)

    def counted(self) -> list[Scheme]:
        return [scheme for block, _ in self.blocks() for scheme in block]

    def vectors(
        self, count: Callable[[Scheme], Counts], importance: Mapping[Scheme, Table], width: int
    ) -> dict[Scheme, Table]:
        vectors: dict[Scheme, Table] = {}
        for block, length in self.blocks():
            tables = features.vectors({scheme: count(scheme) for scheme in block}, importance, width)
            vectors |= {s: t.with_values(length * t.values) for s, t in zip(block, tables, strict=True)}
        return vectors

    def _solve(self, examples: Sequence[Example], width: int) -> State:
        from scipy.sparse import vstack

        batches = list(chunks(examples, lambda example: example.text))
        labels = [[example.labels for example in batch] for batch in batches]
        counts = [self._count(Texts(example.text for example in batch)) for batch in batches]
        importance = {s: features.importance([c[s] for c in counts], labels, width) for s in self.counted()}
        # Popped, so that each chunk's counts are freed as soon as they have become rows.
        matrix = vstack([self._rows(counts.pop(0), importance, width) for _ in batches], format="csr")
        weights, intercepts = svm.solve(matrix, [example.labels for example in examples], width, self.cost)

        state: dict[str, Any] = {"intercepts": intercepts}
        first = 0
        for scheme, table in importance.items():
            own = weights[first : first + len(table.ngrams)]
            first += len(table.ngrams)
            state[f"importance {scheme}"] = table
            state[f"weights {scheme}"] = Table(
                table.ngrams, width, own.indptr, own.indices, own.data
            ).compact()
        return state

    def _count(self, texts: Texts) -> dict[Scheme, Counts]:
        return {scheme: texts.count(scheme) for scheme in self.counted()}

    def _rows(self, counts: Mapping[Scheme, Counts], importance: Mapping[Scheme, Table], width: int) -> Any:
        """A sparse row per text, with a column for each n-gram of `importance`."""
        from scipy.sparse import vstack

        vectors = self.vectors(counts.__getitem__, importance, width)
        parts = []
        for block, length in self.blocks():
            sizes = sum(counts[scheme].document_sums for scheme in block)
            # A very long text has only faint values, and keeps those above their root mean square.
            least = np.minimum(FAINT, length / np.sqrt(sizes + 1)).astype(np.float32)
            for scheme in block:
                strong = vectors[scheme].keep(vectors[scheme].values >= least[vectors[scheme].columns])
                parts.append(strong.compact().select(importance[scheme].ngrams).matrix())
        return vstack(parts, format="csr").T.tocsr()


class LinearScorer:
    gives_margins = True

    def __init__(self, options: Linear, state: Any) -> None:
        self._options = options
        self._importance: dict[Scheme, Table] = {s: state[f"importance {s}"] for s in options.counted()}
        self._weights: dict[Scheme, Table] = {s: state[f"weights {s}"] for s in options.counted()}
        self._intercepts: Floats = state["intercepts"]

    def score(self, texts: Texts) -> Scores:
        margins = np.zeros((len(texts), len(self._intercepts)))
        for scheme, vectors in self._vectors(texts).items():
            margins += vectors.dot(self._weights[scheme])
        return Scores(margins + self._intercepts, np.asarray(margins.any(axis=1)))

    def explain(self, texts: Texts, category: int) -> Reasons:
        parts = {
            scheme: vectors.values * self._weights[scheme].select(vectors.ngrams).column(category)
            for scheme, vectors in self._vectors(texts).items()
        }
        return Reasons(parts, float(self._intercepts[category]))

    def _vectors(self, texts: Texts) -> dict[Scheme, Table]:
        return self._options.vectors(texts.count, self._importance, len(self._intercepts))

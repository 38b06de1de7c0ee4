"""A classifier with one linear support vector machine per category, on word and character n-grams."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngstore.api import (
    Counts,
    Example,
    Floats,
    Matcher,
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

#: Smaller feature values are dropped for training. They are most of a long text's, and matter little.
MIN_FEATURE_VALUE = 0.03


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
        """Return each group of schemes that is normalised together, with the length that it is scaled to."""
        words = [Scheme(self.unit, n) for n in range(1, self.words + 1)]
        chars = [Scheme(self.char_unit, n) for n in range(self.shortest, self.chars + 1)]
        chars = [scheme for scheme in chars if scheme not in words]
        return [(block, length) for block, length in [(words, 1.0), (chars, self.char_weight)] if block]

    def fit(self, training: Training) -> "LinearScorer":
        state = training.cached(lambda: self._solve(training.examples(), len(training.categories)))
        return LinearScorer(self, state)

    def counted_schemes(self) -> list[Scheme]:
        """Return the schemes that supply features. They are counted from the texts, and not stored."""
        return [scheme for block, _ in self.blocks() for scheme in block]

    def vectors(self, terms_of: Callable[[Scheme], features.Terms], size: int) -> dict[Scheme, NDArray[Any]]:
        """Return the feature values of `size` texts: for each scheme, a value for each of its terms."""
        vectors: dict[Scheme, NDArray[Any]] = {}
        for block, length in self.blocks():
            parts = features.vectors([terms_of(scheme) for scheme in block], size)
            vectors |= {scheme: length * values for scheme, values in zip(block, parts, strict=True)}
        return vectors

    def vector_tables(
        self, counts: Mapping[Scheme, Counts], importance: Mapping[Scheme, Table], width: int
    ) -> dict[Scheme, Table]:
        """Return the texts' feature vectors as a table for each scheme, with the entries of its counts."""
        unknown, size = features.unknown_importance(width), next(iter(counts.values())).width
        vectors = self.vectors(lambda s: features.Terms.of(counts[s], importance[s], unknown), size)
        return {scheme: counts[scheme].with_values(values) for scheme, values in vectors.items()}

    def _solve(self, examples: Sequence[Example], width: int) -> State:
        """Train the SVMs, and return their intercepts and each scheme's importances and weights."""
        from scipy.sparse import vstack

        batches = list(chunks(examples, lambda example: example.text))
        labels = [[example.labels for example in batch] for batch in batches]
        counts = [self._count(batch) for batch in batches]
        importance = {
            scheme: features.importance([chunk[scheme] for chunk in counts], labels, width)
            for scheme in self.counted_schemes()
        }
        # Popping frees each chunk's counts as soon as they have been converted.
        matrix = vstack(
            [self._design_matrix(counts.pop(0), importance, width) for _ in batches], format="csr"
        )
        weights, intercepts = svm.solve(matrix, [example.labels for example in examples], width, self.cost)

        state: dict[str, Any] = {"intercepts": intercepts}
        first = 0
        for scheme, table in importance.items():
            rows = weights[first : first + len(table.ngrams)]
            first += len(table.ngrams)
            state[f"importance {scheme}"] = table
            scheme_weights = Table(table.ngrams, width, rows.indptr, rows.indices, rows.data)
            state[f"weights {scheme}"] = scheme_weights.compact()
        return state

    def _count(self, examples: Sequence[Example]) -> dict[Scheme, Counts]:
        texts = Texts(example.text for example in examples)
        return {scheme: texts.count(scheme) for scheme in self.counted_schemes()}

    def _design_matrix(
        self, counts: Mapping[Scheme, Counts], importance: Mapping[Scheme, Table], width: int
    ) -> Any:
        """Build the solver's sparse input, with a row per text and a column per n-gram of `importance`."""
        from scipy.sparse import vstack

        vectors = self.vector_tables(counts, importance, width)
        parts = []
        for block, length in self.blocks():
            sizes = sum(counts[scheme].document_sums for scheme in block)
            # All the values of a very long text are small, so it keeps those above their root mean square.
            thresholds = np.minimum(MIN_FEATURE_VALUE, length / np.sqrt(sizes + 1)).astype(np.float32)
            for scheme in block:
                strong = vectors[scheme].keep(vectors[scheme].values >= thresholds[vectors[scheme].columns])
                parts.append(strong.compact().select(importance[scheme].ngrams).matrix())
        return vstack(parts, format="csr").T.tocsr()


class LinearScorer:
    """A scorer that returns each category's SVM margin."""

    gives_margins = True

    def __init__(self, options: Linear, state: Any) -> None:
        self._options, schemes = options, options.counted_schemes()
        self._importance: dict[Scheme, Table] = {s: state[f"importance {s}"] for s in schemes}
        self._weights: dict[Scheme, Table] = {s: state[f"weights {s}"] for s in schemes}
        self._intercepts: Floats = state["intercepts"]
        self._importance_matchers = {scheme: Matcher(table) for scheme, table in self._importance.items()}
        self._weight_matchers = {scheme: Matcher(table) for scheme, table in self._weights.items()}

    def score(self, texts: Texts) -> Scores:
        unknown = features.unknown_importance(len(self._intercepts))

        def terms_of(scheme: Scheme) -> features.Terms:
            return features.Terms.matched(self._importance_matchers[scheme].match(texts, scheme), unknown)

        margins = np.zeros((len(texts), len(self._intercepts)))
        for scheme, values in self._options.vectors(terms_of, len(texts)).items():
            margins += self._weight_matchers[scheme].match(texts, scheme).dot(values)
        return Scores(margins + self._intercepts, np.asarray(margins.any(axis=1)))

    def explain(self, texts: Texts, category: int) -> Reasons:
        counts = {scheme: texts.count(scheme) for scheme in self._weights}
        tables = self._options.vector_tables(counts, self._importance, len(self._intercepts))
        parts = {
            scheme: vectors.values * self._weights[scheme].select(vectors.ngrams).column(category)
            for scheme, vectors in tables.items()
        }
        return Reasons(parts, float(self._intercepts[category]))

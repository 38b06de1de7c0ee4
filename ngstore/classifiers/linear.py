"""A linear support vector machine per category, on word and character n-grams."""

import warnings
from collections.abc import Sequence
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
    plugin,
    sums,
)
from ngstore.classifiers.weighted import spread

#: Weights below this are dropped, which keeps the cache small and moves a margin by less than it.
_NEGLIGIBLE = 1e-3
#: From this share of documents with several labels on, a category's few positives weigh as much as the rest.
_SEVERAL_LABELS = 0.05


@dataclass(frozen=True)
class Linear:
    """An SVM's margins, on word 1- to `words`-grams and character `shortest`- to `chars`-grams."""

    unit: Unit = plugin("word")
    words: int = 2
    char_unit: Unit = plugin("char")
    shortest: int = 2
    chars: int = 5
    cost: float = 1.0

    def __post_init__(self) -> None:
        if self.cost <= 0 or not self.blocks():
            raise ValueError("cost must be above 0, and there must be words or chars to count")

    def schemes(self) -> list[Scheme]:
        return []

    def blocks(self) -> list[list[Scheme]]:
        """The groups of schemes that are each scaled to length 1."""
        words = [Scheme(self.unit, n) for n in range(1, self.words + 1)]
        chars = [Scheme(self.char_unit, n) for n in range(self.shortest, self.chars + 1)]
        return [block for block in (words, chars) if block]

    def fit(self, training: Training) -> "LinearScorer":
        state = training.cached(lambda: self._solve(training.examples(), len(training.categories)))
        return LinearScorer(self.blocks(), state)

    def _solve(self, examples: Sequence[Example], width: int) -> State:
        from scipy.sparse import vstack

        texts = Texts(example.text for example in examples)
        members = [[(label, 1) for label in example.labels] for example in examples]
        importance: dict[Scheme, Table] = {}
        blocks = []
        for block in self.blocks():
            for scheme in block:
                importance[scheme] = _importance(texts.count(scheme), members, width)
            features = _features(texts, block, importance)
            blocks += [
                table.keep(table.values > 0).compact().matrix().astype(np.float32) for table in features
            ]
            for scheme in block:
                texts.forget(scheme)
        matrix = vstack(blocks).T.tocsr().astype(np.float64)
        del texts, blocks, features

        weights, intercepts = _solve_each_category(matrix, examples, width, self.cost)
        state: dict[str, Any] = {"intercepts": intercepts}
        first = 0
        for scheme, table in importance.items():
            own = weights[first : first + len(table.ngrams)]
            first += len(table.ngrams)
            state[f"importance {scheme}"] = table
            state[f"weights {scheme}"] = Table(table.ngrams, width, own.indptr, own.indices, own.data)
        return state


def _importance(counts: Counts, members: list[list[tuple[int, int]]], width: int) -> Table:
    """One column: the square root of IDF, times how much the n-gram says about the category."""
    by_category = counts.regroup(members, width)
    totals = by_category.document_sums[by_category.columns]
    purity = spread(by_category.rows, by_category.documents, totals, width)[1]
    rarity = 1 + np.log((1 + counts.width) / (1 + counts.row_lengths))
    values = (np.sqrt(rarity) * purity).astype(np.float32)
    column = Table(counts.ngrams, 1, np.arange(len(values) + 1), np.zeros(len(values), np.int8), values)
    return column.keep(values > 0).compact()


def _features(texts: Texts, block: list[Scheme], importance: dict[Scheme, Table]) -> list[Table]:
    tables = []
    for scheme in block:
        seen = texts.count(scheme)
        factors = importance[scheme].select(seen.ngrams).column(0)
        tables.append(seen.with_values((1 + np.log(seen.values)) * factors.repeat(seen.row_lengths)))
    norms = np.sqrt(sum(sums(table.columns, table.values**2, len(texts)) for table in tables))
    scales = 1 / np.where(norms > 0, norms, 1)
    return [table.with_values(table.values * scales[table.columns]) for table in tables]


def _solve_each_category(
    matrix: Any, examples: Sequence[Example], width: int, cost: float
) -> tuple[Any, Floats]:
    """A sparse row of weights per feature, and the intercepts."""
    from scipy.sparse import csr_array, vstack
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    several = np.mean([len(example.labels) > 1 for example in examples]) >= _SEVERAL_LABELS
    solver = LinearSVC(
        C=cost, dual=True, tol=0.1, class_weight="balanced" if several else None, random_state=0
    )
    rows, intercepts = [], np.zeros(width)
    for category in range(width):
        wanted = np.array([category in example.labels for example in examples])
        weights = np.zeros((1, matrix.shape[1]), np.float32)
        if wanted.all() or not matrix.nnz:
            intercepts[category] = 2 * wanted.mean() - 1
        else:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                solver.fit(matrix, wanted)
            weights[:] = np.where(np.abs(solver.coef_) < _NEGLIGIBLE, 0, solver.coef_)
            intercepts[category] = solver.intercept_[0]
        rows.append(csr_array(weights))
    return vstack(rows).T.tocsr(), intercepts


class LinearScorer:
    gives_margins = True

    def __init__(self, blocks: list[list[Scheme]], state: Any) -> None:
        self._blocks = blocks
        self._importance: dict[Scheme, Table] = {
            s: state[f"importance {s}"] for block in blocks for s in block
        }
        self._weights: dict[Scheme, Table] = {s: state[f"weights {s}"] for s in self._importance}
        self._intercepts: Floats = state["intercepts"]

    def score(self, texts: Texts) -> Scores:
        scores = np.tile(self._intercepts, (len(texts), 1))
        evidence = np.zeros(len(texts), bool)
        for scheme, features in self._features(texts).items():
            scores += features.dot(self._weights[scheme])
            evidence |= features.column_sums > 0
        return Scores(scores, evidence)

    def explain(self, texts: Texts, category: int) -> Reasons:
        parts = {
            scheme: features.values * self._weights[scheme].select(features.ngrams).column(category)
            for scheme, features in self._features(texts).items()
        }
        return Reasons(parts, float(self._intercepts[category]))

    def _features(self, texts: Texts) -> dict[Scheme, Table]:
        return {
            scheme: table
            for block in self._blocks
            for scheme, table in zip(block, _features(texts, block, self._importance), strict=True)
        }

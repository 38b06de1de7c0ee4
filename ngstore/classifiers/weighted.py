"""A classifier in which each n-gram votes for the categories whose documents contain it.

It is a variant of Born's classifier (Guidotti and Ferrara, 2022). An n-gram's weights depend only on its own
counts and the category totals, so nothing is fitted, and leaving a document out is a subtraction.

The notation is that of docs/classifiers.md. d(g, k) is the number of documents of category k that contain the
n-gram g. N(k) is its sum over the n-grams, and D(g) is its sum over the categories.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ngstore.api import Counts, Floats, Ints, Reasons, Scheme, Table, Texts, Training, Unit, plugin, sums
from ngstore.classifiers import left_out


@dataclass(frozen=True)
class Weighted:
    """Words, word pairs and character n-grams, weighted by how well they tell the categories apart."""

    unit: Unit = plugin("word")
    words: int = 2
    char_unit: Unit = plugin("char")
    chars: int = 5
    char_weight: float = 0.5
    focus: float = 1.5
    shrink: float = 10.0
    power: float = 0.25
    balance: float = 0.1

    per_category = ()

    def __post_init__(self) -> None:
        if self.words < 1 or min(self.chars, self.focus, self.shrink) < 0 or self.power <= 0:
            raise ValueError("words and power must be above 0, and chars, focus and shrink at least 0")

    def schemes(self) -> list[Scheme]:
        return list(self.scheme_weights())

    def scheme_weights(self) -> dict[Scheme, float]:
        """Return each scheme's weight in the score. The first scheme also determines `category_scale`."""
        weights = {Scheme(self.unit, n): 1.0 for n in range(1, self.words + 1)}
        if self.chars:
            weights[Scheme(self.char_unit, self.chars)] = self.char_weight
        return weights

    def fit(self, training: Training) -> "WeightedScorer":
        return WeightedScorer(self, training)

    def weights(self, rows: Ints, documents: Ints, totals: Floats, categories: int | Ints) -> Floats:
        """Compute the weight w(g, k) of each entry from its d(g, k) in `documents` and N(k) in `totals`.

        `rows` gives the n-gram of each entry, and `categories` is the number of categories.
        """
        shares, purity = distribution_and_purity(rows, documents, totals, categories)
        return np.asarray(self.trust(purity, sums(rows, documents, len(purity)))[rows] * shares**self.power)

    def trust(self, purity: Floats, support: Floats) -> Floats:
        """Return each n-gram's reliability, which grows with its purity H(g) and its support D(g)."""
        return np.asarray(purity**self.focus * support / np.maximum(support + self.shrink, 1))

    def category_scale(self, totals: Floats) -> Floats:
        """Return the factor N(k)^-balance for each category, which keeps large categories from dominating."""
        return np.asarray(np.maximum(totals, 1) ** -self.balance)


def distribution_and_purity(
    rows: Ints, documents: Ints, totals: Floats, categories: int | Ints
) -> tuple[Floats, Floats]:
    """Return p(g, k) for each entry, and the purity H(g) for each n-gram.

    p(g, k) is d(g, k) / N(k), normalised over the categories. H(g) is 1 minus its normalised entropy: 1 if
    the n-gram points to one category, and 0 if it points to all equally. `categories` is the number of
    categories, given once or for each n-gram.
    """
    shares = documents / totals
    size = np.size(categories) if np.ndim(categories) else 0
    shares /= sums(rows, shares, size)[rows]
    entropy = -sums(rows, shares * np.log(shares), size)
    return shares, np.maximum(1 - entropy / np.log(np.maximum(categories, 2)), 0)


class WeightedScorer:
    """A scorer that computes its weights from the stored counts of just the n-grams that it meets."""

    def __init__(self, options: Weighted, training: Training) -> None:
        self._options = options
        self._training = training
        self._scheme_weights = options.scheme_weights()
        self._totals = {scheme: training.totals(scheme).documents for scheme in self._scheme_weights}
        self._scale = options.category_scale(next(iter(self._totals.values())))

    def score(self, texts: Texts) -> Floats:
        scores = np.zeros((len(texts), len(self._scale)))
        for scheme, scheme_weight in self._scheme_weights.items():
            counts = texts.count(scheme)
            scores += scheme_weight * sublinear(counts).dot(self._weights(scheme, counts))
        return scores * self._scale

    def explain(self, texts: Texts, category: int) -> Reasons:
        parts = {}
        for scheme, scheme_weight in self._scheme_weights.items():
            counts = texts.count(scheme)
            weights = self._weights(scheme, counts).column(category)
            parts[scheme] = scheme_weight * self._scale[category] * sublinear(counts).values * weights
        return Reasons(parts)

    def score_left_out(self, texts: Texts, labels: Sequence[tuple[int, ...]]) -> Floats:
        """Score each training text with its own documents subtracted from the counts."""
        own = left_out.own_documents(labels, len(self._scale))
        remaining = (self._training.sizes > own).sum(axis=1)
        scores = np.zeros(own.shape)
        totals_left = []
        for scheme, scheme_weight in self._scheme_weights.items():
            counts = texts.count(scheme)
            stored = self._training.lookup(scheme, counts.ngrams)
            totals = self._totals[scheme] - own * counts.document_sums[:, None]
            totals_left.append(totals)
            for block in left_out.blocks(counts, stored.with_values(stored.documents), own):
                categories = remaining[counts.columns[block.pairs]]
                weights = self._options.weights(
                    block.rows, block.documents, totals.ravel()[block.cells], categories
                )
                weights *= (1 + np.log(counts.values[block.pairs]))[block.rows]
                scores += scheme_weight * sums(block.cells, weights, scores.size).reshape(own.shape)
        return scores * self._options.category_scale(totals_left[0])

    def _weights(self, scheme: Scheme, counts: Counts) -> Table:
        """Look up the texts' n-grams, and return the table of their weights w(g, k)."""
        stored = self._training.lookup(scheme, counts.ngrams)
        totals = self._totals[scheme][stored.columns]
        return stored.with_values(self._options.weights(stored.rows, stored.documents, totals, stored.width))


def sublinear(counts: Counts) -> Table:
    """Replace each count with 1 + ln(count)."""
    return counts.with_values(1 + np.log(counts.values))

"""Each n-gram votes for the categories whose documents hold it.

A variant of Born's classifier (Guidotti and Ferrara, 2022). An n-gram's weights need only its own
rows and the category totals, so nothing is fitted and leaving a document out is a subtraction.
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
        return list(self.shares())

    def shares(self) -> dict[Scheme, float]:
        """Each scheme's part in the total. The first also sets the categories' scale."""
        shares = {Scheme(self.unit, n): 1.0 for n in range(1, self.words + 1)}
        return shares | ({Scheme(self.char_unit, self.chars): self.char_weight} if self.chars else {})

    def fit(self, training: Training) -> "WeightedScorer":
        return WeightedScorer(self, training)

    def weights(self, rows: Ints, documents: Ints, totals: Floats, categories: int | Ints) -> Floats:
        """w(g, k) for entries that hold d(g, k) and N(k), where `rows` numbers the n-grams."""
        shares, purity = spread(rows, documents, totals, categories)
        return np.asarray(self.trust(purity, sums(rows, documents, len(purity)))[rows] * shares**self.power)

    def trust(self, purity: Floats, support: Floats) -> Floats:
        """From H(g) and D(g)."""
        return np.asarray(purity**self.focus * support / np.maximum(support + self.shrink, 1))

    def scale(self, totals: Floats) -> Floats:
        """Dividing by a small power of a category's size keeps the small ones from starving."""
        return np.asarray(np.maximum(totals, 1) ** -self.balance)


def spread(rows: Ints, documents: Ints, totals: Floats, categories: int | Ints) -> tuple[Floats, Floats]:
    """p(g, k) for each entry, and H(g) for each row: 1 if it points to one category, 0 if to all alike."""
    shares = documents / totals
    size = np.size(categories) if np.ndim(categories) else 0
    shares /= sums(rows, shares, size)[rows]
    entropy = -sums(rows, shares * np.log(shares), size)
    return shares, np.maximum(1 - entropy / np.log(np.maximum(categories, 2)), 0)


class WeightedScorer:
    def __init__(self, options: Weighted, training: Training) -> None:
        self._options = options
        self._training = training
        self._shares = options.shares()
        self._totals = {scheme: training.totals(scheme).documents for scheme in self._shares}
        self._scale = options.scale(next(iter(self._totals.values())))

    def score(self, texts: Texts) -> Floats:
        scores = np.zeros((len(texts), len(self._scale)))
        for scheme, share in self._shares.items():
            seen = texts.count(scheme)
            scores += share * damped(seen).dot(self._weights(scheme, seen))
        return scores * self._scale

    def explain(self, texts: Texts, category: int) -> Reasons:
        parts = {}
        for scheme, share in self._shares.items():
            seen = texts.count(scheme)
            weights = self._weights(scheme, seen).column(category)
            parts[scheme] = share * self._scale[category] * damped(seen).values * weights
        return Reasons(parts)

    def score_left_out(self, texts: Texts, labels: Sequence[tuple[int, ...]]) -> Floats:
        own = left_out.own_documents(labels, len(self._scale))
        remaining = (self._training.sizes > own).sum(axis=1)
        scores = np.zeros(own.shape)
        totals_left = []
        for scheme, share in self._shares.items():
            seen = texts.count(scheme)
            stored = self._training.lookup(scheme, seen.ngrams)
            totals = self._totals[scheme] - own * seen.document_sums[:, None]
            totals_left.append(totals)
            for block in left_out.blocks(seen, stored, own):
                weights = self._options.weights(
                    block.rows, block.documents, totals.ravel()[block.cells], remaining[block.texts]
                )
                weights *= (1 + np.log(block.counts))[block.rows]
                scores += share * sums(block.cells, weights, scores.size).reshape(own.shape)
        return scores * self._options.scale(totals_left[0])

    def _weights(self, scheme: Scheme, seen: Counts) -> Table:
        stored = self._training.lookup(scheme, seen.ngrams)
        totals = self._totals[scheme][stored.columns]
        return stored.with_values(self._options.weights(stored.rows, stored.documents, totals, stored.width))


def damped(seen: Counts) -> Table:
    return seen.with_values(1 + np.log(seen.values))

"""The default classifier: each n-gram votes for the categories whose documents hold it.

A variant of Born's classifier (Guidotti and Ferrara, 2022). An n-gram's weights need only its own
rows and the category totals, so nothing is fitted and leaving a document out is a subtraction.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ngstore.api import Counts, Floats, Ints, Reasons, Scheme, Table, Texts, Training, Unit, plugin, sums

#: How many entries of the n-grams' rows are copied at a time when documents are left out.
LEFT_OUT_BLOCK = 4_000_000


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
        support = sums(rows, documents, len(purity))
        trust = purity**self.focus * support / np.maximum(support + self.shrink, 1)
        return np.asarray(trust[rows] * shares**self.power)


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
        self._scale = self._scale_for(next(iter(self._totals.values())))

    def score(self, texts: Texts) -> Floats:
        scores = np.zeros((len(texts), len(self._scale)))
        for scheme, share in self._shares.items():
            seen = texts.count(scheme)
            scores += share * _damped(seen).dot(self._weights(scheme, seen))
        return scores * self._scale

    def explain(self, texts: Texts, category: int) -> Reasons:
        parts = {}
        for scheme, share in self._shares.items():
            seen = texts.count(scheme)
            weights = self._weights(scheme, seen).column(category)
            parts[scheme] = share * self._scale[category] * _damped(seen).values * weights
        return Reasons(parts)

    def score_left_out(self, texts: Texts, labels: Sequence[tuple[int, ...]]) -> Floats:
        own = np.zeros((len(texts), len(self._scale)), np.int32)
        for text, categories in enumerate(labels):
            own[text] = np.bincount(categories, minlength=len(self._scale))
        remaining = (self._training.sizes > own).sum(axis=1)
        scores = np.zeros(own.shape)
        totals_left = []
        for scheme, share in self._shares.items():
            seen = texts.count(scheme)
            stored = self._training.lookup(scheme, seen.ngrams)
            totals = self._totals[scheme] - own * seen.document_sums[:, None]
            totals_left.append(totals)
            blocks = stored.row_lengths[seen.rows].cumsum() // LEFT_OUT_BLOCK
            for block in range(int(blocks.max(initial=0)) + 1):
                # Each text sees its own copy of each of its n-grams' rows, less itself.
                part = _damped(seen.keep(blocks == block))
                mine, theirs = part.pairs(stored)
                cells = part.columns[mine].astype(np.int64) * stored.width + stored.columns[theirs]
                documents = stored.documents[theirs] - own.ravel()[cells]
                left = documents > 0
                mine, cells = mine[left], cells[left]
                weights = self._options.weights(
                    mine, documents[left], totals.ravel()[cells], remaining[part.columns]
                )
                scores += share * sums(cells, part.values[mine] * weights, scores.size).reshape(own.shape)
        return scores * self._scale_for(totals_left[0])

    def _weights(self, scheme: Scheme, seen: Counts) -> Table:
        stored = self._training.lookup(scheme, seen.ngrams)
        totals = self._totals[scheme][stored.columns]
        return stored.with_values(self._options.weights(stored.rows, stored.documents, totals, stored.width))

    def _scale_for(self, totals: Floats) -> Floats:
        """Dividing by a small power of a category's size keeps the small ones from starving."""
        return np.asarray(np.maximum(totals, 1) ** -self._options.balance)


def _damped(seen: Counts) -> Table:
    return seen.with_values(1 + np.log(seen.values))

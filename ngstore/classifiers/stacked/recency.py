"""Counts as they were at a point in time, and counts in which the latest documents weigh the most.

Both come from `Training.recent`, so they need no table of their own.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ngstore.api import Example, Floats, Ints, Ngrams, Scheme, Table, Texts
from ngstore.classifiers.votes import Margins, own_documents

#: A document is dropped from the recent counts after this many half-lives.
_HALF_LIVES_KEPT = 8


class Source(NamedTuple):
    """The number of documents that hold some n-grams, by category, with the margins of all the n-grams."""

    documents: Table
    margins: Margins


class Timeline:
    """The latest documents, the oldest first. A point in time is the number of them that precede it."""

    def __init__(self, examples: Sequence[Example], width: int) -> None:
        self._texts = Texts.of(examples)
        self._labels = own_documents([example.labels for example in examples], width)

    def __len__(self) -> int:
        return len(self._texts)

    def before(self, point: int, scheme: Scheme, stored: Source) -> Source:
        """Subtract from the stored counts the documents from a point on."""
        later = self._counts(
            scheme, stored.documents.ngrams, np.where(np.arange(len(self)) >= point, 1.0, 0.0)
        )
        documents = stored.documents.values.astype(np.float64)
        documents[stored.documents.entries_of(later.documents)] -= later.documents.values
        remaining = stored.documents.with_values(documents).keep(documents > 0)
        return Source(remaining, Margins(*np.subtract(stored.margins, later.margins)))

    def decayed(self, point: int, half_life: int, scheme: Scheme, ngrams: Ngrams | None = None) -> Source:
        """Count the documents before a point with weights that halve with age, for these n-grams or all."""
        if ngrams is None:
            ngrams = self._texts.count(scheme).ngrams
        return self._counts(scheme, ngrams, self._decay(point, half_life))

    def sizes_from(self, point: int) -> Ints:
        """Return each category's number of documents from a point on."""
        return np.asarray(self._labels[point:].sum(axis=0))

    def decayed_sizes(self, point: int, half_lives: Sequence[int]) -> Floats:
        """Return the categories' decayed numbers of documents, with a row for each half-life."""
        return np.array([self._decay(point, half_life) @ self._labels for half_life in half_lives])

    def _decay(self, point: int, half_life: int) -> Floats:
        """Return each document's weight as of a point."""
        ages = (point - 1 - np.arange(len(self))) / half_life
        # Multiples of a power of two add up exactly, so the sums are the same in any order.
        weights = np.round(0.5 ** np.maximum(ages, 0) * 2**16) / 2**16
        return np.where((ages >= 0) & (ages < _HALF_LIVES_KEPT), weights, 0)

    def _counts(self, scheme: Scheme, ngrams: Ngrams, weights: Floats) -> Source:
        """Count by category the documents that hold each n-gram, each document with its weight."""
        from scipy.sparse import csr_array

        counts = self._texts.count(scheme)
        labels = self._labels * weights[:, None]
        holders = counts.select(ngrams)
        product: Any = holders.with_values(holders.documents).matrix() @ csr_array(labels)
        product.sort_indices()
        table = Table(ngrams, labels.shape[1], product.indptr, product.indices, product.data)
        return Source(table, Margins(counts.document_sums @ labels, labels.sum(axis=0)))

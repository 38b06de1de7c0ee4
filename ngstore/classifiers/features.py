"""Feature vectors for `linear`: sublinear counts, weighted by how well each n-gram predicts the category."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ngstore.api import Counts, Floats, Ints, Matches, Ngrams, Table, sums

#: An n-gram's distribution over the categories is smoothed with this many evenly spread documents.
_PRIOR_DOCUMENTS = 2
#: A category of up to this many documents keeps even the n-grams that occur in only one of them.
_SMALL_CATEGORY = 20


def importance(parts: Sequence[Counts], labels: Sequence[Sequence[tuple[int, ...]]], width: int) -> Table:
    """Compute the supervised weight of each n-gram, as a table with one column.

    An n-gram is kept if at least two documents contain it, or if a small category does. `parts` holds the
    training texts' counts in chunks, and `labels` holds the categories of each chunk's texts.
    """
    ngrams, places = Ngrams.union([part.ngrams for part in parts])
    support = sums(np.concatenate(places), np.concatenate([p.row_lengths for p in parts]), len(ngrams))
    by_category: Any = sum(
        _documents_by_category(part, own_labels, width, place, len(ngrams))
        for part, own_labels, place in zip(parts, labels, places, strict=True)
    )
    sizes = np.bincount(
        [label for chunk in labels for own_labels in chunk for label in own_labels], minlength=width
    )
    kept = (support > 1) | (by_category @ (sizes <= _SMALL_CATEGORY) > 0)
    totals, documents = by_category.sum(axis=0), by_category[kept]
    rows = np.arange(documents.shape[0]).repeat(np.diff(documents.indptr))
    values = _purity(rows, documents.data / totals[documents.indices], support[kept], width) ** 0.5
    starts, columns = np.arange(len(values) + 1), np.zeros(len(values), np.int8)
    return Table(ngrams.take(kept), 1, starts, columns, values.astype(np.float32))


class Terms(NamedTuple):
    """The n-grams of a batch under one scheme. Each array has an element for each n-gram of each text."""

    texts: Ints
    counts: Ints
    importances: NDArray[Any]

    @staticmethod
    def of(counts: Counts, importance: Table, unknown: float) -> "Terms":
        """Return the terms in the order of the entries of `counts`."""
        known = importance.select(counts.ngrams)
        importances = np.where(known.row_lengths > 0, known.column(0), unknown).astype(np.float32)
        return Terms(counts.columns, counts.values, importances.repeat(counts.row_lengths))

    @staticmethod
    def matched(importance: Matches, unknown: float) -> "Terms":
        """Return the terms in the order of the pairs of `Texts.distinct`."""
        return Terms(importance.distinct.texts, importance.distinct.counts, importance.column(0, unknown))


@cache
def unknown_importance(width: int) -> float:
    """Return the importance of an n-gram that one document holds.

    Unknown n-grams have no weight in the SVM, but they add this much to a vector's length. That keeps a text
    of unfamiliar words near the origin.
    """
    return float(_purity(np.zeros(1, int), np.ones(1), np.ones(1), width)[0] ** 0.5)


def vectors(block: Sequence[Terms], size: int) -> list[NDArray[np.float32]]:
    """Weight sublinear counts by importance, and give each of `size` texts unit length over all the terms."""
    weighted = [
        (
            terms.texts,
            (1 + np.log(terms.counts, dtype=np.float32)) * np.asarray(terms.importances, np.float32),
        )
        for terms in block
    ]
    lengths = np.sqrt(sum(sums(texts, values**2, size) for texts, values in weighted))
    scales = (1 / np.where(lengths > 0, lengths, 1)).astype(np.float32)
    return [values * scales.take(texts) for texts, values in weighted]


def _documents_by_category(
    part: Counts, labels: Sequence[tuple[int, ...]], width: int, places: Ints, height: int
) -> Any:
    """Count the texts of each category that contain each n-gram.

    The result is a sparse matrix of `height` rows, in which row i of `part` is at `places[i]`.
    """
    from scipy.sparse import csr_array

    cells = np.array(
        [(text, label) for text, own_labels in enumerate(labels) for label in own_labels], np.int32
    ).T
    membership = csr_array((np.ones(cells.shape[1]), tuple(cells)), shape=(part.width, width))
    documents = (part.with_values(part.documents).matrix() @ membership).tocoo()
    return csr_array((documents.data, (places[documents.row], documents.col)), shape=(height, width))


def _purity(rows: Ints, rates: Floats, support: Floats, width: int) -> Floats:
    """Return 1 minus the normalised entropy of each n-gram's smoothed distribution over the categories.

    It is near 1 if many documents of a single category contain the n-gram, and 0 if all categories use it
    equally. `support` is the number of documents that contain each n-gram.
    """
    prior_share = _PRIOR_DOCUMENTS / (support + _PRIOR_DOCUMENTS)
    floor = prior_share / width
    shares = rates * ((1 - prior_share) / sums(rows, rates, len(support)))[rows] + floor[rows]
    absent = width - np.bincount(rows, minlength=len(support))
    entropy = -sums(rows, shares * np.log(shares), len(support)) - absent * floor * np.log(floor)
    return np.asarray(np.maximum(1 - entropy / np.log(max(width, 2)), 0))

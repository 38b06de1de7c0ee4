"""Feature vectors for `linear`: sublinear counts, weighted by how well each n-gram predicts the category."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ngstore.api import Counts, Floats, Ints, Ngrams, Scheme, Table, sums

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


def vectors(counts: Mapping[Scheme, Counts], factors: Mapping[Scheme, Table], width: int) -> list[Table]:
    """Weight sublinear counts by `importance`, and give each text unit length over all the schemes."""
    # Unknown n-grams have no weight in the SVM, but they add to the length as if one document had them.
    # That keeps a text of unfamiliar words near the origin.
    unknown_weight = _purity(np.zeros(1, int), np.ones(1), np.ones(1), width)[0] ** 0.5
    tables = []
    for scheme, text_counts in counts.items():
        known = factors[scheme].select(text_counts.ngrams)
        weights = np.where(known.row_lengths > 0, known.column(0), unknown_weight).astype(np.float32)
        damped = 1 + np.log(text_counts.values, dtype=np.float32)
        tables.append(text_counts.with_values(damped * weights.repeat(text_counts.row_lengths)))
    lengths = np.sqrt(sum(sums(table.columns, table.values**2, table.width) for table in tables))
    scales = (1 / np.where(lengths > 0, lengths, 1)).astype(np.float32)
    return [table.with_values(table.values * scales[table.columns]) for table in tables]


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

"""The vectors that `linear` works on: damped counts, weighted by what each n-gram says about the category."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ngstore.api import Counts, Floats, Ints, Ngrams, Scheme, Table, sums

#: An n-gram's spread over the categories is judged as if this many more documents held it, evenly spread.
_IMAGINED_DOCUMENTS = 2
#: A category of up to this many documents cannot spare the n-grams that only one of them holds.
_SMALL_CATEGORY = 20


def importance(parts: Sequence[Counts], labels: Sequence[Sequence[tuple[int, ...]]], width: int) -> Table:
    """One column, with a value for each n-gram that two documents or a small category hold.

    `parts` are the training texts' counts in chunks, and `labels` the categories of each chunk's texts.
    """
    ngrams, places = Ngrams.union([part.ngrams for part in parts])
    support = sums(np.concatenate(places), np.concatenate([p.row_lengths for p in parts]), len(ngrams))
    held: Any = sum(
        _documents_by_category(part, own, width, place, len(ngrams))
        for part, own, place in zip(parts, labels, places, strict=True)
    )
    sizes = np.bincount([label for chunk in labels for own in chunk for label in own], minlength=width)
    kept = (support > 1) | (held @ (sizes <= _SMALL_CATEGORY) > 0)
    totals, held = held.sum(axis=0), held[kept]
    rows = np.arange(held.shape[0]).repeat(np.diff(held.indptr))
    values = _purity(rows, held.data / totals[held.indices], support[kept], width) ** 0.5
    size = len(values)
    return Table(
        ngrams.take(kept), 1, np.arange(size + 1), np.zeros(size, np.int8), values.astype(np.float32)
    )


def vectors(counts: Mapping[Scheme, Counts], factors: Mapping[Scheme, Table], width: int) -> list[Table]:
    """Counts weighted by `importance`, and scaled so that each text has length 1 over all the schemes."""
    # Other n-grams have no weight in the SVM, but they count in the length as if one document held them.
    # That keeps a text of unfamiliar words near the origin.
    rare = _purity(np.zeros(1, int), np.ones(1), np.ones(1), width)[0] ** 0.5
    tables = []
    for scheme, seen in counts.items():
        known = factors[scheme].select(seen.ngrams)
        weights = np.where(known.row_lengths > 0, known.column(0), rare).astype(np.float32)
        damped = 1 + np.log(seen.values, dtype=np.float32)
        tables.append(seen.with_values(damped * weights.repeat(seen.row_lengths)))
    lengths = np.sqrt(sum(sums(table.columns, table.values**2, table.width) for table in tables))
    scales = (1 / np.where(lengths > 0, lengths, 1)).astype(np.float32)
    return [table.with_values(table.values * scales[table.columns]) for table in tables]


def _documents_by_category(
    part: Counts, labels: Sequence[tuple[int, ...]], width: int, places: Ints, height: int
) -> Any:
    """A sparse matrix of how many of each category's texts hold each n-gram, with the rows at `places`."""
    from scipy.sparse import csr_array

    cells = np.array([(text, label) for text, own in enumerate(labels) for label in own], np.int32).T
    membership = csr_array((np.ones(cells.shape[1]), tuple(cells)), shape=(part.width, width))
    held = (part.with_values(part.documents).matrix() @ membership).tocoo()
    return csr_array((held.data, (places[held.row], held.col)), shape=(height, width))


def _purity(rows: Ints, rates: Floats, support: Floats, width: int) -> Floats:
    """For each row: near 1 if many documents of one category hold the n-gram, 0 if all hold it alike."""
    doubt = _IMAGINED_DOCUMENTS / (support + _IMAGINED_DOCUMENTS)
    floor = doubt / width
    shares = rates * ((1 - doubt) / sums(rows, rates, len(support)))[rows] + floor[rows]
    absent = width - np.bincount(rows, minlength=len(support))
    entropy = -sums(rows, shares * np.log(shares), len(support)) - absent * floor * np.log(floor)
    return np.asarray(np.maximum(1 - entropy / np.log(max(width, 2)), 0))

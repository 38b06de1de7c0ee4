"""Stored counts as each of some training texts would find them, had it never been added."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ngstore.api import Counts, Ints

#: About how many entries are worked on at a time. Small blocks stay in the processor's cache.
BLOCK = 100_000


class Block(NamedTuple):
    """Each text has its own copy of the stored row of each of its n-grams, less itself."""

    #: For each copy: its text, and how often that holds the n-gram.
    texts: Ints
    counts: Ints
    #: For each entry: its copy, its place in a table of texts by categories, and how many documents are left.
    rows: Ints
    cells: Ints
    documents: Ints


def own_documents(labels: Sequence[tuple[int, ...]], width: int) -> Ints:
    """How many documents of each category each text stands for."""
    own = np.zeros((len(labels), width), np.int32)
    for text, categories in enumerate(labels):
        own[text] = np.bincount(categories, minlength=width)
    return own


def blocks(seen: Counts, stored: Counts, own: Ints) -> Iterator[Block]:
    lengths = stored.row_lengths[seen.rows]
    # Each block is added into a table of the size of `own`.
    for here in runs(lengths, max(BLOCK, own.size)):
        texts, widths = seen.columns[here], lengths[here]
        rows = np.arange(len(widths)).repeat(widths)
        entries = np.arange(len(rows)) + (stored.starts[seen.rows[here]] - widths.cumsum() + widths)[rows]
        cells = texts[rows].astype(np.int64) * stored.width + stored.columns[entries]
        documents = stored.documents[entries] - own.ravel()[cells]
        left = documents > 0
        yield Block(texts, seen.values[here], rows[left], cells[left], documents[left])


def runs(lengths: Ints, size: int) -> Iterator[slice]:
    """Consecutive rows whose lengths add up to about `size`."""
    ends = lengths.cumsum()
    if not len(ends) or ends[-1] <= size:
        return iter([slice(0, len(ends))] if len(ends) else [])
    edges = np.unique([0, *ends.searchsorted(np.arange(size, ends[-1], size)), len(ends)]).tolist()
    return map(slice, edges[:-1], edges[1:])

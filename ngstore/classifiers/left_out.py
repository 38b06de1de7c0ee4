"""Leave-one-out counts: the stored counts as each training text would see them if it were not stored."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ngstore.api import Counts, Ints, Table

#: A block has about this many entries. Small blocks stay in the processor's cache.
BLOCK = 100_000


class Block(NamedTuple):
    """The stored rows for some (text, n-gram) pairs, each with that text's own documents subtracted."""

    #: The pairs, as entries of the texts' counts.
    pairs: slice
    #: The pair that each entry belongs to.
    rows: Ints
    #: Each entry's position in a flattened table of texts by categories.
    cells: Ints
    #: The number of other documents in the entry's category that contain the n-gram.
    documents: Ints


def own_documents(labels: Sequence[tuple[int, ...]], width: int) -> Ints:
    """Count the stored documents that each text accounts for, with a column per category."""
    own = np.zeros((len(labels), width), np.int32)
    for text, categories in enumerate(labels):
        own[text] = np.bincount(categories, minlength=width)
    return own


def blocks(text_counts: Counts, stored: Table, own: Ints) -> Iterator[Block]:
    """Yield the leave-one-out counts for every n-gram of every text, in blocks of bounded size.

    `stored` has the number of documents by category for the rows of `text_counts`, and `own` comes from
    `own_documents`.
    """
    lengths = stored.row_lengths[text_counts.rows]
    # Adding up a block costs `own.size` however small it is, so a block is at least that large.
    for pairs in row_slices(lengths, max(BLOCK, own.size)):
        texts, widths = text_counts.columns[pairs], lengths[pairs]
        rows = np.arange(len(widths)).repeat(widths)
        entries = (
            np.arange(len(rows)) + (stored.starts[text_counts.rows[pairs]] - widths.cumsum() + widths)[rows]
        )
        cells = texts[rows].astype(np.int64) * stored.width + stored.columns[entries]
        documents = stored.values[entries] - own.ravel()[cells]
        remaining = documents > 0
        yield Block(pairs, rows[remaining], cells[remaining], documents[remaining])


def row_slices(lengths: Ints, size: int) -> list[slice]:
    """Split rows into consecutive slices whose lengths add up to about `size`."""
    ends = lengths.cumsum()
    if not len(ends):
        return []
    if ends[-1] <= size:
        return [slice(0, len(ends))]
    edges = np.unique([0, *ends.searchsorted(np.arange(size, ends[-1], size)), len(ends)]).tolist()
    return list(map(slice, edges[:-1], edges[1:]))

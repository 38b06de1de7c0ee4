"""The search index: each document's complete n-gram counts under one scheme, kept in the cache.

The index is a series of segments. Each segment holds documents that no earlier segment has. Segments stay
valid when documents are added or relabelled, so only the newest documents need counting. They are deleted
when a document leaves the profiles.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from ngstore.api import Floats, Ints, Scheme, Table, Texts, chunks
from ngstore.errors import PluginError, SpecError
from ngstore.models.function_plugins import unit_named
from ngstore.ngrams.packed import PackedTable
from ngstore.runtime.progress import task
from ngstore.storage.tables import cache, documents
from ngstore.storage.tables.cache import FitCache

#: A batch with fewer characters than this is not cached, and is counted again for each search.
FEWEST_CHARACTERS = 200_000
_KEY_MARKER = "by document"


class Segment(NamedTuple):
    """The n-gram counts of a batch of documents."""

    #: The table has one column for each document. `numbers` are their keys, and `totals` the column sums.
    counts: Table | PackedTable
    numbers: Ints
    totals: Floats


def segments(fits: FitCache, scheme: Scheme) -> Iterator[Segment]:
    """Yield the cached segments, and then new ones for the documents that those lack."""
    keys = (f"{cache.counts_key(scheme)} {_KEY_MARKER} {place}" for place in count())
    indexed: set[int] = set()
    for key in keys:
        found: Any = fits.get_packed(key)
        if not found or found["after"] != len(indexed):
            break
        yield Segment(found["counts"], found["numbers"], found["totals"])
        indexed.update(found["numbers"].tolist())
    missing = sorted(documents.ids_by_number(fits.transaction).keys() - indexed)
    with task("Indexing") as advance:
        for chunk in chunks(documents.by_number(fits.transaction, missing), lambda document: document.text):
            counts = Texts(document.text for document in chunk).count(scheme)
            numbers = np.array([document.number for document in chunk])
            segment = Segment(counts.with_values(counts.values), numbers, counts.column_sums)
            if sum(len(document.text) for document in chunk) >= FEWEST_CHARACTERS:
                description = np.array([scheme.unit.name, scheme.unit.variant, str(scheme.n)])
                fits.added[key] = segment._asdict() | {"after": np.array(len(indexed)), "scheme": description}
                indexed.update(segment.numbers.tolist())
                key = next(keys)
            yield segment
            advance(len(chunk))


def wrong_segments(fits: FitCache) -> int:
    """Count the cached segments that differ from a recount of their documents.

    Segments whose unit is missing or has changed are skipped, because no search reads them.
    """
    wrong = 0
    for key in cache.keys_with(fits.transaction, _KEY_MARKER):
        found: Any = fits.get(key)
        with suppress(SpecError, PluginError):
            name, variant, n = found["scheme"].tolist() if found else ("", "", "")
            scheme = Scheme(unit_named(name, variant), int(n))
            if key.startswith(cache.counts_key(scheme)):
                stored = documents.by_number(fits.transaction, found["numbers"].tolist())
                if not _are_equal(found["counts"], Texts(x.text for x in stored).count(scheme)):
                    wrong += 1
    return wrong


def _are_equal(first: Table, second: Table) -> bool:
    arrays = ((x.ngrams.tidied().tokens, x.starts, x.columns, x.values) for x in (first, second))
    return first.width == second.width and all(map(np.array_equal, *arrays))

"""Each document's uncut counts under one scheme, kept in the cache for searching.

The index is a series of segments, each for documents that no earlier segment has. Segments outlast additions
and relabels, so only the newest documents are ever counted. They are deleted when a document leaves the
profiles.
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

#: Fewer characters than this are counted again at each use, rather than made a segment.
FEWEST_CHARACTERS = 200_000
_MARK = "by document"


class Segment(NamedTuple):
    #: A column for each of `numbers`.
    counts: Table | PackedTable
    numbers: Ints
    totals: Floats


def segments(fits: FitCache, scheme: Scheme) -> Iterator[Segment]:
    """Yield the cached segments, and then new ones for the documents that those lack."""
    keys = (f"{cache.counts_key(scheme)} {_MARK} {place}" for place in count())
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
            seen = Texts(document.text for document in chunk).count(scheme)
            segment = Segment(
                seen.with_values(seen.values), np.array([x.number for x in chunk]), seen.column_sums
            )
            if sum(len(document.text) for document in chunk) >= FEWEST_CHARACTERS:
                place = {"after": np.array(len(indexed)), "scheme": _described(scheme)}
                fits.added[key] = segment._asdict() | place
                indexed.update(segment.numbers.tolist())
                key = next(keys)
            yield segment
            advance(len(chunk))


def wrong_segments(fits: FitCache) -> int:
    """How many differ from a recount. Those of a unit that is missing or has changed are never read."""
    wrong = 0
    for key in cache.keys_with(fits.transaction, _MARK):
        found: Any = fits.get(key)
        with suppress(SpecError, PluginError):
            name, variant, n = found["scheme"].tolist() if found else ("", "", "")
            scheme = Scheme(unit_named(name, variant), int(n))
            if key.startswith(cache.counts_key(scheme)):
                texts = Texts(
                    x.text for x in documents.by_number(fits.transaction, found["numbers"].tolist())
                )
                wrong += not _are_equal(found["counts"], texts.count(scheme))
    return wrong


def _are_equal(first: Table, second: Table) -> bool:
    arrays = ((x.ngrams.tidied().tokens, x.starts, x.columns, x.values) for x in (first, second))
    return first.width == second.width and all(map(np.array_equal, *arrays))


def _described(scheme: Scheme) -> Any:
    return np.array([scheme.unit.name, scheme.unit.variant, str(scheme.n)])

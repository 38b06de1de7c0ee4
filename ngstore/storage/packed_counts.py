"""A scheme's counts as one entry of the cache, which is read many times faster than its rows are.

The entry outlasts additions and relabels, which `patching` applies to it. Erasing a document deletes it.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ngstore.api import Counts, Floats, Ints, Scheme, State, sums
from ngstore.ngrams.packed import PackedTable
from ngstore.storage import costs, patching
from ngstore.storage.backends.base import Transaction
from ngstore.storage.patching import Earlier, Patched
from ngstore.storage.tables import cache
from ngstore.storage.tables.cache import FitCache
from ngstore.storage.tables.counts import StoredCounts

#: A scheme with fewer rows is read quickly enough as it is.
FEWEST_ROWS = 200_000
_ENTRIES_AT_A_TIME = 50_000


def add(fits: FitCache, stored: StoredCounts, scheme: Scheme, counts: Counts) -> None:
    """Queue freshly read counts for the cache, if they are large enough to be worth it."""
    if _is_worth_packing(scheme, counts):
        fits.added[cache.counts_key(scheme)] = _entry(
            counts, stored.category_ids, fits.transaction.state.revision
        )


def write(transaction: Transaction, scheme: Scheme, counts: Counts) -> None:
    """Cache all the counts of the revision that is being made. Their columns are category ids."""
    if _is_worth_packing(scheme, counts):
        entry = _entry(counts, np.arange(counts.width), transaction.state.revision + 1)
        cache.put(transaction, cache.counts_key(scheme), entry)


def _is_worth_packing(scheme: Scheme, counts: Counts) -> bool:
    # A feature column's entry could not be patched, since a changed document no longer shows its old value.
    return not scheme.column and FEWEST_ROWS <= len(counts.values) <= costs.MAX_LOADED_ROWS


def _entry(counts: Counts, category_ids: Ints, revision: int) -> State:
    return {"counts": counts, "ids": category_ids, "revision": np.array(revision)}


def read(fits: FitCache, stored: StoredCounts, scheme: Scheme) -> Counts | None:
    """Return the cached counts as of the reader's revision, or None if they are missing or too old."""
    table = read_for_lookup(fits, stored, scheme)
    return table.unpacked() if isinstance(table, PackedTable) else table


def read_for_lookup(
    fits: FitCache, stored: StoredCounts, scheme: Scheme, *, renew: bool = False
) -> Counts | PackedTable | None:
    """Return what `read` does, but leave the counts packed unless they must be patched or put in order.

    With `renew`, patched counts are queued for the cache, so that later readers need not patch them again.
    """
    table = read_lazily(fits, stored, scheme)
    if not isinstance(table, Patched):
        return table
    counts = table.unpacked()
    if renew or not len(table.correction.ngrams):
        add(fits, stored, scheme, counts)  # The next reader will find them ready for use.
    return counts


def read_lazily(
    fits: FitCache, stored: StoredCounts, scheme: Scheme, most_changed: float = np.inf
) -> PackedTable | Patched | None:
    """Return the cached counts in a form from which rows can be selected without unpacking the others.

    Return None where `read` does, and also if more than `most_changed` documents have changed.
    """
    found: Any = fits.get_packed(cache.counts_key(scheme))
    if not found or not _is_entry(found, scheme):
        return None
    table = found["counts"]
    earlier = Earlier(table, found["ids"], _column_sums(table), int(found["revision"]))
    patched = patching.patch(fits.transaction, stored, scheme, earlier, most_changed)
    if not patched or len(patched.correction.ngrams):
        return patched
    present = patched.columns[patched.columns >= 0]
    if (np.diff(present) > 0).all():
        return _with_columns(table, patched.columns, patched.correction.width)
    return patched


def _is_entry(found: Any, scheme: Scheme) -> bool:
    """Tell whether what the cache holds has the form that `_entry` gives to a scheme's counts."""
    table, ids, revision = found.get("counts"), found.get("ids"), found.get("revision")
    return (
        isinstance(table, PackedTable)
        and (table.kind, table.index.n, len(table.types)) == (scheme.unit.kind, scheme.n, 3)
        and all(name in ("int32", "int64") for name in table.types)
        and all(isinstance(array, np.ndarray) and array.dtype.kind == "i" for array in (ids, revision))
        and (ids.shape, revision.shape) == ((table.width,), ())
    )


def _column_sums(table: PackedTable) -> Floats:
    columns, values, _ = table.entries
    return sum(
        (sums(columns[part], values[part], table.width) for part in _parts(table)), np.zeros(table.width)
    )


def _with_columns(table: PackedTable, columns: Ints, width: int) -> PackedTable | None:
    """Move each column k of a table to `columns[k]`. Return None if that is -1 for some entry."""
    old, *rest = table.entries
    new = np.empty(len(old), np.min_scalar_type(width))
    for part in _parts(table):
        moved = columns.take(old[part])
        if moved.min() < 0:
            return None
        new[part] = moved
    return replace(table, width=width, entries=[new, *rest])


def _parts(table: PackedTable) -> list[slice]:
    """Divide up the entries. numpy widens them to 64 bits, which takes too much memory for all at once."""
    return [slice(at, at + _ENTRIES_AT_A_TIME) for at in range(0, len(table.entries[0]), _ENTRIES_AT_A_TIME)]

"""A scheme's counts as one entry of the cache, which is read many times faster than its rows are.

The entry outlasts additions and relabels: the rows of the documents that have changed since are looked up
again. Erasing a document deletes it.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ngstore.api import Counts, Floats, Ints, Scheme, State, Texts, sums
from ngstore.ngrams.packed import PackedTable
from ngstore.storage import costs
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import cache, documents, journal
from ngstore.storage.tables.cache import FitCache
from ngstore.storage.tables.counts import StoredCounts

#: A scheme with fewer rows is read quickly enough as it is.
FEWEST_ROWS = 200_000
#: Once more than this share of the documents have changed, it is as quick to read every row.
MOST_CHANGED = 0.01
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


def read_for_lookup(fits: FitCache, stored: StoredCounts, scheme: Scheme) -> Counts | PackedTable | None:
    """Return what `read` does, but leave the counts packed unless they must be patched or put in order."""
    found: Any = fits.get_packed(cache.counts_key(scheme))
    if not found or not _is_entry(found, scheme):
        return None
    transaction, table = fits.transaction, found["counts"]
    most = int(MOST_CHANGED * transaction.state.documents)
    changed = journal.documents_since(transaction, int(found["revision"]), most + 1)
    if len(changed) > most:
        return None
    columns, width = stored.column_of_id.take(found["ids"], mode="clip"), len(stored.category_ids)
    totals = stored.totals(scheme).counts
    present = columns[columns >= 0]
    if len(set(present.tolist())) < len(present):
        return None
    is_in_order = (np.diff(present) > 0).all()
    if is_in_order and not changed:
        return _with_columns(table, columns, totals)

    counts: Counts = table.unpacked()
    counts = replace(counts, width=width, columns=columns[counts.columns])
    if changed:
        texts = Texts(document.text for document in documents.by_number(transaction, changed))
        counts = _patched(counts, stored.lookup(scheme, texts.count(scheme).ngrams))
    else:
        counts = counts.reordered(np.arange(counts.width))
        add(fits, stored, scheme, counts)
    is_consistent = counts.columns.min(initial=0) >= 0 and (counts.column_sums == totals).all()
    return counts if is_consistent else None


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


def _with_columns(table: PackedTable, columns: Ints, totals: Floats) -> PackedTable | None:
    """Move each column k of a table to `columns[k]`. Return None unless its sums are then `totals`."""
    old, values, *rest = table.entries
    new, found = np.empty(len(old), np.min_scalar_type(len(totals))), np.zeros(len(totals))
    # numpy widens both arrays to 64 bits, which for the whole table would take several times its memory.
    for first in range(0, len(old), _ENTRIES_AT_A_TIME):
        part = slice(first, first + _ENTRIES_AT_A_TIME)
        moved = columns.take(old[part])
        if moved.min() < 0:
            return None
        new[part] = moved
        found += sums(moved, values[part], len(totals))
    return (
        replace(table, width=len(totals), entries=[new, values, *rest]) if (found == totals).all() else None
    )


def _patched(old: Counts, fresh: Counts) -> Counts:
    """Replace the rows of some n-grams by fresh ones. A category that has gone occurred only in those."""
    stale, rows = np.zeros(len(old.ngrams), bool), old.ngrams.find(fresh.ngrams)
    stale[rows[rows >= 0]] = True
    kept = old.keep(~stale[old.rows])
    if kept.columns.min(initial=0) < 0:
        return kept  # The caller finds it inconsistent.
    return kept.regroup([[(column, 1)] for column in range(kept.width)], kept.width).plus(fresh)

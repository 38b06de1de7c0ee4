"""A scheme's counts as one entry of the cache, which is read many times faster than its rows are.

The entry outlasts additions and relabels: the rows of the documents that have changed since are looked up
again. Erasing a document deletes it.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ngstore.api import Counts, Ints, Scheme, State, Texts
from ngstore.storage.tables import cache, documents, journal
from ngstore.storage.tables.cache import FitCache
from ngstore.storage.tables.counts import StoredCounts

#: A scheme with fewer rows is read quickly enough as it is.
FEWEST_ROWS = 200_000
#: Once more than this share of the documents have changed, it is as quick to read every row.
MOST_CHANGED = 0.01


def entry(counts: Counts, stored: StoredCounts, revision: int) -> State:
    return {"counts": counts, "ids": stored.category_ids, "revision": np.array(revision)}


def read(fits: FitCache, stored: StoredCounts, scheme: Scheme) -> Counts | None:
    """As of the reader's revision. None if they are not there, or too old."""
    found: Any = fits.get(cache.counts_key(scheme))
    if not found:
        return None
    transaction, counts = fits.transaction, found["counts"]
    most = int(MOST_CHANGED * transaction.state.documents)
    changed = journal.documents_since(transaction, int(found["revision"]), most + 1)
    if len(changed) > most:
        return None
    if changed:
        texts = Texts(document.text for document in documents.by_number(transaction, changed))
        columns = stored.column_of_id.take(found["ids"], mode="clip")
        counts = _patched(counts, columns, stored.lookup(scheme, texts.count(scheme).ngrams))
    return counts if np.array_equal(counts.column_sums, stored.totals(scheme).counts) else None


def _patched(old: Counts, columns: Ints, fresh: Counts) -> Counts:
    """`columns` has the present place of each old one. The rows of `fresh` replace those of its n-grams."""
    stale, rows = np.zeros(len(old.ngrams), bool), old.ngrams.find(fresh.ngrams)
    stale[rows[rows >= 0]] = True
    kept = old.keep(~stale[old.rows] & (columns >= 0)[old.columns])
    return Counts.total([replace(kept, width=fresh.width, columns=columns[kept.columns]), fresh])

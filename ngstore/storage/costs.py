"""When to read a scheme into memory whole, rather than look its n-grams up in the index."""

from ngstore.api import Scheme
from ngstore.storage.tables.counts import StoredCounts

#: A scheme with more rows than this is never loaded for the sake of speed alone.
MAX_LOADED_ROWS = 8_000_000
#: Looking up one n-gram costs about as much as reading this many rows in order.
_ROWS_PER_LOOKUP = 12
#: The same, for rows of the packed counts in the cache.
_PACKED_ROWS_PER_LOOKUP = 80
#: Counting a scheme's rows takes time, so their number is first estimated with this many documents a row.
_DOCUMENTS_PER_ROW = 6
_FEW_LOOKUPS = 20_000


def fits_in_memory(stored: StoredCounts, scheme: Scheme) -> bool:
    return stored.has_at_most(scheme, MAX_LOADED_ROWS)


def changes_worth_patching(stored: StoredCounts, scheme: Scheme, lookups: int) -> float:
    """Return after how many changed documents the packed counts still beat this many look-ups in the index.

    Patching looks up the n-grams of those documents. The result is 0 if the look-ups are too few to matter.
    """
    if lookups <= _FEW_LOOKUPS:
        return 0
    most_rows = max(stored.most_rows(scheme), 1)
    if lookups * _PACKED_ROWS_PER_LOOKUP < min(most_rows / _DOCUMENTS_PER_ROW, MAX_LOADED_ROWS):
        return 0
    return lookups * stored.documents / most_rows


def cheaper_to_load(stored: StoredCounts, scheme: Scheme, lookups: int) -> bool:
    """Tell whether this many look-ups cost as much as loading the scheme would."""
    rows = min(lookups * _ROWS_PER_LOOKUP, MAX_LOADED_ROWS)
    may_be_small = lookups > _FEW_LOOKUPS and stored.most_rows(scheme) < rows * _DOCUMENTS_PER_ROW
    return may_be_small and stored.has_at_most(scheme, rows)

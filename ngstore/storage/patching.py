"""Bringing the counts of an earlier revision up to date, at the cost of the documents that have changed.

A document that is new since then is counted. For one that was relabelled, its n-grams are looked up again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ngstore.api import Counts, Floats, Ints, Ngrams, Scheme, Texts, sums
from ngstore.ngrams.packed import PackedTable
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import documents, journal
from ngstore.storage.tables.counts import StoredCounts
from ngstore.storage.tables.documents import StoredDocument

#: Once more than this share of the documents have changed, it is as quick to read every row.
MOST_CHANGED = 0.01


class Earlier(NamedTuple):
    """All the counts of a scheme at some revision, from the cache or from a loaded model."""

    table: Counts | PackedTable
    #: The category id and the total count of each column.
    category_ids: Ints
    totals: Floats
    revision: int


@dataclass(frozen=True)
class Patched:
    """Counts of an earlier revision, with what brings them up to date."""

    table: Counts | PackedTable
    #: The present column of each of the table's, or -1 for a category that has gone.
    columns: Ints
    #: The signed counts to add, for the n-grams of the documents that have changed.
    correction: Counts

    def select(self, ngrams: Ngrams) -> Counts:
        """Return the present counts of these n-grams."""
        return self._moved(self.table.select(ngrams)).plus(self.correction.select(ngrams))

    def unpacked(self) -> Counts:
        """Return all the present counts."""
        whole = self.table.unpacked() if isinstance(self.table, PackedTable) else self.table
        return self._moved(whole).plus(self.correction)

    def _moved(self, old: Counts) -> Counts:
        """Give earlier counts the present columns."""
        width = self.correction.width
        if np.array_equal(self.columns, np.arange(width)):
            return old
        return old.regroup([[(column, 1)] if column >= 0 else [] for column in self.columns.tolist()], width)


def patch(
    transaction: Transaction,
    stored: StoredCounts,
    scheme: Scheme,
    earlier: Earlier,
    most_changed: float = np.inf,
) -> Patched | None:
    """Return the counts as of the transaction's revision, or None if they must be read anew.

    That is so if too many documents have changed, if one has lost its labels, or if the result disagrees with
    the store's totals.
    """
    most = int(min(MOST_CHANGED * transaction.state.documents, most_changed))
    numbers = journal.documents_since(transaction, earlier.revision, most + 1)
    columns = stored.column_of_id.take(earlier.category_ids, mode="clip")
    present = columns[columns >= 0]
    if len(numbers) > most or len(set(present.tolist())) < len(present):
        return None
    changed = list(documents.by_number(transaction, numbers))
    if not all(document.labels for document in changed):
        return None
    new = [x for x in changed if (x.labelled_in or 0) > earlier.revision]
    relabelled = [x for x in changed if (x.labelled_in or 0) <= earlier.revision]

    totals = stored.totals(scheme).counts
    patched = Patched(earlier.table, columns, _counted(new, stored, scheme, len(totals)))
    if relabelled:
        ngrams = Texts(document.text for document in relabelled).ngrams(scheme)[0]
        outdated = patched.select(ngrams).regroup([[(x, -1)] for x in range(len(totals))], len(totals))
        difference = stored.lookup(scheme, ngrams).plus(outdated)
        patched = Patched(earlier.table, columns, patched.correction.plus(difference))
    reached = sums(present, earlier.totals[columns >= 0], len(totals)) + patched.correction.column_sums
    return patched if np.array_equal(reached, totals) else None


def _counted(new: Sequence[StoredDocument], stored: StoredCounts, scheme: Scheme, width: int) -> Counts:
    """Count some documents by category."""
    members = [[(column, 1) for column in stored.columns_of(document.labels)] for document in new]
    return Texts(document.text for document in new).count(scheme).regroup(members, width)

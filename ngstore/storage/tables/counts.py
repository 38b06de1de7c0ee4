"""The n-gram counts of the categories, and their totals."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from sqlalchemy import select

from ngstore.api import Counts, Ints, Ngrams, Scheme, Totals
from ngstore.core.documents import label_key
from ngstore.errors import StoreError
from ngstore.messages import Command, Message
from ngstore.storage import schema
from ngstore.storage.backends.base import CountColumns, Extent, Transaction
from ngstore.storage.schema import CategoryRow, TotalRow
from ngstore.storage.tables import models

#: A scheme is read this many rows at a time.
PAGE_ROWS = 8_000_000
#: A change is large if it exceeds both this share of its scheme's estimated rows and this number of rows.
LARGE_SHARE, FEWEST_LARGE = 0.05, 20_000

_counts, _totals = schema.counts.c, schema.totals.c


def add(transaction: Transaction, scheme_id: int, deltas: Counts) -> bool:
    """Add signed counts, whose columns are category ids, and return whether the scheme had none before."""
    before = {row.category: row for row in totals(transaction, scheme_id)}
    most_rows = sum(row.documents for row in before.values())
    is_large = len(deltas.values) > max(LARGE_SHARE * most_rows, FEWEST_LARGE)
    extent: Extent = "large" if is_large else "small"
    transaction.add_counts(scheme_id, deltas, extent if before else "first")

    changed = np.flatnonzero((deltas.column_sums != 0) | (deltas.document_sums != 0)).tolist()
    rows = [before.get(category) or TotalRow(scheme_id, category, 0, 0) for category in changed]
    for row in rows:
        row.count += int(deltas.column_sums[row.category])
        row.documents += int(deltas.document_sums[row.category])
    transaction.run(schema.totals.delete().where(_totals.scheme == scheme_id, _totals.category.in_(changed)))
    transaction.insert(schema.totals, (row for row in rows if row.count))
    return not before


def totals(transaction: Transaction, scheme_id: int) -> list[TotalRow]:
    """Return each category's total counts under a scheme."""
    return transaction.rows(TotalRow, select(schema.totals).where(_totals.scheme == scheme_id))


def clear(transaction: Transaction, scheme_ids: Iterable[int]) -> None:
    """Delete these schemes' counts, totals and document profiles."""
    for table in (schema.counts, schema.totals, schema.document_profiles):
        transaction.delete(table.c.scheme, scheme_ids)


class StoredCounts:
    """Reads the counts of the kept schemes, with a column for each of `categories`."""

    def __init__(self, transaction: Transaction, categories: Sequence[CategoryRow]) -> None:
        self._transaction = transaction
        self._width = len(categories)
        self.documents = transaction.state.documents
        self._ids = {
            (row.unit, row.variant, row.n, row.version): row.id for row in models.schemes(transaction)
        }
        self._row_bounds: dict[Scheme, int] = {}
        #: The column of each category id, or -1 for an id that no category has.
        self.column_of_id = np.full(max((row.id for row in categories), default=0) + 2, -1, np.int32)
        self.category_ids = np.array([row.id for row in categories], np.int64)
        self.column_of_id[self.category_ids] = np.arange(self._width)
        self._column_of_key = {row.folded: column for column, row in enumerate(categories)}
        self._columns: dict[tuple[str, ...], tuple[int, ...]] = {}

    def columns_of(self, labels: tuple[str, ...]) -> tuple[int, ...]:
        """Return the sorted columns of a document's labels."""
        if labels not in self._columns:
            self._columns[labels] = tuple(sorted(self._column_of_key[label_key(label)] for label in labels))
        return self._columns[labels]

    def keeps(self, scheme: Scheme) -> bool:
        """Return whether the store has this scheme, counted by the current version of its unit."""
        return bool(self._id(scheme))

    def totals(self, scheme: Scheme) -> Totals:
        """Return each category's total counts under a scheme, in column order."""
        found = Totals(np.zeros(self._width), np.zeros(self._width))
        for row in totals(self._transaction, self._id(scheme)):
            column = self.column_of_id[row.category]
            found.counts[column], found.documents[column] = row.count, row.documents
        return found

    def lookup(self, scheme: Scheme, ngrams: Ngrams) -> Counts:
        """Read the counts of these n-grams only."""
        return self._table(scheme, ngrams, *self._transaction.counts_of(self._id(scheme), ngrams.spell()))

    def read_all(self, scheme: Scheme) -> Counts:
        """Read all the counts of a scheme into memory."""
        return Counts.total(list(self._pages(scheme)))

    def most_rows(self, scheme: Scheme) -> int:
        """Return a cheap upper bound on a scheme's rows, since each row counts at least one document."""
        return int(self.totals(scheme).documents.sum())

    def has_at_most(self, scheme: Scheme, rows: int) -> bool:
        """Return whether a scheme has at most this many rows, without counting beyond that number."""
        if self._row_bounds.get(scheme, self.most_rows(scheme)) > rows:
            if self._ngram_after(scheme, "", rows) is not None:
                return False
            self._row_bounds[scheme] = rows
        return True

    def _id(self, scheme: Scheme) -> int:
        """Return the scheme's id in the store, or 0 if the store does not keep it."""
        return self._ids.get((scheme.unit.name, scheme.variant, scheme.n, scheme.unit.version), 0)

    def _ngram_after(self, scheme: Scheme, first: str, rows: int) -> str | None:
        """Return the n-gram that is this many rows after `first`, or None if there are too few rows."""
        ahead = select(_counts.ngram).where(_counts.scheme == self._id(scheme), _counts.ngram >= first)
        return self._transaction.run(ahead.order_by(_counts.ngram).offset(rows).limit(1)).scalar()

    def _pages(self, scheme: Scheme) -> Iterator[Counts]:
        """Yield a scheme's counts in n-gram order, about `PAGE_ROWS` rows at a time."""
        paged = not self.has_at_most(scheme, PAGE_ROWS)
        first: str | None = ""
        while first is not None:
            beyond = self._ngram_after(scheme, first, PAGE_ROWS) if paged else None
            spellings, rows = self._transaction.counts_between(self._id(scheme), first, beyond)
            try:
                ngrams, places = Ngrams.read(scheme.unit.kind, scheme.n, spellings)
            except ValueError:
                raise _damaged(scheme) from None
            yield self._table(scheme, ngrams, places, rows)
            first = beyond

    def _table(self, scheme: Scheme, ngrams: Ngrams, places: Ints, rows: CountColumns) -> Counts:
        """Build `Counts` from database rows. `places` gives each row's position in `ngrams`."""
        columns = self.column_of_id.take(rows.categories, mode="clip")
        if len(places) != len(columns) or (columns < 0).any():
            raise _damaged(scheme)
        return Counts.summed(ngrams, self._width, places, columns, rows.counts, rows.documents)


def _damaged(scheme: Scheme) -> StoreError:
    repair = Command("check", flag="repair")
    message = Message("the counts of {scheme} are damaged: run {repair}", scheme=str(scheme), repair=repair)
    return StoreError(message, code="damaged")

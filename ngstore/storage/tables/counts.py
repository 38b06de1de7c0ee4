"""The n-gram counts of the categories, and their totals."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from sqlalchemy import select

from ngstore.api import Counts, Ints, Ngrams, Scheme, Totals
from ngstore.errors import StoreError
from ngstore.storage import schema
from ngstore.storage.backends.base import CountColumns, Transaction
from ngstore.storage.schema import CategoryRow, TotalRow
from ngstore.storage.tables import models

#: A scheme is read this many rows at a time.
PAGE_ROWS = 8_000_000
#: A change is large from this share of the most rows that its scheme can have, and from this many rows.
LARGE_SHARE, FEWEST_LARGE = 0.05, 20_000

_counts, _totals = schema.counts.c, schema.totals.c


def add(transaction: Transaction, scheme_id: int, deltas: Counts) -> bool:
    """The columns of `deltas` are category ids. Returns whether they are the scheme's first counts."""
    before = {row.category: row for row in totals(transaction, scheme_id)}
    most_rows = sum(row.documents for row in before.values())
    is_large = len(deltas.values) > max(LARGE_SHARE * most_rows, FEWEST_LARGE)
    transaction.add_counts(scheme_id, deltas, "first" if not before else "large" if is_large else "small")

    changed = np.flatnonzero((deltas.column_sums != 0) | (deltas.document_sums != 0)).tolist()
    rows = [before.get(category) or TotalRow(scheme_id, category, 0, 0) for category in changed]
    for row in rows:
        row.count += int(deltas.column_sums[row.category])
        row.documents += int(deltas.document_sums[row.category])
    transaction.run(schema.totals.delete().where(_totals.scheme == scheme_id, _totals.category.in_(changed)))
    transaction.insert(schema.totals, (row for row in rows if row.count))
    return not before


def totals(transaction: Transaction, scheme_id: int) -> list[TotalRow]:
    return transaction.rows(TotalRow, select(schema.totals).where(_totals.scheme == scheme_id))


def clear(transaction: Transaction, scheme_ids: Iterable[int]) -> None:
    for table in (schema.counts, schema.totals, schema.document_profiles):
        transaction.delete(table.c.scheme, scheme_ids)


class StoredCounts:
    """Reads the counts of the kept schemes, with a column for each of `categories`."""

    def __init__(self, transaction: Transaction, categories: Sequence[CategoryRow]) -> None:
        self._transaction = transaction
        self._width = len(categories)
        self._ids = {
            (row.unit, row.variant, row.n, row.version): row.id for row in models.schemes(transaction)
        }
        self._row_bounds: dict[Scheme, int] = {}
        #: By a category's id. It is -1 for an id that no category has.
        self.column_of_id = np.full(max((row.id for row in categories), default=0) + 2, -1, np.int32)
        self.category_ids = np.array([row.id for row in categories], np.int64)
        self.column_of_id[self.category_ids] = np.arange(self._width)

    def keeps(self, scheme: Scheme) -> bool:
        """False too if it was counted by another version of its unit."""
        return bool(self._id(scheme))

    def totals(self, scheme: Scheme) -> Totals:
        found = Totals(np.zeros(self._width), np.zeros(self._width))
        for row in totals(self._transaction, self._id(scheme)):
            column = self.column_of_id[row.category]
            found.counts[column], found.documents[column] = row.count, row.documents
        return found

    def lookup(self, scheme: Scheme, ngrams: Ngrams) -> Counts:
        return self._table(scheme, ngrams, *self._transaction.counts_of(self._id(scheme), ngrams.spell()))

    def read_all(self, scheme: Scheme) -> Counts:
        return Counts.total(list(self._pages(scheme)))

    def most_rows(self, scheme: Scheme) -> int:
        """A quick upper bound: every row stands for at least one document."""
        return int(self.totals(scheme).documents.sum())

    def has_at_most(self, scheme: Scheme, rows: int) -> bool:
        if self._row_bounds.get(scheme, self.most_rows(scheme)) > rows:
            if self._ngram_after(scheme, "", rows) is not None:
                return False
            self._row_bounds[scheme] = rows
        return True

    def _id(self, scheme: Scheme) -> int:
        return self._ids.get((scheme.unit.name, scheme.variant, scheme.n, scheme.unit.version), 0)

    def _ngram_after(self, scheme: Scheme, first: str, rows: int) -> str | None:
        ahead = select(_counts.ngram).where(_counts.scheme == self._id(scheme), _counts.ngram >= first)
        return self._transaction.run(ahead.order_by(_counts.ngram).offset(rows).limit(1)).scalar()

    def _pages(self, scheme: Scheme) -> Iterator[Counts]:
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
        columns = self.column_of_id.take(rows.categories, mode="clip")
        if len(places) != len(columns) or (columns < 0).any():
            raise _damaged(scheme)
        return Counts.summed(ngrams, self._width, places, columns, rows.counts, rows.documents)


def _damaged(scheme: Scheme) -> StoreError:
    return StoreError(f"the counts of {scheme} are damaged: run `Store.check(repair=True)`", code="damaged")

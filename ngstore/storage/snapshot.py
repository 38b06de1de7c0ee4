"""One revision of a store, as models see it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy

import numpy as np
from sqlalchemy import select

from ngstore.api import Counts, Example, Ints, Ngrams, Scheme, State, Table, Totals
from ngstore.documents import label_key
from ngstore.errors import PluginError, StoreError
from ngstore.models.training import SampleSize, Source
from ngstore.storage import schema
from ngstore.storage.backends.base import CountRows, Database, Transaction, batches
from ngstore.storage.tables import cache, categories
from ngstore.storage.tables import documents as records
from ngstore.storage.tables import models as kept
from ngstore.updates.apply import census_of

#: A scheme with more rows than this is never loaded for the sake of speed alone.
MAX_LOADED_ROWS = 8_000_000
_PAGE_ROWS = 8_000_000
#: Looking up one n-gram costs about as much as reading this many rows in order.
_ROWS_PER_LOOKUP = 12
#: Rows are counted only if a scheme may be small enough, guessing this many documents to a row.
_DOCUMENTS_PER_ROW = 6
_FEW_LOOKUPS = 20_000

_counts, _documents = schema.counts.c, schema.documents.c


@contextmanager
def snapshot(database: Database) -> Iterator["Snapshot"]:
    """What models compute in the block is cached once it has ended."""
    with database.reading() as transaction:
        source = Snapshot(transaction)
        yield source
    source.close(database)


class Snapshot(Source):
    def __init__(self, transaction: Transaction, *, use_cache: bool = True) -> None:
        rows = categories.in_order(transaction)
        super().__init__([row.name for row in rows], np.array([row.documents for row in rows], np.int64))
        self._transaction: Transaction | None = transaction
        self._use_cache = use_cache
        self.revision: int = transaction.state.revision
        self.stamp: str = transaction.state.stamp
        self.census = census_of(transaction.state)
        self._column_of_key = {row.folded: column for column, row in enumerate(rows)}
        self._column_of_id = np.full(max((row.id for row in rows), default=0) + 2, -1, np.int32)
        self._column_of_id[[row.id for row in rows]] = np.arange(len(rows))
        self._schemes = [row._asdict() for row in kept.scheme_rows(transaction)]
        self._examples: list[Example] | None = None
        self._looked_up: Counter[Scheme] = Counter()
        self._row_bounds: dict[Scheme, int] = {}
        #: The states that were computed rather than read.
        self.unsaved: dict[str, State] = {}

    @property
    def transaction(self) -> Transaction:
        if self._transaction is None:
            raise PluginError("after `fit`, a classifier may only look up the schemes that it has named")
        return self._transaction

    def close(self, database: Database) -> None:
        """From here on, only what is in memory can be used."""
        self._transaction = None
        states = self.unsaved
        if not all(map(self.keeps, self.tables)):
            # Merely trying a model must not swell the store with tables of n-grams that it does not keep.
            states = {
                key: s for key, s in states.items() if not any(isinstance(x, Table) for x in s.values())
            }
        cache.write(database, self.stamp, states)

    def detached(self) -> "Snapshot":
        """What is in memory now, without the connection, which no worker may use."""
        twin = copy(self)
        twin._transaction, twin.unsaved = None, {}
        return twin

    def examples(self) -> Sequence[Example]:
        if self._examples is None:
            everything = records.everything(self.transaction, _documents.hash, _documents.id)
            self._examples = list(map(self._example, everything))
        return self._examples

    def first(self, limit: int, size: SampleSize) -> Sequence[Example]:
        if self._examples is not None:
            return super().first(limit, size)
        head = select(_documents.number, _documents.length).order_by(_documents.hash, _documents.id)
        rows = self.transaction.run(head.limit(limit)).all()
        numbers = [row.number for row in rows[: size([row.length for row in rows])]]
        return list(map(self._example, records.by_number(self.transaction, numbers)))

    def keeps(self, scheme: Scheme) -> bool:
        return self._id(scheme) is not None

    def count(self, schemes: Iterable[Scheme]) -> None:
        missing = [scheme for scheme in schemes if scheme not in self.tables]
        super().count(scheme for scheme in missing if not self.keeps(scheme))
        for scheme in filter(self.keeps, missing):
            self.tables[scheme] = Counts.total(list(self._pages(scheme)))

    def load(self, schemes: Sequence[Scheme]) -> None:
        """Bring the schemes into memory, unless one of them is too large."""
        wanted = [scheme for scheme in schemes if scheme not in self.tables and self.keeps(scheme)]
        if all(self._has_at_most(scheme, MAX_LOADED_ROWS) for scheme in wanted):
            self.count(schemes)

    def load_in_threads(self, database: Database, schemes: Sequence[Scheme], threads: int) -> None:
        """Begin `load` with a connection per scheme. One that sees a newer revision leaves its part."""

        def read(scheme: Scheme) -> None:
            with database.reading() as transaction:
                if transaction.state.stamp == self.stamp:
                    own = Snapshot(transaction)
                    own.load([scheme])
                    self.tables.update(own.tables)

        wanted = [scheme for scheme in schemes if self.keeps(scheme) and scheme not in self.tables]
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(read, sorted(wanted, key=self._most_rows, reverse=True)))

    def holds(self, schemes: Sequence[Scheme]) -> bool:
        return all(scheme in self.tables for scheme in schemes)

    def lookup(self, scheme: Scheme, ngrams: Ngrams) -> Counts:
        """By the index, until the look-ups have cost as much as loading the scheme would."""
        if scheme in self.tables or (scheme_id := self._id(scheme)) is None:
            return super().lookup(scheme, ngrams)
        self._looked_up[scheme] += len(ngrams)
        worth = min(self._looked_up[scheme] * _ROWS_PER_LOOKUP, MAX_LOADED_ROWS)
        many = self._looked_up[scheme] > _FEW_LOOKUPS
        if many and self._most_rows(scheme) < worth * _DOCUMENTS_PER_ROW and self._has_at_most(scheme, worth):
            return super().lookup(scheme, ngrams)
        return self._table(scheme, ngrams, *self.transaction.counts_of(scheme_id, ngrams.spell()))

    def totals(self, scheme: Scheme) -> Totals:
        if scheme in self.tables or not self.keeps(scheme):
            return super().totals(scheme)
        totals = Totals(np.zeros(len(self.categories)), np.zeros(len(self.categories)))
        for row in self.transaction.run(
            select(schema.totals).where(schema.totals.c.scheme == self._id(scheme))
        ):
            column = self._column_of_id[row.category]
            totals.counts[column], totals.documents[column] = row[2:]
        return totals

    def remember(self, key: str, compute: Callable[[], State]) -> State:
        if key not in self.states:
            state = cache.read(self.transaction, key) if self._use_cache else None
            if state is None:
                state = self.unsaved[key] = compute()
            self.states[key] = state
        return self.states[key]

    def inherit(self, earlier: "Snapshot") -> None:
        """Take what another snapshot of this revision has in memory."""
        self.states, self.tables = dict(earlier.states), dict(earlier.tables)

    def unkept(self, schemes: Sequence[Scheme]) -> list[Scheme]:
        return [scheme for scheme in schemes if not self.keeps(scheme) and scheme not in self.tables]

    def stored_hashes(self, hashes: Iterable[str]) -> set[str]:
        """Those that stored texts have."""
        queries = (select(_documents.hash).where(_documents.hash.in_(batch)) for batch in batches(hashes))
        return {found for query in queries for found in self.transaction.run(query).scalars()}

    def _id(self, scheme: Scheme) -> int | None:
        """None if the scheme is not kept, or was counted by another version of its unit."""
        wanted = {"unit": scheme.unit.name, "variant": scheme.variant, "n": scheme.n}
        wanted["version"] = scheme.unit.version
        return next((row["id"] for row in self._schemes if wanted.items() <= row.items()), None)

    def _example(self, record: records.Record) -> Example:
        columns = sorted(self._column_of_key[label_key(label)] for label in record.labels)
        return Example(record.id, record.text, tuple(columns))

    def _most_rows(self, scheme: Scheme) -> float:
        """Every row stands for at least one document."""
        return float(self.totals(scheme).documents.sum())

    def _has_at_most(self, scheme: Scheme, rows: int) -> bool:
        if self._row_bounds.get(scheme, self._most_rows(scheme)) <= rows:
            return True
        if self._ngram_after(scheme, "", rows) is None:
            self._row_bounds[scheme] = rows
            return True
        return False

    def _ngram_after(self, scheme: Scheme, first: str, rows: int) -> str | None:
        ahead = select(_counts.ngram).where(_counts.scheme == self._id(scheme), _counts.ngram >= first)
        found: str | None = self.transaction.run(ahead.order_by(_counts.ngram).offset(rows).limit(1)).scalar()
        return found

    def _pages(self, scheme: Scheme) -> Iterator[Counts]:
        scheme_id, paged = self._id(scheme) or 0, not self._has_at_most(scheme, _PAGE_ROWS)
        first: str | None = ""
        while first is not None:
            beyond = self._ngram_after(scheme, first, _PAGE_ROWS) if paged else None
            spellings, rows = self.transaction.counts_between(scheme_id, first, beyond)
            try:
                ngrams, places = Ngrams.read(scheme.unit.kind, scheme.n, spellings)
            except ValueError:
                raise _damaged(scheme) from None
            yield self._table(scheme, ngrams, places, rows)
            first = beyond

    def _table(self, scheme: Scheme, ngrams: Ngrams, places: Ints, rows: CountRows) -> Counts:
        columns = self._column_of_id.take(rows.categories, mode="clip")
        if len(places) != len(columns) or (columns < 0).any():
            raise _damaged(scheme)
        return Counts.summed(ngrams, len(self.categories), places, columns, rows.counts, rows.documents)


def _damaged(scheme: Scheme) -> StoreError:
    return StoreError(f"the counts of {scheme} are damaged: run `ngstore check --repair`")

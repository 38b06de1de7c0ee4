"""One revision of a store, as training data. It is valid only while its transaction lasts."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from ngstore.api import Counts, Encoder, Example, Ngrams, Scheme, State, Totals
from ngstore.core.documents import digest
from ngstore.models import packing
from ngstore.models.parsing import same_model
from ngstore.models.sampling import FEWEST_COPIES, Choice, Copy, SampleSize, most_repeated
from ngstore.models.training import StateKey, TrainingData
from ngstore.ngrams.packed import PackedTable
from ngstore.readers import mapping
from ngstore.storage import costs, packed_counts, patching
from ngstore.storage.backends.base import Transaction
from ngstore.storage.patching import Earlier, Patched
from ngstore.storage.tables import categories, documents, models, vectors
from ngstore.storage.tables.cache import FitCache
from ngstore.storage.tables.counts import StoredCounts
from ngstore.storage.tables.documents import StoredDocument

#: The name of an array that is saved with each cached state. It holds the category id of each column.
_IDS = "category ids"


class Snapshot(TrainingData):
    """Looks a few n-grams up in the database's index, and reads a whole scheme once that is cheaper."""

    def __init__(self, transaction: Transaction, fits: FitCache | None = None) -> None:
        rows = categories.in_order(transaction)
        columns = mapping.unpacked(transaction.state.mapping)
        sizes = np.array([row.documents for row in rows], np.int64)
        super().__init__([row.name for row in rows], sizes, columns.feature_columns)
        self.transaction = transaction
        self.revision = transaction.state.revision
        self.stats = documents.stats(transaction)
        self.stored = StoredCounts(transaction, rows)
        self._fits = fits or FitCache(transaction)
        #: The counts that the caller has in memory from earlier revisions. One that is too old is removed.
        self.earlier: dict[Scheme, Earlier] = {}
        self._looked_up: Counter[Scheme] = Counter()
        #: The packed counts that look-ups use, or None for a scheme whose cache entry is missing or too old.
        self._packed: dict[Scheme, PackedTable | Patched | None] = {}
        self._has_time_column = bool(columns.time_column)
        #: The longest result of `documents.lowest_hashes` so far.
        self._first_rows: Sequence[Any] = []
        #: The numbers and lengths of the latest documents by the limit asked for, and those read so far.
        self._latest_rows: dict[int, list[tuple[int, int]]] = {}
        self._read: dict[int, Example] = {}
        self._repeated_texts: dict[str, str] = {}

    def examples(self) -> Sequence[Example]:
        if self._examples is None:
            self._examples = list(map(self._example, documents.everything(self.transaction, "hash", "id")))
        return self._examples

    def first(self, limit: int, choose: Choice | None = None) -> Sequence[Example]:
        if self._examples is not None:
            return super().first(limit, choose)
        if len(self._first_rows) < min(limit, self.stats.documents):
            self._first_rows = documents.lowest_hashes(self.transaction, limit)
        rows = self._first_rows[:limit]
        if choose:
            rows = [rows[place] for place in choose([(text_hash, length) for _, text_hash, length in rows])]
        return self.by_number([number for number, _, _ in rows])

    def latest(self, limit: int, size: SampleSize) -> Sequence[Example]:
        if not self._has_time_column:
            return []
        if limit not in self._latest_rows:
            self._latest_rows[limit] = documents.latest(self.transaction, limit)
        rows = self._latest_rows[limit]
        return self.by_number([number for number, _ in rows[: size([length for _, length in rows])]])

    def by_number(self, numbers: Sequence[int]) -> list[Example]:
        """Return these documents, and read only those that no earlier call has."""
        unread = documents.by_number(self.transaction, [x for x in numbers if x not in self._read])
        self._read |= {document.number: self._example(document) for document in unread}
        return [self._read[number] for number in numbers]

    def repeated(self, except_ids: Set[str] = frozenset()) -> Sequence[Example]:
        labels = most_repeated(copy for name, copy in self._copies.items() if name not in except_ids)
        texts = self._repeated_texts
        texts |= documents.texts_by_hash(self.transaction, labels.keys() - texts.keys())
        return [Example("", texts[text_hash], own) for text_hash, own in labels.items()]

    @cached_property
    def _copies(self) -> dict[str, Copy]:
        """The documents whose texts are repeated, by id. Each has the hash of its text as its key."""
        rows = documents.copies(self.transaction, FEWEST_COPIES)
        columns = {
            labels: self.stored.columns_of(tuple(json.loads(labels)))
            for labels in {row.labels for row in rows}
        }
        return {name: Copy(text_hash, length, columns[labels]) for name, text_hash, length, labels in rows}

    def lookup(self, scheme: Scheme, ngrams: Ngrams) -> Counts:
        self._looked_up[scheme] += len(ngrams)
        so_far = self._looked_up[scheme]
        if not self._in_database(scheme):
            return super().lookup(scheme, ngrams)
        if scheme not in self._packed and (patched := self._from_earlier(scheme)):
            self._packed[scheme] = patched
        if scheme not in self._packed and (
            most_changed := costs.changes_worth_patching(self.stored, scheme, so_far)
        ):
            self._packed[scheme] = packed_counts.read_lazily(self._fits, self.stored, scheme, most_changed)
        if packed := self._packed.get(scheme):
            counts: Counts = packed.select(ngrams)
            return counts
        if costs.cheaper_to_load(self.stored, scheme, so_far):
            return super().lookup(scheme, ngrams)
        return self.stored.lookup(scheme, ngrams)

    def totals(self, scheme: Scheme) -> Totals:
        return self.stored.totals(scheme) if self._in_database(scheme) else super().totals(scheme)

    def load_vectors(self, encoder: Encoder) -> None:
        self.share_vectors(encoder, self)
        super().load_vectors(encoder)

    def share_vectors(self, encoder: Encoder, data: TrainingData) -> None:
        """Give other training data the vectors that the store keeps."""
        if stored := vectors.by_id(self.transaction, encoder):
            data.vector_index.add(encoder, {e.text: stored[e.id] for e in self.examples() if e.id in stored})

    def cached(self, key: StateKey, compute: Callable[[], State]) -> State:
        return super().cached(key, lambda: self._stored_state(key, compute))

    def tables_if_they_fit(
        self, schemes: Sequence[Scheme], *, renew: bool = False
    ) -> dict[Scheme, Counts | PackedTable] | None:
        """Bring schemes into memory, packed or not. Return None if a kept scheme is too large."""
        packed = {}
        for scheme in filter(self._in_database, schemes):
            if patched := self._from_earlier(scheme):
                self._counts[scheme] = patched.unpacked()
                continue
            table = packed_counts.read_for_lookup(self._fits, self.stored, scheme, renew=renew)
            if isinstance(table, PackedTable):
                packed[scheme] = table
            elif table or costs.fits_in_memory(self.stored, scheme):
                self._counts[scheme] = table or self._read_rows(scheme)
            else:
                return None
        self.load(scheme for scheme in schemes if scheme not in packed)
        return {scheme: packed.get(scheme) or self._counts[scheme] for scheme in schemes}

    def _from_earlier(self, scheme: Scheme) -> Patched | None:
        """Bring a scheme's `earlier` counts up to date, if it has some that are recent enough."""
        if scheme not in self.earlier:
            return None
        patched = patching.patch(self.transaction, self.stored, scheme, self.earlier[scheme])
        if not patched or patched.table.starts[-1] > costs.MAX_LOADED_ROWS:
            del self.earlier[scheme]
            return None
        return patched

    def _count(self, schemes: Sequence[Scheme]) -> Mapping[Scheme, Counts]:
        unkept = [scheme for scheme in schemes if not self.stored.keeps(scheme)]
        found = dict(super()._count(unkept)) if unkept else {}
        for scheme in schemes:
            if scheme not in found:
                found[scheme] = packed_counts.read(self._fits, self.stored, scheme) or self._read_rows(scheme)
        return found

    def _read_rows(self, scheme: Scheme) -> Counts:
        """Read all the rows of a scheme, and queue them for the cache in packed form."""
        counts = self.stored.read_all(scheme)
        packed_counts.add(self._fits, self.stored, scheme, counts)
        return counts

    def _stored_state(self, key: StateKey, compute: Callable[[], State]) -> State:
        """Read a state from the store's cache, or else compute it and queue it for that cache."""
        cache_key = key.fingerprint
        if not key.reorder:
            # The cache outlasts a rename, so a state that depends on the names must be keyed by them.
            cache_key += f" {digest(repr(self.categories))}"
        if found := dict(self._fits.get(cache_key) or {}):
            with suppress(*packing.DAMAGE):
                return self._in_present_order(key, found)
        state = compute()
        # Merely trying a model must not swell the store with what it has fitted.
        if key.owner is None or self._fits.keep_everything or self._keeps_model(key.owner):
            self._fits.added[cache_key] = {**state, _IDS: self.stored.category_ids}
        return state

    def _in_present_order(self, key: StateKey, found: dict[str, Any]) -> State:
        """Give a cached state the present order of the categories, which a rename may have changed."""
        columns = self.stored.column_of_id[np.asarray(found.pop(_IDS))]
        if sorted(columns.tolist()) != list(range(len(self.categories))):
            raise ValueError("the state was fitted on other categories")
        order_has_changed = (np.diff(columns) < 0).any()
        return key.reorder(found, columns) if key.reorder and order_has_changed else found

    def _keeps_model(self, full_spec: str) -> bool:
        kept = [row.full_spec for row in models.by_name(self.transaction).values()]
        return full_spec in kept or any(same_model(stored, full_spec) for stored in kept)

    def _in_database(self, scheme: Scheme) -> bool:
        """Tell whether the store keeps a scheme that has not been read into memory."""
        return scheme not in self._counts and self.stored.keeps(scheme)

    def _example(self, document: StoredDocument) -> Example:
        features = document.features(self.feature_columns)
        return Example(
            document.id, document.text, self.stored.columns_of(document.labels), features, document.time
        )

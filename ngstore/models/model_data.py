"""The data of one fitted model: its named states, and a source of counts that can be swapped."""

import threading
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from typing import Any

from ngstore.api import Counts, Encoder, Example, Ints, Neighbour, Ngrams, Scheme, State, Texts, Totals
from ngstore.errors import PluginError, SpecError
from ngstore.models.corpus_stats import CorpusStats
from ngstore.models.sampling import Choice, SampleSize
from ngstore.models.training import StateKey, TrainingData
from ngstore.ngrams.packed import PackedTable


class NoDocumentsError(SpecError):
    """A classifier has asked a model file for the documents."""


class _PerThread(threading.local):
    """Holds the source that the current thread reads from. It is empty after pickling."""

    source: TrainingData | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _PerThread, ()


class ModelData(TrainingData):
    """What a fitted model reads when it answers.

    A classifier is fitted on this object once, and keeps it. Anything that is not in memory yet comes from
    the source that the calling thread has given to `reading`, such as a snapshot in that thread's own
    transaction. Loading a model fills `tables`, and after that it needs no source. A model file holds
    `states`, `tables` and `scheme_totals`.
    """

    def __init__(
        self,
        categories: Sequence[str],
        sizes: Ints,
        stats: CorpusStats,
        feature_columns: Sequence[str] = (),
        *,
        has_documents: bool = True,
    ) -> None:
        super().__init__(categories, sizes, feature_columns)
        self.stats = stats
        #: This is false for a model file, which holds no document.
        self.has_documents = has_documents
        #: The arrays that the classifiers and the calibration have fitted, by `StateKey.name`.
        self.states: dict[str, State] = {}
        #: The states of a format 1 file. They get their names as the model asks for them.
        self.unnamed_states: list[State] = []
        #: The counts and the totals that are in memory, by the name of their scheme.
        self.tables: dict[str, Counts | PackedTable] = {}
        self.scheme_totals: dict[str, Totals] = {}
        #: The schemes that have been read from a source, each with whether the model read all of it.
        self.schemes_read: dict[Scheme, bool] = {}
        self._thread = _PerThread()

    @staticmethod
    def like(source: TrainingData, *, has_documents: bool = True) -> "ModelData":
        """Return empty model data with the same categories and statistics as `source`."""
        data = ModelData(
            source.categories, source.sizes, source.stats, source.feature_columns, has_documents=has_documents
        )
        data.vector_index = source.vector_index
        return data

    @contextmanager
    def reading(self, source: TrainingData | None) -> Iterator[None]:
        """Let this thread read from `source` whatever is not in memory, until the block ends."""
        previous, self._thread.source = self._thread.source, source
        try:
            yield
        finally:
            self._thread.source = previous

    def cached(self, key: StateKey, compute: Callable[[], State]) -> State:
        if key.name not in self.states:
            source = self._thread.source
            if source:
                self.states[key.name] = source.cached(key, compute)
            elif self.has_documents:
                self.states[key.name] = compute()
            else:
                self.states[key.name] = self.unnamed_states.pop(0)
        return self.states[key.name]

    def lookup(self, scheme: Scheme, ngrams: Ngrams) -> Counts:
        table = self.tables.get(str(scheme))
        if table is not None:
            counts: Counts = table.select(ngrams)
            return counts
        source = self._source(f"the counts of {scheme}")
        counts = source.lookup(scheme, ngrams)
        self.schemes_read.setdefault(scheme, False)
        self._keep_table_if_loaded(source, scheme)
        return counts

    def _table_in_memory(self, scheme: Scheme) -> Counts | PackedTable | None:
        return self.tables.get(str(scheme))

    def counts(self, scheme: Scheme) -> Counts:
        table = self.tables.get(str(scheme))
        if table is None:
            table = self._source(f"the counts of {scheme}").counts(scheme)
        elif isinstance(table, PackedTable):
            table = table.unpacked()
        assert isinstance(table, Counts)
        self.tables[str(scheme)] = table
        self.schemes_read[scheme] = True
        return table

    def totals(self, scheme: Scheme) -> Totals:
        name = str(scheme)
        if name not in self.scheme_totals:
            source = self._thread.source
            self.scheme_totals[name] = source.totals(scheme) if source else super().totals(scheme)
        return self.scheme_totals[name]

    def examples(self) -> Sequence[Example]:
        if not self.has_documents:
            raise NoDocumentsError("a model file holds no documents")
        if self._examples is None:
            self._examples = self._source("the documents").examples()
        return self._examples

    def first(self, limit: int, choose: Choice | None = None) -> Sequence[Example]:
        source = self._thread.source
        if source and self.has_documents:
            return source.first(limit, choose)
        return super().first(limit, choose)

    def latest(self, limit: int, size: SampleSize) -> Sequence[Example]:
        source = self._thread.source
        if source and self.has_documents:
            return source.latest(limit, size)
        return super().latest(limit, size)

    def repeated(self, except_ids: Set[str] = frozenset()) -> Sequence[Example]:
        source = self._thread.source
        if source and self.has_documents:
            return source.repeated(except_ids)
        return super().repeated(except_ids)

    def load_vectors(self, encoder: Encoder) -> None:
        texts = [example.text for example in self.examples()]
        vectors = self._source("the documents' vectors").vectors(encoder)
        self.vector_index.add(encoder, dict(zip(texts, vectors, strict=True)))

    def nearest(self, encoder: Encoder, texts: Texts, count: int) -> list[list[Neighbour]]:
        if not self.has_documents:
            return [[] for _ in texts]
        return super().nearest(encoder, texts, count)

    def _keep_table_if_loaded(self, source: TrainingData, scheme: Scheme) -> None:
        """Keep a scheme that the source had to read or count whole, so that no later call does it again."""
        if scheme in source.schemes_in_memory:
            self.tables[str(scheme)] = source.counts(scheme)

    def _source(self, wanted: str) -> TrainingData:
        if self._thread.source is None:
            raise PluginError(
                f"the loaded model lacks {wanted}: after `fit`, a classifier may only look up the schemes "
                "that it has named"
            )
        return self._thread.source

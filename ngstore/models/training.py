"""The data that models are fitted on: its base class, documents in memory, and folds of other data."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property
from itertools import chain
from math import inf
from typing import NamedTuple

import numpy as np

from ngstore.api import (
    Counts,
    Encoder,
    Example,
    Ints,
    Matcher,
    Matches,
    Neighbour,
    Ngrams,
    Scheme,
    State,
    Texts,
    Totals,
    Vectors,
    chunks,
)
from ngstore.core.documents import Document, digest, id_for, label_key, usual_spelling
from ngstore.errors import PluginError
from ngstore.models import sampling
from ngstore.models.corpus_stats import CorpusStats
from ngstore.models.sampling import Choice, Copy, SampleSize, most_repeated, up_to
from ngstore.models.vectors import VectorIndex, nearest
from ngstore.ngrams.packed import PackedTable
from ngstore.runtime.progress import task


class StateKey(NamedTuple):
    """Identifies a state, which is a set of arrays that a classifier or a calibration has fitted."""

    #: The state's name within its model. Model files hold it, so it does not depend on the code.
    name: str
    #: The key in a cache. It changes with the model's options, and with its plugins' versions and code.
    fingerprint: str
    #: Moves the state to another order of the categories, given the new column of each old one. If it is
    #: set, a store keeps the state when a category is renamed.
    reorder: Callable[[State, Ints], State] | None
    #: The full spec of the outermost model. A store saves the state only if it keeps that model. For a
    #: calibration this is None, and the state is always saved.
    owner: str | None


class TrainingData:
    """Labelled documents and their n-gram counts.

    A subclass says where the documents are. By default, a scheme is counted from them when it is first used.
    """

    #: Whether the data needs no connection and never changes, so that threads and workers can share it.
    is_loaded = False

    def __init__(self, categories: Sequence[str], sizes: Ints, feature_columns: Iterable[str] = ()) -> None:
        self.categories = tuple(categories)
        self.sizes = sizes
        self.feature_columns = tuple(sorted(feature_columns))
        self.feature_schemes = [Scheme.of_column(name) for name in self.feature_columns]
        self.vector_index = VectorIndex()
        self._examples: Sequence[Example] | None = None
        #: The schemes that are in memory in full.
        self._counts: dict[Scheme, Counts] = {}
        self._matchers: dict[Scheme, Matcher] = {}
        #: The states that models have fitted, by `StateKey.fingerprint`.
        self._states: dict[str, State] = {}
        self._vectors: dict[Encoder, Vectors] = {}

    def examples(self) -> Sequence[Example]:
        """Return the documents, ordered by the hash of the text and then by id, and so never by arrival."""
        if self._examples is None:
            raise PluginError("a classifier cannot read the documents here, but only their counts")
        return self._examples

    def first(self, limit: int, choose: Choice | None = None) -> Sequence[Example]:
        """Return at most `limit` of the first `examples`, or those of them that a rule chooses."""
        return _chosen(self.examples()[:limit], choose)

    def first_lengths(self, limit: int) -> list[int]:
        """Return the lengths of the texts of `first`, for which a store need not read them."""
        lengths: list[int] = []

        def choose_none(documents: Sequence[tuple[str, int]]) -> list[int]:
            lengths.extend(length for _, length in documents)
            return []

        self.first(limit, choose_none)
        return lengths

    def latest(self, limit: int, size: SampleSize) -> Sequence[Example]:
        """Return as many of the latest documents as the rule `size` takes, and at most `limit`.

        They are in descending order of time, and then in the order of `examples`. Those without a time come
        last. If no document has a time, the result may be empty.
        """
        head = sorted(self.examples(), key=_age)[:limit]
        return head[: size([len(example.text) for example in head])]

    def recent(self, characters: int | None = None) -> Sequence[Example]:
        """Return twice a sample's worth of the latest documents, the oldest first, without their bursts.

        The result is empty unless enough of them have a time.
        """
        limit, characters = self._sample_limits(characters)
        latest = self.latest(2 * limit, up_to(2 * characters, fewest=2 * sampling.SAMPLE_FLOOR))
        if len(latest) < 2 * sampling.FEWEST_DATED or latest[sampling.FEWEST_DATED - 1].time is None:
            return []
        steady = sampling.without_bursts(latest[::-1], self.sizes / self.stats.documents)
        # If most documents come in bursts, their times say when each category was imported.
        return steady if 2 * len(steady) > len(latest) else []

    def sample(self, characters: int | None = None) -> Sequence[Example]:
        """Return the calibration sample, which is the later half of `recent`.

        If that is empty, the sample is drawn from the first `examples`, with all copies of a text or none.
        """
        if recent := self.recent(characters):
            return recent[len(recent) // 2 :]
        limit, characters = self._sample_limits(characters)
        return self.first(limit + 1, sampling.sample_of(limit, characters))

    def repeated(self, except_ids: Set[str] = frozenset()) -> Sequence[Example]:
        """Return an example for each repeated text, with the labels of all its copies and no id.

        The texts with the most copies come first, and ties are in the order of `examples`. The documents with
        `except_ids` do not count.
        """
        copies = (Copy(x.text, len(x.text), x.labels) for x in self.examples() if x.id not in except_ids)
        return [Example("", text, labels) for text, labels in most_repeated(copies).items()]

    def _sample_limits(self, characters: int | None) -> tuple[int, int]:
        """Return the most documents and characters that a sample may have."""
        limit = min(
            sampling.SAMPLE_DOCUMENTS,
            max(sampling.SAMPLE_CELLS // len(self.categories), sampling.SAMPLE_FLOOR),
        )
        if characters is None:
            characters = (
                sampling.SAMPLE_CHARACTERS_FOR_SETS
                if self.stats.has_label_sets
                else sampling.SAMPLE_CHARACTERS
            )
        return limit, characters

    @cached_property
    def stats(self) -> CorpusStats:
        return CorpusStats().with_examples(self.examples())

    @property
    def schemes_in_memory(self) -> set[Scheme]:
        return set(self._counts)

    def counts(self, scheme: Scheme) -> Counts:
        """Return all the counts of a scheme by category, and keep them in memory."""
        self.load([scheme])
        return self._counts[scheme]

    def load(self, schemes: Iterable[Scheme]) -> None:
        """Bring these schemes into memory. Those that share a unit are tokenised once."""
        if missing := [scheme for scheme in schemes if scheme not in self._counts]:
            self._counts |= self._count(missing)

    def lookup(self, scheme: Scheme, ngrams: Ngrams) -> Counts:
        """Return the category counts of these n-grams, a row for each."""
        return self.counts(scheme).select(ngrams)

    def match(self, scheme: Scheme, texts: Texts) -> Matches:
        """Find the texts' n-grams in the category counts."""
        matcher = self._matchers.get(scheme)
        if matcher is None:
            table = self._table_in_memory(scheme)
            if table is None:
                return Matches.of(texts, scheme, self.lookup(scheme, texts.ngrams(scheme)[0]))
            matcher = self._matchers[scheme] = Matcher(table)
        return matcher.match(texts, scheme)

    def _table_in_memory(self, scheme: Scheme) -> Counts | PackedTable | None:
        return self._counts.get(scheme)

    def totals(self, scheme: Scheme) -> Totals:
        counts = self.counts(scheme)
        return Totals(counts.column_sums, counts.document_sums)

    def vectors(self, encoder: Encoder) -> Vectors:
        if encoder not in self._vectors:
            self.load_vectors(encoder)
            self._vectors[encoder] = self.vector_index.of(encoder, (e.text for e in self.examples()))
        return self._vectors[encoder]

    def load_vectors(self, encoder: Encoder) -> None:
        """Bring every document's vector into `vector_index`."""
        self.vector_index.keep(encoder, (example.text for example in self.examples()))

    def nearest(self, encoder: Encoder, texts: Texts, count: int) -> list[list[Neighbour]]:
        return nearest(self.examples(), self.vectors(encoder), self.vector_index.of(encoder, texts), count)

    def cached(self, key: StateKey, compute: Callable[[], State]) -> State:
        """Return the state with this key, and call `compute` for it only if it is not known yet."""
        if key.fingerprint not in self._states:
            self._states[key.fingerprint] = compute()
        return self._states[key.fingerprint]

    def keep_counts(self, schemes: Set[Scheme]) -> None:
        """Free the counts of all the other schemes."""
        self._counts = {scheme: counts for scheme, counts in self._counts.items() if scheme in schemes}
        self._matchers = {scheme: x for scheme, x in self._matchers.items() if scheme in schemes}

    def forget_vectors(self) -> None:
        self.vector_index, self._vectors = VectorIndex(), {}

    def keep_states(self, latest: int) -> None:
        """Free all the fitted states but this many of the latest."""
        self._states = dict(list(self._states.items())[-latest:])

    def _count(self, schemes: Sequence[Scheme]) -> Mapping[Scheme, Counts]:
        """Produce the counts of schemes that are not in memory yet."""
        return count_by_category(self.examples(), schemes, len(self.categories))


class InMemory(TrainingData):
    """Documents in a list. This data needs no database, and can be sent to a worker."""

    def __init__(self, categories: Sequence[str], examples: Sequence[Example]) -> None:
        feature_columns = {name for example in examples for name in example.features}
        super().__init__(categories, _sizes(examples, len(categories)), feature_columns)
        self._examples = examples

    @staticmethod
    def of(documents: Iterable[Document]) -> "InMemory":
        """Return these documents with the categories and the order that a store would give them."""
        documents = list(documents)
        spellings: dict[str, Counter[str]] = {}
        for label in chain.from_iterable(document.labels for document in documents):
            spellings.setdefault(label_key(label), Counter())[label] += 1
        categories = sorted(map(usual_spelling, spellings.values()))
        column = {label_key(name): index for index, name in enumerate(categories)}
        examples = []
        for document in documents:
            name = document.id or id_for(document.text)
            labels = tuple(sorted({column[label_key(label)] for label in document.labels}))
            examples.append(Example(name, document.text, labels, document.features, document.time))
        return InMemory(categories, sorted(examples, key=lambda example: (digest(example.text), example.id)))

    def extended(
        self,
        categories: Sequence[str],
        columns: Sequence[int],
        new: Sequence[Example],
        *,
        by_id: bool = False,
    ) -> "InMemory":
        """Return a copy with more documents, and count only the new ones.

        `columns` gives the position in `categories` of each present category. The copies of a text are
        ordered by their labels, or else `by_id` as they are in a store.
        """
        old = [e._replace(labels=tuple(columns[label] for label in e.labels)) for e in self.examples()]
        examples = sorted([*old, *new], key=lambda e: (digest(e.text), e.id if by_id else e.labels))
        both = InMemory(categories, examples)
        both.stats = self.stats.with_examples(new)
        both.vector_index = VectorIndex(self.vector_index)
        for scheme, added in count_by_category(new, list(self._counts), len(categories)).items():
            before = self._counts[scheme].regroup([[(column, 1)] for column in columns], len(categories))
            both._counts[scheme] = Counts.total([before, added])
        return both

    def reduced(self, gone: Sequence[Example]) -> "InMemory":
        """Return a copy without some of the documents, and count only those."""
        rest = Without(self, gone)
        fewer = InMemory(rest.categories, rest.examples())
        fewer.stats, fewer.vector_index = rest.stats, self.vector_index
        fewer._counts = {scheme: rest.counts(scheme) for scheme in self._counts}
        return fewer


class Without(TrainingData):
    """Training data as it would be had some of its documents never been added. Counts are subtracted."""

    def __init__(self, whole: TrainingData, held_out: Sequence[Example]) -> None:
        sizes = whole.sizes - _sizes(held_out, len(whole.categories))
        #: The column in `whole` of each category that is left.
        self.columns = np.flatnonzero(sizes)
        self.whole_width = len(whole.categories)
        categories = [whole.categories[column] for column in self.columns]
        super().__init__(categories, sizes[self.columns], whole.feature_columns)
        self._whole, self.vector_index = whole, whole.vector_index
        self._renumbered = np.cumsum(sizes > 0, dtype=np.int32) - 1
        self.held_out = held_out
        self._held_ids = {example.id for example in held_out}
        self._held_out_counts: dict[Scheme, Counts] = {}
        #: The held-out documents in chunks. Scoring these same `Texts` objects reuses their counts.
        self.batches = [(chunk, Texts.of(chunk)) for chunk in chunks(held_out, lambda e: e.text)]

    def examples(self) -> Sequence[Example]:
        return self._remaining(self._whole.examples())

    def first(self, limit: int, choose: Choice | None = None) -> Sequence[Example]:
        return _chosen(self._remaining(self._whole.first(limit + len(self.held_out)))[:limit], choose)

    def latest(self, limit: int, size: SampleSize) -> Sequence[Example]:
        head = self._remaining(self._whole.latest(limit + len(self.held_out), len))[:limit]
        return head[: size([len(example.text) for example in head])]

    def repeated(self, except_ids: Set[str] = frozenset()) -> Sequence[Example]:
        return self._remaining(self._whole.repeated(self._held_ids | except_ids))

    @cached_property
    def stats(self) -> CorpusStats:
        return self._whole.stats.with_examples(self.held_out, -1)

    def _count(self, schemes: Sequence[Scheme]) -> Mapping[Scheme, Counts]:
        return {
            scheme: self._subtract_held_out(self._whole.counts(scheme), scheme).compact()
            for scheme in schemes
        }

    def lookup(self, scheme: Scheme, ngrams: Ngrams) -> Counts:
        return self._subtract_held_out(self._whole.lookup(scheme, ngrams), scheme)

    def totals(self, scheme: Scheme) -> Totals:
        whole, held = self._whole.totals(scheme), self._held_counts(scheme)
        return Totals(
            (whole.counts - held.column_sums)[self.columns],
            (whole.documents - held.document_sums)[self.columns],
        )

    def load_vectors(self, encoder: Encoder) -> None:
        self._whole.vectors(encoder)

    def _subtract_held_out(self, counts: Counts, scheme: Scheme) -> Counts:
        """Subtract the held-out documents from counts, and drop the categories that they emptied."""
        left = counts.minus(self._held_counts(scheme))
        return replace(left, width=len(self.columns), columns=self._renumbered[left.columns])

    def _held_counts(self, scheme: Scheme) -> Counts:
        if scheme not in self._held_out_counts:
            width = self.whole_width
            parts = [_by_category(texts, scheme, chunk, width) for chunk, texts in self.batches]
            self._held_out_counts[scheme] = Counts.total(
                parts or [_by_category(Texts([]), scheme, [], width)]
            )
        return self._held_out_counts[scheme]

    def _remaining(self, examples: Sequence[Example]) -> list[Example]:
        """Return the examples that are not held out, with their labels in this data's columns."""
        renumbered = self._renumbered.tolist()
        return [
            example._replace(labels=tuple(renumbered[label] for label in example.labels))
            for example in examples
            if example.id not in self._held_ids
        ]


def count_by_category(
    examples: Sequence[Example], schemes: Sequence[Scheme], width: int
) -> Mapping[Scheme, Counts]:
    """Count the n-grams of each scheme in each of `width` categories, a chunk of documents at a time."""
    parts: dict[Scheme, list[Counts]] = {scheme: [] for scheme in schemes}
    with task("Counting", len(examples)) as advance:
        for chunk in list(chunks(examples, lambda example: example.text)) or [[]]:
            texts = Texts.of(chunk)
            for scheme, counted in parts.items():
                counted.append(_by_category(texts, scheme, chunk, width))
                texts.forget(scheme)
                # Merge once the new parts outgrow the running total, which bounds both time and memory.
                if sum(len(part.values) for part in counted[1:]) > 3 * len(counted[0].values):
                    counted[:] = [Counts.total(counted)]
            advance(len(chunk))
    return {scheme: Counts.total(parts.pop(scheme)) for scheme in list(parts)}


def _by_category(texts: Texts, scheme: Scheme, examples: Sequence[Example], width: int) -> Counts:
    return texts.count_groups(scheme, [[(label, 1) for label in e.labels] for e in examples], width)


def _chosen(examples: Sequence[Example], choose: Choice | None) -> Sequence[Example]:
    if choose is None:
        return examples
    return [examples[place] for place in choose([(digest(x.text), len(x.text)) for x in examples])]


def _age(example: Example) -> float:
    """Return a key that sorts the latest example first, and those without a time last."""
    return inf if example.time is None else -example.time


def _sizes(examples: Sequence[Example], width: int) -> Ints:
    """Return the number of documents in each category."""
    labels = np.fromiter(chain.from_iterable(example.labels for example in examples), np.int64)
    return np.bincount(labels, minlength=width)

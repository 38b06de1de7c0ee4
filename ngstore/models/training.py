"""What models are fitted on: documents in memory, or any others with some of them held out."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np

from ngstore.api import (
    Counts,
    Encoder,
    Example,
    Ints,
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
from ngstore.models.corpus_stats import CorpusStats
from ngstore.models.vectors import VectorIndex, nearest
from ngstore.runtime.progress import task

#: How many of the first documents to take, given their lengths.
SampleSize = Callable[[Sequence[int]], int]
#: Moves a cached state to another order of the categories, given the new column of each old one.
Reorder = Callable[[State, Ints], State]
#: The full spec of the model that a cached state is for: the blend's, for a member of one. A store saves the
#: state only if it keeps that model. Calibration has None, and is always saved.
Owner = str | None

#: The sample is the documents with the lowest hashes, up to these limits. Sets of labels need more text.
SAMPLE_DOCUMENTS = 2_000
SAMPLE_CHARACTERS = 500_000
SAMPLE_CHARACTERS_FOR_SETS = 2_000_000
#: Its documents times the categories.
SAMPLE_CELLS = 1_000_000
_SAMPLE_FLOOR = 150


def up_to(characters: float, *, fewest: int) -> SampleSize:
    """As many documents as fit in `characters`, and never fewer than `fewest`."""
    return lambda lengths: max(int(np.cumsum(lengths).searchsorted(characters)), fewest)


class TrainingData:
    """Labelled documents. A subclass says where they are; the counts that it lacks are made from them."""

    #: Whether it needs no connection and never changes, so that threads and workers can share it.
    self_contained = False

    def __init__(self, categories: Sequence[str], sizes: Ints, known: "TrainingData | None" = None) -> None:
        """`known` has the same documents, and what it holds in memory is used again."""
        self.categories = tuple(categories)
        self.sizes = sizes
        self._examples: Sequence[Example] | None = known._examples if known else None
        #: The schemes that are in memory whole.
        self._counts: dict[Scheme, Counts] = dict(known._counts) if known else {}
        #: What models have cached.
        self._states: dict[str, State] = dict(known._states) if known else {}
        self.vector_index: VectorIndex = known.vector_index if known else VectorIndex()
        self._vectors: dict[Encoder, Vectors] = dict(known._vectors) if known else {}

    def examples(self) -> Sequence[Example]:
        """Ordered by the hash of the text and then by id, so never by arrival."""
        if self._examples is None:
            raise PluginError("after `fit`, a classifier may only look up the schemes that it has named")
        return self._examples

    def first(self, limit: int, size: SampleSize) -> Sequence[Example]:
        """A sample from the head of `examples`, of at most `limit`."""
        head = self.examples()[:limit]
        return head[: size([len(example.text) for example in head])]

    def sample(self, characters: int | None = None) -> Sequence[Example]:
        """Ordered as `examples` are. It has all the copies of a text, or none."""
        limit = min(SAMPLE_DOCUMENTS, max(SAMPLE_CELLS // len(self.categories), _SAMPLE_FLOOR))
        if characters is None:
            characters = SAMPLE_CHARACTERS_FOR_SETS if self.stats.has_label_sets else SAMPLE_CHARACTERS
        sample = self.first(limit, up_to(characters, fewest=_SAMPLE_FLOOR))
        if len(sample) == self.stats.documents:
            return sample
        return [example for example in sample if example.text != sample[-1].text]

    @cached_property
    def stats(self) -> CorpusStats:
        return CorpusStats().with_examples(self.examples())

    @property
    def schemes_in_memory(self) -> set[Scheme]:
        return set(self._counts)

    def counts(self, scheme: Scheme) -> Counts:
        self.load([scheme])
        return self._counts[scheme]

    def load(self, schemes: Iterable[Scheme]) -> None:
        """Bring these schemes into memory. Those that share a unit are tokenised once."""
        if missing := [scheme for scheme in schemes if scheme not in self._counts]:
            self._counts |= self._count(missing)

    def lookup(self, scheme: Scheme, ngrams: Ngrams) -> Counts:
        return self.counts(scheme).select(ngrams)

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

    def cached(self, key: str, compute: Callable[[], State], reorder: Reorder | None, owner: Owner) -> State:
        """With `reorder`, a store keeps the state when a category is renamed."""
        if key not in self._states:
            self._states[key] = compute()
        return self._states[key]

    def keep_counts(self, schemes: Set[Scheme]) -> None:
        """Free the counts of all the other schemes."""
        self._counts = {scheme: counts for scheme, counts in self._counts.items() if scheme in schemes}

    def forget_vectors(self) -> None:
        self.vector_index, self._vectors = VectorIndex(), {}

    def keep_states(self, latest: int) -> None:
        self._states = dict(list(self._states.items())[-latest:])

    def _count(self, schemes: Sequence[Scheme]) -> Mapping[Scheme, Counts]:
        return count_by_category(self.examples(), schemes, len(self.categories))


class Loaded(TrainingData):
    """What other training data had in memory at one moment. It needs no connection, and never changes."""

    self_contained = True

    def __init__(self, original: TrainingData) -> None:
        super().__init__(original.categories, original.sizes, original)
        self.stats = original.stats

    def counts(self, scheme: Scheme) -> Counts:
        return self._counts[scheme] if scheme in self._counts else self._count([scheme])[scheme]

    def cached(self, key: str, compute: Callable[[], State], reorder: Reorder | None, owner: Owner) -> State:
        return self._states[key] if key in self._states else compute()


class InMemory(TrainingData):
    """Needs no database, and can be sent to a worker."""

    def __init__(self, categories: Sequence[str], examples: Sequence[Example]) -> None:
        super().__init__(categories, _sizes(examples, len(categories)))
        self._examples = examples

    @staticmethod
    def of(documents: Iterable[Document]) -> "InMemory":
        """The same categories and order as a store of these documents has."""
        documents = list(documents)
        spellings: dict[str, Counter[str]] = {}
        for label in chain.from_iterable(document.labels for document in documents):
            spellings.setdefault(label_key(label), Counter())[label] += 1
        categories = sorted(map(usual_spelling, spellings.values()))
        column = {label_key(name): index for index, name in enumerate(categories)}
        examples = [
            Example(d.id or id_for(d.text), d.text, tuple(sorted({column[label_key(x)] for x in d.labels})))
            for d in documents
        ]
        return InMemory(categories, sorted(examples, key=lambda example: (digest(example.text), example.id)))

    def extended(
        self, categories: Sequence[str], columns: Sequence[int], new: Sequence[Example]
    ) -> "InMemory":
        """With more documents, of which only the new are counted. `columns` places today's categories."""
        old = [e._replace(labels=tuple(columns[label] for label in e.labels)) for e in self.examples()]
        both = InMemory(categories, sorted([*old, *new], key=lambda e: (digest(e.text), e.labels)))
        both.vector_index = VectorIndex(self.vector_index)
        for scheme, added in count_by_category(new, list(self._counts), len(categories)).items():
            before = self._counts[scheme].regroup([[(column, 1)] for column in columns], len(categories))
            both._counts[scheme] = Counts.total([before, added])
        return both


class Without(TrainingData):
    """Training data as it would be had some of its documents never been added. Counts are subtracted."""

    def __init__(self, whole: TrainingData, held_out: Sequence[Example]) -> None:
        sizes = whole.sizes - _sizes(held_out, len(whole.categories))
        #: The column in `whole` of each category that is left.
        self.columns = np.flatnonzero(sizes)
        self.whole_width = len(whole.categories)
        super().__init__([whole.categories[column] for column in self.columns], sizes[self.columns])
        self._whole, self.vector_index = whole, whole.vector_index
        self._renumbered = np.cumsum(sizes > 0, dtype=np.int32) - 1
        self.held_out = held_out
        self._held_ids = {example.id for example in held_out}
        self._taken: dict[Scheme, Counts] = {}
        #: The held-out texts in chunks. Scoring these very objects reuses their counts.
        self.batches = [(chunk, Texts(e.text for e in chunk)) for chunk in chunks(held_out, lambda e: e.text)]

    def examples(self) -> Sequence[Example]:
        return self._left(self._whole.examples())

    def first(self, limit: int, size: SampleSize) -> Sequence[Example]:
        head = self._left(self._whole.first(limit + len(self.held_out), len))[:limit]
        return head[: size([len(example.text) for example in head])]

    @cached_property
    def stats(self) -> CorpusStats:
        return self._whole.stats.with_examples(self.held_out, -1)

    def _count(self, schemes: Sequence[Scheme]) -> Mapping[Scheme, Counts]:
        return {scheme: self._less(self._whole.counts(scheme), scheme).compact() for scheme in schemes}

    def lookup(self, scheme: Scheme, ngrams: Ngrams) -> Counts:
        return self._less(self._whole.lookup(scheme, ngrams), scheme)

    def totals(self, scheme: Scheme) -> Totals:
        whole, taken = self._whole.totals(scheme), self._held_counts(scheme)
        return Totals(
            (whole.counts - taken.column_sums)[self.columns],
            (whole.documents - taken.document_sums)[self.columns],
        )

    def load_vectors(self, encoder: Encoder) -> None:
        self._whole.vectors(encoder)

    def _less(self, counts: Counts, scheme: Scheme) -> Counts:
        left = counts.minus(self._held_counts(scheme))
        return replace(left, width=len(self.columns), columns=self._renumbered[left.columns])

    def _held_counts(self, scheme: Scheme) -> Counts:
        if scheme not in self._taken:
            width = self.whole_width
            parts = [_by_category(texts, scheme, chunk, width) for chunk, texts in self.batches]
            self._taken[scheme] = Counts.total(parts or [_by_category(Texts([]), scheme, [], width)])
        return self._taken[scheme]

    def _left(self, examples: Sequence[Example]) -> list[Example]:
        renumbered = self._renumbered.tolist()
        return [
            Example(example.id, example.text, tuple(renumbered[label] for label in example.labels))
            for example in examples
            if example.id not in self._held_ids
        ]


def count_by_category(
    examples: Sequence[Example], schemes: Sequence[Scheme], width: int
) -> Mapping[Scheme, Counts]:
    parts: dict[Scheme, list[Counts]] = {scheme: [] for scheme in schemes}
    with task("Counting", len(examples)) as advance:
        for chunk in list(chunks(examples, lambda example: example.text)) or [[]]:
            texts = Texts(example.text for example in chunk)
            for scheme, counted in parts.items():
                counted.append(_by_category(texts, scheme, chunk, width))
                texts.forget(scheme)
                # Merging when the newcomers outweigh the rest keeps both time and memory in proportion.
                if sum(len(part.values) for part in counted[1:]) > 3 * len(counted[0].values):
                    counted[:] = [Counts.total(counted)]
            advance(len(chunk))
    return {scheme: Counts.total(parts.pop(scheme)) for scheme in list(parts)}


def _by_category(texts: Texts, scheme: Scheme, examples: Sequence[Example], width: int) -> Counts:
    return texts.count(scheme).regroup([[(label, 1) for label in e.labels] for e in examples], width)


def _sizes(examples: Sequence[Example], width: int) -> Ints:
    labels = np.fromiter(chain.from_iterable(example.labels for example in examples), np.int64)
    return np.bincount(labels, minlength=width)

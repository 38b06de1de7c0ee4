"""Batches of texts, which are tokenised once per unit and counted once per scheme."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Protocol, TypeVar

import numpy as np

from ngstore.core.quoting.own import own_words
from ngstore.kernels import grouping
from ngstore.ngrams.arrays import Ints, starts_of
from ngstore.ngrams.schemes import Scheme, Unit
from ngstore.ngrams.sparse import Counts
from ngstore.ngrams.streams import Distinct, Stream
from ngstore.ngrams.vocabulary import Ngrams

T = TypeVar("T")

#: Counting a chunk takes about 60 bytes of memory per character.
CHUNK_CHARACTERS = 6_000_000
CHUNK_TEXTS = 20_000


#: A record's values by feature column. A column in which the record has no value is absent.
Features = Mapping[str, tuple[str, ...]]


class Record(Protocol):
    """A text with the values of its feature columns, such as an `Example`."""

    @property
    def text(self) -> str: ...

    @property
    def features(self) -> Features: ...


class Texts:
    """A batch of texts. Iterate over it for the strings, or call `count` for their n-gram counts."""

    #: If these texts have been counted as part of a larger batch, that batch and their rows in it.
    part_of: "tuple[Texts, Ints] | None" = None

    def __init__(self, texts: Iterable[str], features: Iterable[Features] | None = None) -> None:
        self._texts = list(texts)
        #: The values of each text's feature columns.
        self.features: Sequence[Features] = [{}] * len(self._texts) if features is None else list(features)
        #: The number of characters in each text.
        self.lengths: Ints = np.array(list(map(len, self._texts)), np.int64)
        self._streams: dict[tuple[Unit, bool], Stream] = {}
        self._sorted_streams: dict[tuple[Unit, bool], Stream] = {}
        self._distinct: dict[Scheme, Distinct] = {}
        self._ngrams: dict[Scheme, tuple[Ngrams, Ints]] = {}
        self._counts: dict[Scheme, Counts] = {}

    @staticmethod
    def of(records: Iterable[Record]) -> "Texts":
        """Return the texts of some records, with the values of their feature columns."""
        records = list(records)
        return Texts([record.text for record in records], [record.features for record in records])

    def __len__(self) -> int:
        return len(self._texts)

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __getitem__(self, index: int) -> str:
        return self._texts[index]

    def count(self, scheme: Scheme) -> Counts:
        """Count the n-grams of a scheme, with a row per distinct n-gram and a column per text."""
        if scheme not in self._counts:
            distinct, (ngrams, rows) = self.distinct(scheme), self.ngrams(scheme)
            starts, texts, values = grouping.by_text(distinct.starts, rows, distinct.counts, len(ngrams))
            documents = np.ones(len(texts), np.int8)
            self._counts[scheme] = Counts(ngrams, len(self), starts, texts, values, documents)
        return self._counts[scheme]

    def count_groups(
        self, scheme: Scheme, members: Sequence[Sequence[tuple[int, int]]], width: int
    ) -> Counts:
        """Return `count(scheme).regroup(members, width)`, without making the table of the texts."""
        triples = sorted((column, text, sign) for text, own in enumerate(members) for column, sign in own)
        if len(members) != len(self) or (triples and not 0 <= triples[0][0] <= triples[-1][0] < width):
            raise ValueError("each text needs a list of new columns, which are from 0 up to `width`")
        distinct, (ngrams, rows) = self.distinct(scheme), self.ngrams(scheme)
        matrix = np.array(triples, np.int32).reshape(-1, 3)
        arrays = grouping.by_group(distinct.starts, rows, distinct.counts, len(ngrams), matrix)
        counts = Counts(ngrams, width, *arrays)
        if counts.documents.all():
            return counts
        return counts.keep((counts.values != 0) | (counts.documents != 0))

    def most_frequent(self, scheme: Scheme, lengths: Sequence[int]) -> tuple[Ints, Ints, Ints]:
        """List the `lengths[t]` most frequent n-grams of each text t. Ties are in the order of the n-grams.

        Return the `offsets` of the texts' lists, and each listed n-gram's row in `ngrams` and count.
        """
        distinct = self.distinct(scheme)
        # A key has the negated count in its high half and the row in its low half.
        keys = np.multiply(distinct.counts, -(2**32), dtype=np.int64)
        keys += self.ngrams(scheme)[1]
        chosen = []
        for (first, last), length in zip(pairwise(distinct.starts.tolist()), lengths, strict=True):
            own = keys[first:last]
            if length < len(own):
                own.partition(length)
                own = own[:length]
            own.sort()
            chosen.append(own)
        listed = np.concatenate(chosen or [keys])
        return starts_of(chosen), listed & (2**32 - 1), -(listed >> 32)

    def distinct(self, scheme: Scheme) -> Distinct:
        """List each text's distinct n-grams. That is quicker than `count`, which also sorts them."""
        found = self._distinct.get(scheme)
        if found is None:
            found = self._distinct[scheme] = self._stream(scheme).distinct(scheme.n)
        return found

    def ngrams(self, scheme: Scheme) -> tuple[Ngrams, Ints]:
        """Return the n-grams of the whole batch, and the row among them of each pair of `distinct`."""
        if scheme not in self._ngrams:
            self._ngrams[scheme] = self._ngrams_at(scheme, self.distinct(scheme).firsts)
        return self._ngrams[scheme]

    @property
    def own(self) -> "Texts":
        """Return the batch without its quoted replies and signatures. If it has none, return it as it is."""
        return self._own or self

    @cached_property
    def _own(self) -> "Texts | None":
        own = own_words(self._texts)
        return None if own == self._texts else Texts(own, self.features)

    def take(self, rows: Iterable[int]) -> "Texts":
        """Return some of the texts, with the values of their feature columns."""
        rows = list(rows)
        return Texts([self._texts[row] for row in rows], [self.features[row] for row in rows])

    @property
    def schemes(self) -> list[Scheme]:
        """Return the schemes that have been counted so far."""
        return list(self._distinct)

    def forget(self, scheme: Scheme) -> None:
        """Free the counts of a scheme that will not be needed again."""
        for known in (self._distinct, self._ngrams, self._counts):
            known.pop(scheme, None)

    def occurrences(self, scheme: Scheme) -> Ints:
        """Return the row in `count(scheme)` of the n-gram at each position. The batch must hold one text."""
        places = np.arange(max(len(self._stream(scheme).tokens) - scheme.n + 1, 0))
        return self._ngrams_at(scheme, places)[1]

    def _ngrams_at(self, scheme: Scheme, places: Ints) -> tuple[Ngrams, Ints]:
        """Return the n-grams that begin at some places in a scheme's stream, and the row of each place."""
        key = scheme.unit, scheme.boundaries
        if key not in self._sorted_streams:
            self._sorted_streams[key] = self._stream(scheme).sorted()
        stream = self._sorted_streams[key]
        return Ngrams.at(stream.kind, stream.tokens, places, scheme.n, stream.words)

    def _stream(self, scheme: Scheme) -> Stream:
        """Return the texts' tokens for a scheme, tokenising them on first use."""
        key = scheme.unit, scheme.boundaries
        if key not in self._streams:
            column = scheme.column
            sources = self._texts if column is None else [own.get(column, ()) for own in self.features]
            self._streams[key] = Stream.of(sources, *key)
        return self._streams[key]


def chunks(
    items: Iterable[T], text_of: Callable[[T], str], characters: int | None = None
) -> Iterator[list[T]]:
    """Split `items` into consecutive lists whose texts are small enough to count in memory."""
    chunk: list[T] = []
    size = 0
    for item in items:
        chunk.append(item)
        size += len(text_of(item))
        if size >= (characters or CHUNK_CHARACTERS) or len(chunk) >= CHUNK_TEXTS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk

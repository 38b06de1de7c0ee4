"""Batches of texts, which are tokenised once per unit and counted once per scheme."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Protocol, TypeVar

import numpy as np

from ngstore.core.quoting import passages
from ngstore.ngrams import spelling
from ngstore.ngrams.arrays import Floats, Ints, Packing, densify, offsets, run_offsets
from ngstore.ngrams.schemes import Kind, Scheme, Unit
from ngstore.ngrams.sparse import Counts
from ngstore.ngrams.vocabulary import Ngrams, number_words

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

    def __init__(self, texts: Iterable[str], features: Iterable[Features] | None = None) -> None:
        self._texts = list(texts)
        #: The values of each text's feature columns.
        self.features: Sequence[Features] = [{}] * len(self._texts) if features is None else list(features)
        self._streams: dict[tuple[Unit, bool], _Stream] = {}
        self._counts: dict[Scheme, Counts] = {}
        #: For each entry of a scheme's counts, the place in its stream where the n-gram first occurs.
        self._firsts: dict[Scheme, Ints] = {}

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
            self._counts[scheme], self._firsts[scheme] = self._stream(scheme).count(scheme.n)
        return self._counts[scheme]

    def positions(self, scheme: Scheme) -> Floats:
        """Return, for each entry of `count(scheme)`, how many characters precede the n-gram in its text.

        A unit does not say where its tokens came from, so a text's tokens are taken to be equally long.
        """
        texts, starts = self.count(scheme).columns, self._stream(scheme).starts
        token_lengths = self.lengths / np.maximum(np.diff(starts), 1)
        return np.asarray((self._firsts[scheme] - starts[texts]) * token_lengths[texts])

    @cached_property
    def lengths(self) -> Ints:
        """Return the number of characters in each text."""
        return np.fromiter(map(len, self._texts), np.int64, len(self._texts))

    @property
    def own(self) -> "Texts":
        """Return the batch without its quoted replies and signatures. If it has none, return it as it is."""
        return self._own or self

    @cached_property
    def _own(self) -> "Texts | None":
        own = [
            "".join([passage.text for passage in passages(text) if passage.is_own]) for text in self._texts
        ]
        return None if own == self._texts else Texts(own, self.features)

    def take(self, rows: Iterable[int]) -> "Texts":
        """Return some of the texts, with the values of their feature columns."""
        rows = list(rows)
        return Texts([self._texts[row] for row in rows], [self.features[row] for row in rows])

    @property
    def schemes(self) -> list[Scheme]:
        """Return the schemes that have been counted so far."""
        return list(self._counts)

    def forget(self, scheme: Scheme) -> None:
        """Free the counts of a scheme that will not be needed again."""
        self._counts.pop(scheme, None)
        self._firsts.pop(scheme, None)

    def occurrences(self, scheme: Scheme) -> Ints:
        """Return the row in `count(scheme)` of the n-gram at each position. The batch must hold one text."""
        stream = self._stream(scheme)
        windows = np.stack(stream.windows(scheme.n), axis=1)
        return Ngrams.of(stream.kind, windows.astype(np.uint32))[1]

    def _stream(self, scheme: Scheme) -> "_Stream":
        """Return the texts' tokens for a scheme, tokenising them on first use."""
        key = scheme.unit, scheme.boundaries
        if key not in self._streams:
            column = scheme.column
            sources = self._texts if column is None else [own.get(column, ()) for own in self.features]
            self._streams[key] = _Stream.of(sources, *key)
        return self._streams[key]


@dataclass(frozen=True)
class _Stream:
    """The tokens of all the texts, concatenated. Tokens are numbered from 0 in byte order."""

    kind: Kind
    tokens: Ints
    #: What each token number stands for: a byte, a code point, or an index into `words`.
    alphabet: Ints
    words: Sequence[str]
    #: The place of each text's first token, followed by the number of tokens.
    starts: Ints

    @staticmethod
    def of(texts: Sequence[Any], unit: Unit, boundaries: bool) -> "_Stream":
        """Tokenise the texts, add boundary marks if they are wanted, and number the tokens."""
        pieces: Sequence[Any] = unit.tokenize(texts)
        words: list[str] = []
        tokens: Ints
        if unit.kind == "words":
            if boundaries:
                pieces = [[spelling.START, *piece, spelling.END] for piece in pieces]
            words, tokens = number_words(list(chain.from_iterable(pieces)), spelling.shorten)
            alphabet: Ints = np.arange(len(words))
        else:
            if unit.kind == "bytes":
                pieces = [piece.decode("latin-1") for piece in pieces]
            if boundaries:
                pieces = [spelling.START + piece + spelling.END for piece in pieces]
            alphabet, tokens = densify(spelling.code_points("".join(pieces)))
        starts = offsets(np.fromiter(map(len, pieces), np.int64, len(pieces)))
        return _Stream(unit.kind, tokens, alphabet.astype(np.uint32), words, starts)

    def windows(self, n: int) -> list[Ints]:
        """Return n shifted views of the tokens. View i holds token i of every n-gram."""
        size = max(len(self.tokens) - n + 1, 0)
        return [self.tokens[shift : shift + size] for shift in range(n)]

    def count(self, n: int) -> tuple[Counts, Ints]:
        """Count the n-grams of each text, and return the place where each entry's n-gram first occurs.

        Each occurrence is packed with its place into one key, so that sorting the keys puts an n-gram's
        occurrences together, in order.
        """
        windows, width = self.windows(n), len(self.starts) - 1
        size = len(windows[0])
        token_bits, place_bits = len(self.alphabet).bit_length(), max(size, width).bit_length()
        packing = Packing([*((window, token_bits) for window in windows), (np.arange(size), place_bits)])
        keys = packing.keys
        # N-grams that span two texts get the key -1, so that they sort first and can be sliced off.
        spanning = (self.starts[1:-1, None] - np.arange(1, n)).ravel()
        keys[spanning[(spanning >= 0) & (spanning < size)]] = -1
        keys.sort()
        keys = keys[keys.searchsorted(0) :]

        places = keys & ((1 << place_bits) - 1)
        texts = np.arange(width, dtype=np.int32).repeat(np.diff(self.starts))[places]
        keys += texts - places  # This swaps each key's place for its text, and keeps the keys sorted.
        entry_starts = run_offsets(keys)
        firsts = entry_starts[:-1]
        entries = keys[firsts] >> place_bits
        starts = run_offsets(entries)
        token_numbers = packing.unpack(entries[starts[:-1]] << place_bits)[:, :n]
        ngrams = Ngrams(self.kind, self.alphabet[token_numbers].astype(np.uint32, copy=False), self.words)
        values = np.diff(entry_starts).astype(np.int32)
        counts = Counts(
            ngrams, width, starts, texts[firsts], values, documents=np.ones(len(entries), np.int8)
        )
        return counts, places[firsts].astype(np.int32)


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

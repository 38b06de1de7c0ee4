"""Batches of texts, which are tokenised once per unit and counted once per scheme."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Protocol, TypeVar

import numpy as np

from ngstore.ngrams import spelling
from ngstore.ngrams.arrays import Ints, Packing, densify, run_offsets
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
            self._counts[scheme] = self._stream(scheme).count(scheme.n)
        return self._counts[scheme]

    @property
    def schemes(self) -> list[Scheme]:
        """Return the schemes that have been counted so far."""
        return list(self._counts)

    def forget(self, scheme: Scheme) -> None:
        """Free the counts of a scheme that will not be needed again."""
        self._counts.pop(scheme, None)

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
    #: The number of the text that each token belongs to.
    text_numbers: Ints
    #: The number of texts.
    width: int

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
        text_numbers = np.arange(len(pieces), dtype=np.int32).repeat(list(map(len, pieces)))
        return _Stream(unit.kind, tokens, alphabet.astype(np.uint32), words, text_numbers, len(pieces))

    def windows(self, n: int) -> list[Ints]:
        """Return n shifted views of the tokens. View i holds token i of every n-gram."""
        size = max(len(self.tokens) - n + 1, 0)
        return [self.tokens[shift : shift + size] for shift in range(n)]

    def count(self, n: int) -> Counts:
        """Count the n-grams of each text.

        Each occurrence is packed with its text's number into one key, so that sorting the keys and measuring
        the runs of equal ones gives the counts.
        """
        windows = self.windows(n)
        text_numbers = self.text_numbers[: len(windows[0])]
        token_bits, text_bits = len(self.alphabet).bit_length(), self.width.bit_length()
        packing = Packing([*((window, token_bits) for window in windows), (text_numbers, text_bits)])
        keys = packing.keys
        if self.width > 1 and n > 1:
            # N-grams that span two texts get the key -1, so that they sort first and can be sliced off.
            spanning = text_numbers != self.text_numbers[n - 1 :]
            keys[spanning] = -1
            keys.sort()
            keys = keys[np.count_nonzero(spanning) :]
        else:
            keys.sort()
        entry_starts = run_offsets(keys)
        entries = keys[entry_starts[:-1]]
        columns = entries.astype(np.int32)
        columns &= (1 << text_bits) - 1
        entries >>= text_bits
        starts = run_offsets(entries)
        token_numbers = packing.unpack(entries[starts[:-1]] << text_bits)[:, :n]
        ngrams = Ngrams(self.kind, self.alphabet[token_numbers].astype(np.uint32, copy=False), self.words)
        values = np.subtract(entry_starts[1:], entry_starts[:-1], out=np.empty(len(columns), np.int32))
        return Counts(ngrams, self.width, starts, columns, values, documents=np.ones(len(entries), np.int8))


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

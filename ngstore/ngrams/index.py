"""Searching for n-grams, each of which is encoded as a single sortable key."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngstore.kernels import SEED, sorting
from ngstore.kernels.lexicon import WordTable
from ngstore.kernels.lookup import KeyTable
from ngstore.ngrams.arrays import Ints


class Lexicon(list[str]):
    """A sorted list of words, in which a word's number is its position. Several tables can share one."""

    #: The last argument and result of `numbers`. A sweep looks the same batch up at every point, and
    #: translating its words is most of the cost of a look-up.
    _last_lookup: tuple[Sequence[str], NDArray[np.uint32]] = (), np.zeros(0, np.uint32)
    _table: WordTable | None = None

    def number(self, word: str) -> int:
        """Return the position of `word`, or the length of the list if it is absent."""
        number = bisect_left(self, word)
        return number if number < len(self) and self[number] == word else len(self)

    def numbers(self, words: Sequence[str]) -> NDArray[np.uint32]:
        """Return the `number` of each word."""
        last_words, numbers = self._last_lookup
        if words == last_words:
            return numbers
        # Binary search is quicker for a few words, because it avoids building a hash table of them all.
        if 8 * len(words) >= len(self):
            self.prepare()
        if self._table:
            numbers = self._table.numbers(list(words))
        else:
            numbers = np.fromiter(map(self.number, words), np.uint32, len(words))
        self._last_lookup = words, numbers
        return numbers

    def prepare(self) -> None:
        """Build the hash table that makes many calls of `numbers` quick."""
        if not self._table:
            self._table = WordTable(list(self), SEED)

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (list(self),)


@dataclass(frozen=True, eq=False)
class Index:
    """A search index over sorted n-grams.

    An n-gram's key is an integer that has its tokens as digits. If such integers would overflow, the keys are
    byte strings instead.
    """

    n: int
    #: The tokens in use, sorted. A token's digit is its position here plus 1, and an unknown token's is 0.
    alphabet: Ints
    #: The words that the tokens refer to. It is empty for bytes and characters.
    words: Sequence[str]
    #: The key of each n-gram, sorted.
    keys: NDArray[Any]

    @staticmethod
    def of(tokens: NDArray[np.uint32], words: Sequence[str]) -> "Index":
        """Build the index of a sorted matrix of tokens, which has a row per n-gram."""
        used = np.zeros(int(tokens.max(initial=0)) + 1, bool)
        used[tokens] = True
        unfilled = Index(tokens.shape[1], used.nonzero()[0], words, keys=np.zeros(0))
        return replace(unfilled, keys=unfilled._keys_of(tokens))

    def find(self, tokens: NDArray[np.uint32], words: Sequence[str]) -> Ints:
        """Return the position in the index of each row of `tokens`, or -1 where it is absent.

        For word n-grams, `words` is the list that `tokens` refers to.
        """
        if not len(self.keys):
            return np.full(len(tokens), -1)
        if words and words != self.words:
            tokens = self.lexicon.numbers(words)[tokens]
        keys = self._keys_of(tokens)
        rows = self.keys.searchsorted(keys)
        rows[self.keys.take(rows, mode="clip") != keys] = -1
        return rows

    @property
    def can_hash(self) -> bool:
        """Whether the keys are integers, as a `HashIndex` needs."""
        return self._has_integer_keys and len(self.keys) > 0

    def tokens(self) -> NDArray[np.uint32]:
        """Decode the keys into the matrix of tokens that the index was built from."""
        if not self._has_integer_keys:
            return self.keys.view(">u4").reshape(-1, self.n).astype(np.uint32)
        alphabet = np.append(0, self.alphabet).astype(np.uint32)  # The digits of known tokens begin at 1.
        return np.asarray(sorting.tokens_of(np.asarray(self.keys, np.int64), alphabet, self.n))

    @cached_property
    def lexicon(self) -> Lexicon:
        return self.words if isinstance(self.words, Lexicon) else Lexicon(self.words)

    def _keys_of(self, tokens: NDArray[np.uint32]) -> NDArray[Any]:
        """Encode each row of `tokens` as one key."""
        if not self._has_integer_keys:
            return np.ascontiguousarray(tokens, ">u4").view(f"S{4 * self.n}")[:, 0]
        return np.asarray(
            sorting.keys_of(np.asarray(tokens, np.uint32), self._digits, len(self.alphabet) + 1)
        )

    @cached_property
    def _digits(self) -> Ints:
        """Map each token to its digit. The last element is 0, and stands for all higher tokens."""
        digits = np.zeros(int(self.alphabet.max(initial=0)) + 2, np.int64)
        digits[self.alphabet] = np.arange(1, len(self.alphabet) + 1)
        return digits

    @cached_property
    def _has_integer_keys(self) -> bool:
        """Whether every key fits in an `int64`."""
        return bool((len(self.alphabet) + 1) ** self.n < 2**63)


class HashIndex:
    """A hash table over an index. It takes a while to build, and then finds n-grams without sorting them."""

    def __init__(self, index: Index) -> None:
        keys = np.ascontiguousarray(index.keys, np.int64)
        self._table = KeyTable(keys, index.n, index._digits, len(index.alphabet) + 1, SEED)
        self._lexicon = index.lexicon
        self._lexicon.prepare()

    def find(self, tokens: NDArray[np.uint32], words: Sequence[str], firsts: Ints) -> NDArray[np.int32]:
        """Return the row of the n-gram that begins at each of `firsts`, or -1 where it is absent."""
        rows: NDArray[np.int32] = self._table.rows_of(
            tokens, firsts, self._lexicon.numbers(words) if words else None
        )
        return rows

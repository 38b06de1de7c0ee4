"""A set of distinct n-grams, held as a sorted matrix of token numbers."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, repeat
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ngstore.ngrams import spelling
from ngstore.ngrams.arrays import Bools, Ints, Packing, densify, run_lengths, run_offsets, stable_order
from ngstore.ngrams.schemes import Kind

# A sweep makes the same large search at every point, so its result lives as long as both sides do.
_WORTH_REMEMBERING = 10_000
_found: WeakKeyDictionary["Ngrams", WeakKeyDictionary["Ngrams", dict[object, Ints]]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Ngrams:
    """Distinct n-grams of one length, in the order of their tokens' raw bytes."""

    kind: Kind
    #: A row per n-gram: bytes, code points, or indices into `words`.
    tokens: NDArray[np.uint32]
    #: The sorted words that `tokens` refers to; empty for bytes and characters.
    words: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def n(self) -> int:
        return int(self.tokens.shape[1])

    def take(self, rows: Ints | Bools | slice) -> "Ngrams":
        """Some of the n-grams. `rows` must be in ascending order."""
        return Ngrams(self.kind, self.tokens[rows], self.words)

    def tidied(self) -> "Ngrams":
        """The same n-grams, without the words that none of them uses."""
        if self.kind != "words":
            return self
        used, tokens = densify(self.tokens)
        return Ngrams(self.kind, tokens.astype(np.uint32), [self.words[index] for index in used.tolist()])

    def spell(self, rows: Ints | slice = slice(None)) -> list[str]:
        """Each n-gram as it is stored and shown; or those of `rows`, in any order."""
        chosen = Ngrams(self.kind, self.tokens[rows], self.words).tidied()
        if self.kind != "words":
            return spelling.spell_symbols(chosen.tokens, are_bytes=self.kind == "bytes")
        words = np.array(spelling.spell_words(chosen.words), object)
        return list(map(" ".join, zip(*words[chosen.tokens.T].tolist(), strict=True)))

    def find(self, others: "Ngrams", part: slice = slice(None)) -> Ints:
        """The row here of each of the `others`, or of a `part` of its tokens; -1 where it is absent."""
        if len(others) < _WORTH_REMEMBERING:
            return self._search(others, part)
        known = _found.setdefault(others, WeakKeyDictionary()).setdefault(self, {})
        if (key := part.indices(others.n)) not in known:
            known[key] = self._search(others, part)
            known[key].flags.writeable = False
        return known[key]

    def _search(self, others: "Ngrams", part: slice) -> Ints:
        wanted = others.tokens[:, part]
        if not len(self):
            return np.full(len(wanted), -1)
        if others.words is not self.words and self.kind == "words":
            wanted = self._word_numbers(others.words)[wanted]
        keys = self._sort_keys(wanted)
        rows = np.minimum(self._keys.searchsorted(keys), len(self) - 1)
        return np.where(self._keys[rows] == keys, rows, -1)

    def starts_text(self) -> Bools:
        """Which n-grams begin with the mark that precedes a text."""
        mark = self._word_number(spelling.START) if self.kind == "words" else ord(spelling.START)
        return np.equal(self.tokens[:, 0], mark)

    def _word_numbers(self, words: Sequence[str]) -> NDArray[np.uint32]:
        # A dictionary of all the words is quicker than a search for each, once there are enough to repay it.
        if 8 * len(words) < len(self.words):
            return np.fromiter(map(self._word_number, words), np.uint32)
        return np.fromiter(map(self._numbers.get, words, repeat(len(self.words))), np.uint32)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    def _word_number(self, word: str) -> int:
        number = bisect_left(self.words, word)
        return number if number < len(self.words) and self.words[number] == word else len(self.words)

    @cached_property
    def _keys(self) -> NDArray[Any]:
        return self._sort_keys(self.tokens)

    @cached_property
    def _digits(self) -> NDArray[np.uint32]:
        """By token: its place from 1 among those used here, else 0. The last is for every higher token."""
        used = np.zeros(int(self.tokens.max()) + 2, bool)
        used[self.tokens] = True
        return np.asarray(used.cumsum() * used, np.uint32)

    def _sort_keys(self, tokens: NDArray[np.uint32]) -> NDArray[Any]:
        """A value per row that compares as the rows do: an integer if one can hold it, else a string."""
        if self._base**self.n >= 2**63:
            return np.ascontiguousarray(tokens, ">u4").view(f"S{4 * self.n}")[:, 0]
        keys = np.zeros(len(tokens), np.int64)
        for column in self._digits.take(tokens.T, mode="clip"):
            keys *= self._base
            keys += column
        return keys

    @cached_property
    def _base(self) -> int:
        return int(self._digits.max()) + 1

    @staticmethod
    def of(kind: Kind, tokens: NDArray[np.uint32], words: Sequence[str] = ()) -> tuple["Ngrams", Ints]:
        """The distinct rows of `tokens`, and the place of each row among them."""
        alphabet, dense = densify(tokens)
        keys = Packing((column, len(alphabet).bit_length()) for column in dense.T).keys
        order = stable_order(keys)
        starts = run_offsets(keys[order])
        rows = np.empty(len(keys), np.int64)
        rows[order] = np.arange(len(starts) - 1).repeat(run_lengths(starts))
        return Ngrams(kind, tokens[order[starts[:-1]]], words), rows

    @staticmethod
    def union(parts: Sequence["Ngrams"]) -> tuple["Ngrams", list[Ints]]:
        """All the n-grams of `parts`, and the place of each part's among them."""
        words, numbers = number_words(list(chain.from_iterable(part.words for part in parts)))
        numbers_by_part = np.split(numbers, np.cumsum([len(part.words) for part in parts]))
        tokens = [
            renumber[part.tokens] if words else part.tokens
            for part, renumber in zip(parts, numbers_by_part, strict=False)
        ]
        ngrams, rows = Ngrams.of(parts[0].kind, np.concatenate(tokens), words)
        return ngrams, np.split(rows, np.cumsum([len(part) for part in parts[:-1]], dtype=np.int64))

    @staticmethod
    def read(kind: Kind, n: int, joined: bytes | None) -> tuple["Ngrams", Ints]:
        """Like `of`, from spellings with a NUL between each two, or from None for no spellings."""
        if joined is None:
            return Ngrams.of(kind, np.zeros((0, n), np.uint32))
        if kind != "words":
            tokens = spelling.read_symbols(joined, n, are_bytes=kind == "bytes")
            # An n-gram comes once for each category that has it, and only the first need be sorted.
            starts = run_offsets(tokens.view(f"S{tokens.itemsize * n}")[:, 0])
            ngrams, rows = Ngrams.of(kind, tokens[starts[:-1]])
            return ngrams, rows.repeat(run_lengths(starts))
        words, numbers = number_words(joined.replace(b" ", b"\0").decode().split("\0"), spelling.read_word)
        return Ngrams.of(kind, numbers.reshape(-1, n), words)


def number_words(
    occurrences: list[str], normalise: Callable[[str], str] | None = None
) -> tuple[list[str], NDArray[np.uint32]]:
    """The distinct words in order, and the number of each occurrence among them."""
    # Each occurrence costs one dictionary look-up, all within C; a new word draws the next number.
    arrivals: dict[str, int] = defaultdict(count().__next__)
    by_arrival = np.fromiter(map(arrivals.__getitem__, occurrences), np.int32, len(occurrences))
    distinct = list(map(normalise, arrivals) if normalise else arrivals)
    order = sorted(range(len(distinct)), key=distinct.__getitem__)
    numbers = np.empty(len(order), np.uint32)
    numbers[order] = np.arange(len(order))
    return [distinct[index] for index in order], numbers[by_arrival]

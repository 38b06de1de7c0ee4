"""Sets of distinct n-grams, each held as a sorted matrix of token numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ngstore.kernels import SEED, grouping, pairing, sorting, tables
from ngstore.ngrams import spelling
from ngstore.ngrams.arrays import Bools, Ints, densify, run_lengths, run_offsets, sort_keys
from ngstore.ngrams.index import Index
from ngstore.ngrams.schemes import Kind
from ngstore.ngrams.words import Words


@dataclass(frozen=True, eq=False)
class Ngrams:
    """Distinct n-grams of one length, sorted by the raw bytes of their tokens."""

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
        """Return a subset of the n-grams. `rows` must be in ascending order."""
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            # This is several times faster than indexing a matrix with a mask.
            return Ngrams(self.kind, self.tokens.compress(rows, axis=0), self.words)
        return Ngrams(self.kind, self.tokens[rows], self.words)

    def tidied(self) -> "Ngrams":
        """Return the same n-grams with unused words dropped from `words`."""
        if self.kind != "words":
            return self
        used, tokens = densify(self.tokens)
        return Ngrams(self.kind, tokens.view(np.uint32), list(map(self.words.__getitem__, used.tolist())))

    def spell(self, rows: Ints | slice = slice(None)) -> list[str]:
        """Return the n-grams as text, as they are stored and shown. `rows` selects some, in any order."""
        chosen = Ngrams(self.kind, self.tokens[rows], self.words).tidied()
        if self.kind != "words":
            return spelling.spell_symbols(chosen.tokens, are_bytes=self.kind == "bytes")
        words = np.array(spelling.spell_words(chosen.words), object)
        return list(map(" ".join, zip(*words[chosen.tokens.T].tolist(), strict=True)))

    def find(self, others: "Ngrams", part: slice = slice(None)) -> Ints:
        """Return the row of each of the `others` in this set, or -1 where it is absent.

        `part` selects the tokens of `others` to search for, such as each n-gram's prefix.
        """
        tokens = others.tokens[:, part]
        is_comparable = self.kind != "words" or others.words is self.words
        are_sorted = part.start is None and part.step is None
        # Merging needs no index, but it reads the whole set, so it is only for a large search.
        if is_comparable and are_sorted and tokens.shape[1] == self.n and 16 * len(others) > len(self):
            arrays = (np.ascontiguousarray(x, np.uint32) for x in (self.tokens, tokens))
            return np.asarray(pairing.find_sorted(*arrays))
        return self.index.find(tokens, others.words)

    @cached_property
    def index(self) -> Index:
        """Build the search index that `find` uses."""
        return Index.of(self.tokens, self.words)

    def starts_text(self) -> Bools:
        """Return a mask of the n-grams that begin with the start-of-text mark."""
        mark = self.index.lexicon.number(spelling.START) if self.kind == "words" else ord(spelling.START)
        return np.equal(self.tokens[:, 0], mark)

    @staticmethod
    def indexed_by(kind: Kind, index: Index) -> "Ngrams":
        """Recover the n-grams from an index, and keep that index for their searches."""
        ngrams = Ngrams(kind, index.tokens(), index.words)
        vars(ngrams)["index"] = index
        return ngrams

    @staticmethod
    def of(kind: Kind, tokens: NDArray[np.uint32], words: Sequence[str] = ()) -> tuple["Ngrams", Ints]:
        """Return the distinct rows of `tokens`, and the position of each input row among them."""
        n, flat = tokens.shape[1], np.ascontiguousarray(tokens, np.uint32).ravel()
        return Ngrams.at(kind, flat, np.arange(0, len(flat), n), n, words)

    @staticmethod
    def at(
        kind: Kind, tokens: NDArray[np.uint32], places: Ints, n: int, words: Sequence[str] = ()
    ) -> tuple["Ngrams", NDArray[np.int32]]:
        """Return the distinct n-grams that begin at these places in `tokens`, and the row of each place."""
        if len(tokens) >= 2**31 or places.min(initial=0) < 0 or places.max(initial=-n) + n > len(tokens):
            raise ValueError("each n-gram must lie within the tokens, of which there are fewer than 2**31")
        places = np.ascontiguousarray(places, np.int32)
        digits = sorting.mark_used(tokens, int(tokens.max(initial=0)) + 1).cumsum(dtype=np.uint32)
        base = int(digits[-1]) + 1
        # A key has tokens as its digits. If they do not all fit, the rank of those so far stands for them.
        keys, ranks, done = np.zeros(len(places), np.int64), 1, 0
        while True:
            length = 1
            while done + length < n and ranks * base ** (length + 1) < 2**63:
                length += 1
            sorting.append_digits(keys, tokens[done:], places, length, digits, base)
            rows, firsts = _dense_ranks(keys)
            done += length
            if done >= n:
                break
            keys, ranks = rows.astype(np.int64), len(firsts) + 1
        return Ngrams(kind, sorting.ngrams_at(tokens, sorting.gather(places, firsts), n), words), rows

    @staticmethod
    def union(parts: Sequence["Ngrams"]) -> tuple["Ngrams", list[Ints]]:
        """Return the union of several sets, and the rows that each set's n-grams have in it."""
        if len(parts) == 1:
            return parts[0], [np.arange(len(parts[0]), dtype=np.int32)]
        half = len(parts) // 2
        (first, first_rows), (second, second_rows) = Ngrams.union(parts[:half]), Ngrams.union(parts[half:])
        united, *places = first.united(second)
        return united, [
            place.take(rows)
            for place, own in zip(places, (first_rows, second_rows), strict=True)
            for rows in own
        ]

    def united(self, other: "Ngrams") -> tuple["Ngrams", NDArray[np.int32], NDArray[np.int32]]:
        """Merge two sets in linear time. Return the union, and each set's rows in it."""
        if other is self:
            rows = np.arange(len(self), dtype=np.int32)
            return self, rows, rows
        if (self.kind, self.n) != (other.kind, other.n):
            raise ValueError("only n-grams of one kind and length can be united")
        words, ours, theirs = self.words, self.tokens, other.tokens
        if self.kind == "words" and other.words is not words:
            words, our_numbers, their_numbers = tables.unite_words(list(words), list(other.words))
            ours, theirs = our_numbers.take(ours), their_numbers.take(theirs)
        tokens, our_rows, their_rows = tables.unite(
            *(np.ascontiguousarray(x, np.uint32) for x in (ours, theirs))
        )
        return Ngrams(self.kind, tokens, words), our_rows, their_rows

    @staticmethod
    def read(kind: Kind, n: int, joined: bytes | None) -> tuple["Ngrams", Ints]:
        """Parse NUL-separated spellings, and return what `of` returns for them. None means no spellings."""
        if joined is None:
            return Ngrams.of(kind, np.zeros((0, n), np.uint32))
        if kind != "words":
            tokens = spelling.read_symbols(joined, n, are_bytes=kind == "bytes")
            # An n-gram is repeated for each category that has it, so only the first of each run is sorted.
            starts = run_offsets(tokens.view(f"S{tokens.itemsize * n}")[:, 0])
            ngrams, rows = Ngrams.of(kind, tokens[starts[:-1]])
            return ngrams, rows.repeat(run_lengths(starts))
        words, numbers = number_words(joined.replace(b" ", b"\0").decode().split("\0"), spelling.read_word)
        return Ngrams.of(kind, numbers.reshape(-1, n), words)


def _dense_ranks(keys: NDArray[np.int64]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return each key's rank among the distinct keys, and each rank's first place. This overwrites `keys`."""
    # Most keys are repeats, and hashing them is quicker than sorting them.
    numbers, firsts = grouping.number_keys(keys, SEED)
    order = sort_keys(keys[: len(firsts)])[1]
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order), dtype=np.int32)
    return sorting.gather(ranks, numbers), sorting.gather(firsts, order)


def number_words(
    occurrences: list[str], normalise: Callable[[str], str] | None = None
) -> tuple[list[str], NDArray[np.uint32]]:
    """Return the sorted distinct words, and the index of each occurrence among them.

    `normalise` is applied once to each distinct word, before sorting.
    """
    numbered = Words.of([occurrences])
    words, numbers = sorted_words(list(map(normalise, numbered.distinct)) if normalise else numbered.distinct)
    return words, numbers[numbered.tokens]


def sorted_words(distinct: Sequence[str]) -> tuple[list[str], NDArray[np.uint32]]:
    """Sort distinct words, and return them with the new index of each."""
    order = sorted(range(len(distinct)), key=distinct.__getitem__)
    numbers = np.empty(len(order), np.uint32)
    numbers[order] = np.arange(len(order))
    return list(map(distinct.__getitem__, order)), numbers

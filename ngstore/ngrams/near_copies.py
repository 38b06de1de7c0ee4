"""Finding texts that are almost equal, without comparing every pair.

Similarity is the Jaccard index of their sets of character 5-grams. Each text gets a MinHash signature.
Sorted by a few of its values, alike texts come to stand together, so each text is compared with only its
neighbours, in each of several orders.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ngstore.core import unicode
from ngstore.ngrams.arrays import Ints
from ngstore.ngrams.texts import chunks
from ngstore.runtime.progress import task

_N = 5
_HASHES, _ORDERS, _HASHES_TO_AN_ORDER, _NEIGHBOURS = 64, 32, 8, 2
#: How far the signatures may fall short of the similarity: 2.5 standard errors.
_SLACK = 0.15
#: Small enough to stay in the processor's cache while it is hashed 64 times.
_CHUNK_CHARACTERS = 60_000
_NOT_A_WORD = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u2027\u3001\u3002]+")


def near_pairs(texts: Sequence[str], least: float) -> Iterator[tuple[int, int, float]]:
    """Enough pairs of at least this similarity to link the texts of each group, and that similarity."""
    signatures, leaders = _signatures(texts), list(range(len(texts)))
    shingles = lru_cache(maxsize=1_000)(lambda row: frozenset(_shingles(_plain(texts[row])).tolist()))

    def leader(row: int) -> int:
        while leaders[row] != row:
            leaders[row] = row = leaders[leaders[row]]
        return row

    for first, second in _candidates(signatures, least - _SLACK).tolist():
        if leader(first) != leader(second):
            ours, theirs = shingles(first), shingles(second)
            shared = len(ours & theirs)
            if (similarity := shared / (len(ours) + len(theirs) - shared)) >= least:
                leaders[leader(second)] = leader(first)
                yield first, second, similarity


def _plain(text: str) -> str:
    """Case, spacing and common punctuation do not count."""
    words = _NOT_A_WORD.sub(" ", unicode.casefold(text)).strip() or text
    return f" {words} ".ljust(_N)


def _shingles(text: str) -> Any:
    """A 32-bit hash for the n-gram that starts at each place."""
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)
    hashes = np.zeros(len(points) - _N + 1, np.uint64)
    for offset in range(_N):
        hashes = (hashes ^ points[offset : offset + len(hashes)]) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    return hashes.astype(np.uint32)


def _signatures(texts: Sequence[str]) -> Any:
    """A row for each hash function, and a column for each text."""
    factors = np.random.default_rng(0).integers(2**32, size=_HASHES, dtype=np.uint32) | np.uint32(1)
    parts = [np.zeros((_HASHES, 0), np.uint16)]
    with task("Comparing", len(texts)) as advance:
        for chunk in chunks(map(_plain, texts), lambda text: text, _CHUNK_CHARACTERS):
            ends = np.cumsum([len(text) for text in chunk])
            across = (ends[:-1, None] - np.arange(1, _N)).ravel()  # the n-grams that run into the next text
            hashes = np.delete(_shingles("".join(chunk)), across)
            starts = np.append(0, ends[:-1]) - (_N - 1) * np.arange(len(chunk))
            least = np.array([np.minimum.reduceat(hashes * factor, starts) for factor in factors])
            parts.append((least >> 4).astype(np.uint16))
            advance(len(chunk))
    return np.hstack(parts)


def _candidates(signatures: Any, least: float) -> Ints:
    """The pairs of neighbours whose signatures agree in this share of their values, in order."""
    generator, by_text = np.random.default_rng(0), np.ascontiguousarray(signatures.T)
    found = []
    for _ in range(_ORDERS):
        order = np.lexsort(signatures[generator.choice(_HASHES, _HASHES_TO_AN_ORDER, replace=False)])
        ordered = by_text[order]
        for step in range(1, _NEIGHBOURS + 1):
            close = np.flatnonzero(
                np.count_nonzero(ordered[:-step] == ordered[step:], axis=1) >= least * _HASHES
            )
            first, second = np.sort([order[close], order[close + step]], axis=0)
            found.append(first * len(by_text) + second)
    return np.stack(np.divmod(np.unique(np.concatenate(found)), max(len(by_text), 1)), axis=1)

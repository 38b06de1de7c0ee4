"""Near-duplicate detection that does not compare every pair of texts.

The similarity of two texts is the Jaccard index of their sets of character 5-grams (shingles). Each text gets
a MinHash signature. Sorting the texts by a few values of their signatures puts similar texts next to each
other, so each text is compared only with its neighbours in several such sort orders.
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

_SHINGLE = 5
_HASHES = 64
_SORT_ORDERS = 32
_HASHES_PER_ORDER = 8
_NEIGHBOURS = 2
#: The signatures' estimate may be this far below the similarity, which is 2.5 standard errors.
_SLACK = 0.15
#: A chunk of this size stays in the processor's cache while all the hash functions are applied.
_CHUNK_CHARACTERS = 60_000
_NOT_A_WORD = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u2027\u3001\u3002]+")


def near_pairs(texts: Sequence[str], least: float) -> Iterator[tuple[int, int, float]]:
    """Yield `(first, second, similarity)` for pairs of texts whose similarity is at least `least`.

    A pair is skipped if earlier pairs already connect its two texts, so the pairs form a spanning tree of
    each group of near-duplicates.
    """
    signatures, parents = _signatures(texts), list(range(len(texts)))
    shingles = lru_cache(maxsize=1_000)(lambda row: frozenset(_shingles(_normalise(texts[row])).tolist()))

    def root(row: int) -> int:
        """Return the text that represents this text's group, by union-find with path halving."""
        while parents[row] != row:
            parents[row] = parents[parents[row]]
            row = parents[row]
        return row

    for first, second in _candidates(signatures, least - _SLACK).tolist():
        if root(first) != root(second):
            ours, theirs = shingles(first), shingles(second)
            shared = len(ours & theirs)
            if (similarity := shared / (len(ours) + len(theirs) - shared)) >= least:
                parents[root(second)] = root(first)
                yield first, second, similarity


def _normalise(text: str) -> str:
    """Remove differences of case, spacing and common punctuation, and pad the text to one shingle."""
    words = _NOT_A_WORD.sub(" ", unicode.casefold(text)).strip() or text
    return f" {words} ".ljust(_SHINGLE)


def _shingles(text: str) -> Any:
    """Return a 32-bit hash of the shingle that starts at each position of the text."""
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)
    hashes = np.zeros(len(points) - _SHINGLE + 1, np.uint64)
    for offset in range(_SHINGLE):
        hashes = (hashes ^ points[offset : offset + len(hashes)]) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    return hashes.astype(np.uint32)


def _signatures(texts: Sequence[str]) -> Any:
    """Compute the MinHash signatures, with a row per hash function and a column per text."""
    factors = np.random.default_rng(0).integers(2**32, size=_HASHES, dtype=np.uint32) | np.uint32(1)
    parts = [np.zeros((_HASHES, 0), np.uint16)]
    with task("Comparing", len(texts)) as advance:
        for chunk in chunks(map(_normalise, texts), lambda text: text, _CHUNK_CHARACTERS):
            ends = np.cumsum([len(text) for text in chunk])
            # Shingles that run from one text into the next are dropped.
            across = (ends[:-1, None] - np.arange(1, _SHINGLE)).ravel()
            hashes = np.delete(_shingles("".join(chunk)), across)
            starts = np.append(0, ends[:-1]) - (_SHINGLE - 1) * np.arange(len(chunk))
            minima = np.array([np.minimum.reduceat(hashes * factor, starts) for factor in factors])
            parts.append((minima >> 4).astype(np.uint16))
            advance(len(chunk))
    return np.hstack(parts)


def _candidates(signatures: Any, min_agreement: float) -> Ints:
    """Return the sorted pairs of neighbours whose signatures agree in at least `min_agreement`."""
    generator, by_text = np.random.default_rng(0), np.ascontiguousarray(signatures.T)
    found = []
    for _ in range(_SORT_ORDERS):
        order = np.lexsort(signatures[generator.choice(_HASHES, _HASHES_PER_ORDER, replace=False)])
        ordered = by_text[order]
        for step in range(1, _NEIGHBOURS + 1):
            agreeing = np.count_nonzero(ordered[:-step] == ordered[step:], axis=1)
            close = np.flatnonzero(agreeing >= min_agreement * _HASHES)
            first, second = np.sort([order[close], order[close + step]], axis=0)
            found.append(first * len(by_text) + second)
    return np.stack(np.divmod(np.unique(np.concatenate(found)), max(len(by_text), 1)), axis=1)

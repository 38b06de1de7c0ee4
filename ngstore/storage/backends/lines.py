"""Formatting many n-grams with their numbers as one text, such as JSON, which a database then parses."""

import json
from collections.abc import Callable, Iterator

import numpy as np

from ngstore.kernels import formatting
from ngstore.ngrams import spelling
from ngstore.ngrams.arrays import Ints, densify, starts_of
from ngstore.ngrams.sparse import Counts
from ngstore.ngrams.vocabulary import Ngrams

#: A function that escapes some spellings for a format, and joins them with NULs.
Escape = Callable[[list[str]], str]

_NGRAMS_PER_SLAB = 1_000_000
_ENTRIES_PER_BATCH = 10_000


def for_json(spellings: list[str]) -> str:
    """Escape spellings for use inside JSON strings."""
    return json.dumps(spellings, ensure_ascii=False, separators=("\0", ":"))[2:-2].replace('"\0"', "\0")


class Lines:
    """Formats lines that each hold one of a set's n-grams. A token is spelt and escaped only once."""

    def __init__(self, ngrams: Ngrams, escape: Escape) -> None:
        tokens: Ints
        if ngrams.kind == "bytes":
            # How a byte is spelt depends on its neighbours, so each n-gram counts as one token.
            spelt, tokens = ngrams.spell(), np.arange(len(ngrams))[:, None]
        else:
            used, tokens = densify(ngrams.tokens)
            if ngrams.kind == "words":
                spelt = spelling.spell_words(list(map(ngrams.words.__getitem__, used.tolist())))
            else:
                spelt = spelling.spell_symbols(used.astype(np.uint32)[:, None], are_bytes=False)
        self._tokens = np.ascontiguousarray(tokens, np.uint32)
        self._spaced = ngrams.kind == "words"
        joined = f"{escape(spelt)}\0".encode() if spelt else b""
        ends = np.flatnonzero(np.frombuffer(joined, np.uint8) == 0)
        self._pieces = joined.replace(b"\0", b"")
        self._starts = np.append(0, ends - np.arange(len(ends)))

    def format(self, template: str, rows: Ints, *numbers: Ints) -> tuple[bytes, Ints]:
        """Return a line for each of `rows` in UTF-8, and the `offsets` of the lines.

        `template` has a `%` for the row's n-gram, and then one for each array of numbers.
        """
        fixed = template.encode().split(b"%")
        matrix = np.array(numbers, np.int64).reshape(len(fixed) - 2, len(rows))
        if len(rows) and not 0 <= rows.min() <= rows.max() < len(self._tokens):
            raise IndexError("a line's n-gram is not in the set")
        pieces = np.frombuffer(b"".join([self._pieces, *fixed]), np.uint8)
        starts = np.append(self._starts[:-1], starts_of(fixed) + len(self._pieces))
        rows = np.ascontiguousarray(rows, np.int64)
        text, line_starts = formatting.lines(pieces, starts, self._tokens, rows, matrix, self._spaced)
        return text, line_starts


def entry_batches(counts: Counts, escape: Escape) -> Iterator[tuple[Lines, Ints, list[Ints]]]:
    """Yield a table's entries in batches: a formatter, the entries' rows in it, and their `entry_arrays`."""
    for slab in counts.slabs(_NGRAMS_PER_SLAB):
        lines = Lines(slab.ngrams, escape)
        for first in range(0, len(slab.values), _ENTRIES_PER_BATCH):
            batch = slice(first, first + _ENTRIES_PER_BATCH)
            yield lines, slab.rows[batch], [array[batch] for array in slab.entry_arrays()]

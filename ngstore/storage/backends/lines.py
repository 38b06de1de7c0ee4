"""Formatting many n-grams with their numbers as one text, such as JSON, which a database then parses."""

import json
import re
from collections.abc import Callable, Iterator

import numpy as np

from ngstore.kernels import formatting, sorting
from ngstore.ngrams import spelling
from ngstore.ngrams.arrays import Ints, offsets, starts_of
from ngstore.ngrams.sparse import Counts
from ngstore.ngrams.vocabulary import Ngrams

#: A function that escapes spellings in UTF-8 for a format. NULs separate them, and must stay as they are.
Escape = Callable[[bytes], bytes]

_JSON_CONTROLS = re.compile(rb"[\x01-\x1f]")
_NGRAMS_PER_SLAB = 1_000_000
_ENTRIES_PER_BATCH = 10_000


def for_json(spellings: bytes) -> bytes:
    """Escape spellings for use inside JSON strings."""
    escaped = spellings.replace(b"\\", rb"\\").replace(b'"', rb"\"")
    return _JSON_CONTROLS.sub(lambda control: json.dumps(control[0].decode())[1:-1].encode(), escaped)


class Lines:
    """Formats lines that each hold one of a set's n-grams. A token is spelt and escaped only once."""

    def __init__(self, ngrams: Ngrams, escape: Escape) -> None:
        tokens = np.ascontiguousarray(ngrams.tokens, np.uint32)
        if ngrams.kind == "bytes":
            tokens = formatting.mark_whole_characters(tokens)
        is_used = sorting.mark_used(tokens.ravel(), int(tokens.max(initial=0)) + 1)
        used = is_used.nonzero()[0]
        joined = np.frombuffer(escape(_spell_tokens(ngrams, used)), np.uint8)
        lengths = np.zeros(len(is_used), np.int64)
        lengths[used] = np.diff(np.flatnonzero(joined == 0), prepend=-1) - 1
        self._tokens, self._spaced = tokens, ngrams.kind == "words"
        self._pieces = joined[joined != 0]
        self._starts = offsets(lengths)

    def format(self, template: str, rows: Ints, *numbers: Ints) -> tuple[bytes, Ints]:
        """Return a line for each of `rows` in UTF-8, and the `offsets` of the lines.

        `template` has a `%` for the row's n-gram, and then one for each array of numbers.
        """
        fixed = template.encode().split(b"%")
        matrix = np.array(numbers, np.int64).reshape(len(fixed) - 2, len(rows))
        if len(rows) and not 0 <= rows.min() <= rows.max() < len(self._tokens):
            raise IndexError("a line's n-gram is not in the set")
        text, line_starts = formatting.lines(
            self._pieces,
            self._starts,
            np.frombuffer(b"".join(fixed), np.uint8),
            starts_of(fixed),
            self._tokens,
            np.ascontiguousarray(rows, np.int64),
            matrix,
            self._spaced,
        )
        return text, line_starts


def _spell_tokens(ngrams: Ngrams, tokens: Ints) -> bytes:
    """Spell some ascending tokens of a set in UTF-8, with a NUL after each."""
    parts: list[int] = []
    if ngrams.kind == "words":
        spelt = spelling.spell_words(list(map(ngrams.words.__getitem__, tokens.tolist())))
    else:
        if ngrams.kind == "bytes":
            # A byte that is part of a whole character stands for itself, though it would be escaped if alone.
            is_part = tokens >= formatting.PART_OF_CHARACTER
            tokens, parts = tokens[~is_part], (tokens[is_part] - formatting.PART_OF_CHARACTER).tolist()
        spelt = spelling.spell_symbols(tokens.astype(np.uint32)[:, None], are_bytes=ngrams.kind == "bytes")
    return "\0".join([*spelt, ""]).encode() + b"".join(b"%c\0" % byte for byte in parts)


def entry_batches(counts: Counts, escape: Escape) -> Iterator[tuple[Lines, Ints, list[Ints]]]:
    """Yield a table's entries in batches: a formatter, the entries' rows in it, and their `entry_arrays`."""
    for slab in counts.slabs(_NGRAMS_PER_SLAB):
        lines = Lines(slab.ngrams, escape)
        for first in range(0, len(slab.values), _ENTRIES_PER_BATCH):
            batch = slice(first, first + _ENTRIES_PER_BATCH)
            yield lines, slab.rows[batch], [array[batch] for array in slab.entry_arrays()]

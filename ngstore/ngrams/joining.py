"""Stacking of tables from several schemes, so that one profile can hold n-grams of several lengths."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from ngstore.ngrams.arrays import Ints, offsets
from ngstore.ngrams.sparse import Table
from ngstore.ngrams.vocabulary import Ngrams

T = TypeVar("T", bound=Table)


def joined(tables: Sequence[T]) -> T:
    """Stack tables that have the same columns, one below the other.

    The result can `select` the rows of another table that was joined from the same schemes.
    """
    if len(tables) == 1:
        return tables[0]
    ngrams: Any = _JoinedNgrams([table.ngrams for table in tables])
    starts = offsets(np.concatenate([table.row_lengths for table in tables]))
    entries = map(np.concatenate, zip(*(table.entry_arrays() for table in tables), strict=True))
    return type(tables[0])(ngrams, tables[0].width, starts, *entries)


class _JoinedNgrams:
    """Several `Ngrams` end to end, with the methods of `Ngrams` that tables and profiles use."""

    def __init__(self, parts: Sequence[Ngrams]) -> None:
        self._parts = parts
        self._firsts = offsets(np.array(list(map(len, parts))))

    def __len__(self) -> int:
        return int(self._firsts[-1])

    def find(self, others: "_JoinedNgrams", part: slice = slice(None)) -> Ints:
        """Search each part for the n-grams of the matching part of `others`, like `Ngrams.find`."""
        found = []
        for ours, theirs, first in zip(self._parts, others._parts, self._firsts[:-1], strict=True):
            rows = ours.find(theirs, part)
            found.append(np.where(rows < 0, -1, rows + first))
        return np.concatenate(found)

    def spell(self, rows: Ints) -> list[str]:
        """Return the n-grams of `rows` as text."""
        spelt, part_of_row = np.empty(len(rows), object), self._firsts.searchsorted(rows, "right") - 1
        for number, part in enumerate(self._parts):
            spelt[part_of_row == number] = part.spell(rows[part_of_row == number] - self._firsts[number])
        return list(spelt)

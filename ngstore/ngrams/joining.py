"""Tables of several schemes, one below the other, so that one profile can hold n-grams of several lengths."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from ngstore.ngrams.arrays import Ints, offsets
from ngstore.ngrams.sparse import Table
from ngstore.ngrams.vocabulary import Ngrams

T = TypeVar("T", bound=Table)


def joined(tables: Sequence[T]) -> T:
    """The tables have the same columns. The result can `select` the rows of another that is joined alike."""
    if len(tables) == 1:
        return tables[0]
    ngrams: Any = _JoinedNgrams([table.ngrams for table in tables])
    starts = offsets(np.concatenate([table.row_lengths for table in tables]))
    entries = map(np.concatenate, zip(*(table.entry_arrays() for table in tables), strict=True))
    return type(tables[0])(ngrams, tables[0].width, starts, *entries)


class _JoinedNgrams:
    """As much of `Ngrams` as a table and a profile need."""

    def __init__(self, parts: Sequence[Ngrams]) -> None:
        self._parts = parts
        self._firsts = offsets(np.array(list(map(len, parts))))

    def __len__(self) -> int:
        return int(self._firsts[-1])

    def find(self, others: "_JoinedNgrams") -> Ints:
        found = (ours.find(theirs) for ours, theirs in zip(self._parts, others._parts, strict=True))
        return np.concatenate(
            [np.where(x < 0, -1, x + first) for x, first in zip(found, self._firsts, strict=False)]
        )

    def spell(self, rows: Ints) -> list[str]:
        spelt, owners = np.empty(len(rows), object), self._firsts.searchsorted(rows, "right") - 1
        for number, part in enumerate(self._parts):
            spelt[owners == number] = part.spell(rows[owners == number] - self._firsts[number])
        return list(spelt)

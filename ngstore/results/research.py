"""Distances, concordances and frequency tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Distance:
    """From `a`, in the place of a text, to `b`."""

    a: str
    b: str
    distance: float


@dataclass(frozen=True)
class Distances:
    """Between every two categories, or documents. Iterating over it gives each `Distance`."""

    model: str
    #: Of the categories, or the documents' ids.
    names: list[str]
    #: Each one's categories, with commas between them.
    groups: list[str]
    #: A square numpy array, from the row to the column.
    values: Any

    def __iter__(self) -> Iterator[Distance]:
        for a, row in zip(self.names, self.values, strict=True):
            yield from (Distance(a, b, x) for b, x in zip(self.names, row.tolist(), strict=True) if a != b)


@dataclass(frozen=True)
class Occurrence:
    """An n-gram where a document has it, with the text on each side."""

    document: str
    before: str
    match: str
    after: str


@dataclass(frozen=True)
class Matrix:
    """The documents by the corpus's most frequent n-grams."""

    ids: list[str]
    labels: list[list[str]]
    #: The most frequent first.
    ngrams: list[str]
    #: A numpy array, with a row a document and a column an n-gram.
    values: Any

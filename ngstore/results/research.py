"""Distances, concordances and frequency tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ngstore.results.base import Result, Tabular


@dataclass(frozen=True)
class Distance(Result):
    """The distance from `a` to `b`. An asymmetric measure treats `a` as the text and `b` as the category."""

    a: str
    b: str
    distance: float


@dataclass(frozen=True)
class Distances(Tabular):
    """The distances between all pairs of categories or documents. Iterating over it yields each pair."""

    model: str
    #: The names of the categories, or the ids of the documents.
    names: list[str]
    #: For each name, its categories joined by commas. Figures are coloured by these.
    groups: list[str]
    #: A square numpy array, in which `values[i, j]` is the distance from `names[i]` to `names[j]`.
    values: Any

    def __iter__(self) -> Iterator[Distance]:
        for a, row in zip(self.names, self.values, strict=True):
            for b, distance in zip(self.names, row.tolist(), strict=True):
                if a != b:
                    yield Distance(a, b, distance)


@dataclass(frozen=True)
class Occurrence(Result):
    """One occurrence of an n-gram in a document, with the text on each side of it."""

    document: str
    before: str
    match: str
    after: str


@dataclass(frozen=True)
class Matrix(Tabular):
    """A document-term matrix of the corpus's most frequent n-grams."""

    ids: list[str]
    labels: list[list[str]]
    #: The n-gram of each column, most frequent first.
    ngrams: list[str]
    #: A numpy array, with a row for each document and a column for each n-gram.
    values: Any

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Yield each document's id, labels and values. The n-grams "id" and "labels" get a backslash."""
        names = [f"\\{x}" if x in ("id", "labels") else x for x in self.ngrams]
        for id_, labels, values in zip(self.ids, self.labels, self.values, strict=True):
            yield {"id": id_, "labels": labels, **dict(zip(names, values.tolist(), strict=True))}

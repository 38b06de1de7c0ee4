"""Descriptions of what a store holds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ngstore.results.base import Compound, Result, Results, Tabular
from ngstore.results.columns import ColumnMapping

#: The texts that a search covers.
Among = Literal["all", "labelled", "waiting"]


@dataclass(frozen=True)
class Category(Result):
    """A category and its number of documents."""

    name: str
    documents: int


@dataclass(frozen=True)
class LengthBand(Result):
    """The number of documents that are from `shortest` to `longest` characters long."""

    shortest: int
    longest: int
    documents: int


@dataclass(frozen=True)
class SchemeSize(Result):
    """The size of the counts of one n-gram scheme, such as word bigrams."""

    unit: str
    #: The unit's options that are not at their defaults.
    variant: str
    n: int
    #: The number of distinct n-grams. For n = 1, this is the size of the vocabulary.
    ngrams: int
    occurrences: int
    #: The mean length of a document. A text that is too short for an n-gram counts as n - 1 tokens.
    tokens_per_document: float


@dataclass(frozen=True)
class Info(Compound):
    """A description of a store and its corpus."""

    store: str
    bytes: int
    revision: int
    documents: int
    default_model: str | None
    label_column: str | None
    #: The number of documents that have more than one label.
    several_labels: int
    #: The number of texts that more than one document has.
    duplicate_texts: int
    #: The number of duplicate texts whose copies have different labels.
    conflicting_texts: int
    categories: list[Category]
    #: The categories that have too few documents to be learnt.
    small_categories: list[str]
    lengths: list[LengthBand]
    schemes: list[SchemeSize]
    #: Whether erased text may still be in the database's files. `Store.compact` clears it.
    erasure_pending: bool
    mapping: ColumnMapping
    #: The number of texts that wait for a label.
    inbox: int


@dataclass(frozen=True)
class Status(Result):
    """A store's revision and sizes. They are all 0 if the store does not exist yet."""

    revision: int = 0
    documents: int = 0
    categories: int = 0
    inbox: int = 0
    erasure_pending: bool = False
    #: A random name that tells this store from any other, including its copies.
    identity: str | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class StoredText(Result):
    """A stored document. If it has no labels, it is a text in the inbox."""

    id: str
    text: str
    labels: list[str]
    source: str | None
    metadata: dict[str, Any] | None
    added_at: str | None


@dataclass(frozen=True)
class Search(Result):
    """A selection of records, which `Store.remove` and `Store.change_label` take in place of ids.

    The first four fields are the arguments of `Store.documents`.
    """

    words: str | None = None
    category: str | None = None
    metadata: Mapping[str, Any] | None = None
    among: Among = "all"
    #: Identifies the result that was seen. A change is refused if the search now has another result.
    fingerprint: str | None = None


@dataclass(frozen=True)
class MetadataCount(Result):
    """A metadata key or one of its values, and the number of records that have it."""

    name: str
    records: int


@dataclass(frozen=True)
class Found(Tabular):
    """One page of the results of a search, with the total number of matches."""

    _main_table = "documents"

    total: int
    documents: list[StoredText]
    #: For each id on the page, the start and the end of each part of its text that the words match.
    highlights: dict[str, list[tuple[int, int]]]
    #: The number of other ids whose saved answers match. They are not listed, but `remove` erases them.
    answers_only: int
    #: Selects exactly this result, on all of its pages.
    search: Search
    #: The metadata keys and values that equal the words in any case. Words do not search metadata, so a
    #: record with such a value is found only by a filter.
    in_metadata: list[tuple[str, str]]


@dataclass(frozen=True)
class Duplicate(Result):
    """A member of a group of documents whose texts are the same or almost the same."""

    group: int
    id: str
    current_labels: list[str]
    #: Whether the group's documents differ in their labels.
    conflict: bool
    #: True for the one document in each group that `remove_from` would keep.
    keep: bool
    #: The Jaccard similarity to the document that links this one to the group. It is 1 for an exact copy.
    similarity: float
    excerpt: str


@dataclass(frozen=True)
class ProfileRow(Result):
    """One n-gram of a category's or a document's profile."""

    unit: str
    variant: str
    n: int
    rank: int
    ngram: str
    count: int
    frequency: float


@dataclass(frozen=True)
class Distinctive(Result):
    """An n-gram that is more common in one category than in the others."""

    unit: str
    variant: str
    n: int
    ngram: str
    #: The share of the category's documents that contain the n-gram.
    share: float
    #: The share of the other categories' documents that contain it.
    share_elsewhere: float
    #: The log-likelihood ratio G² for the difference between the two shares.
    strength: float


@dataclass(frozen=True)
class Difference(Result):
    """A disagreement between what a store holds and a recount of its documents."""

    #: The part of the store that is wrong.
    part: str
    problem: str


class Rows(Results[dict[str, Any]]):
    """The rows of a query as dictionaries. A repeated column name is numbered, as in `count`, `count_2`."""

    def __init__(self, names: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
        self.columns: list[str] = []
        for name in names:
            unique_name, number = name, 1
            while unique_name in self.columns:
                number += 1
                unique_name = f"{name}_{number}"
            self.columns.append(unique_name)
        super().__init__(dict(zip(self.columns, row, strict=True)) for row in rows)

"""Descriptions of what a store holds."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Category:
    name: str
    documents: int


@dataclass(frozen=True)
class LengthBand:
    """Documents of `shortest` to `longest` characters."""

    shortest: int
    longest: int
    documents: int


@dataclass(frozen=True)
class SchemeSize:
    """How much one scheme has counted."""

    unit: str
    variant: str
    n: int
    #: Distinct n-grams; for n = 1, the unit's vocabulary.
    ngrams: int
    occurrences: int
    #: The mean. A text too short for an n-gram counts as one token short.
    tokens_per_document: float


@dataclass(frozen=True)
class ColumnMapping:
    """The reading options that a store remembers from `train`. An empty part goes by the usual names."""

    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    id_column: str | None = None
    keep_columns: tuple[str, ...] = ()
    label_separator: str | None = None
    unlabelled_as: str | None = None
    literal_labels: bool = False
    level_columns: tuple[str, ...] = ()
    #: Set if the store's labels are paths.
    path_separator: str | None = None
    html_columns: tuple[str, ...] = ()
    #: Pairs of a label as inputs give it and its name.
    label_names: tuple[tuple[str, str], ...] = ()
    #: The encoding that was given for a file with these columns.
    encoding: str | None = None
    encoding_columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Info:
    """A description of a store and its corpus."""

    store: str
    bytes: int
    revision: int
    documents: int
    default_model: str | None
    label_column: str | None
    #: Documents with more than one label.
    several_labels: int
    #: Texts that more than one document has, and those of them whose copies are labelled differently.
    duplicate_texts: int
    conflicting_texts: int
    categories: list[Category]
    small_categories: list[str]
    lengths: list[LengthBand]
    schemes: list[SchemeSize]
    #: Whether removed text may still be in the database's files, until `compact` has rewritten them.
    erasure_pending: bool
    mapping: ColumnMapping
    #: Texts that wait for a label.
    inbox: int


@dataclass(frozen=True)
class Status:
    """What is quick to know about a store. All is 0 where there is none yet."""

    revision: int = 0
    documents: int = 0
    categories: int = 0
    inbox: int = 0
    erasure_pending: bool = False


@dataclass(frozen=True)
class StoredText:
    """A document; or, with no labels, a text in the inbox."""

    id: str
    text: str
    labels: list[str]
    source: str | None
    metadata: dict[str, Any] | None
    added_at: str | None


@dataclass(frozen=True)
class Found:
    """Some of the documents that a search found, and how many it found in all."""

    total: int
    documents: list[StoredText]


@dataclass(frozen=True)
class Duplicate:
    """One of a group of documents whose texts are equal, or nearly."""

    group: int
    id: str
    current_labels: list[str]
    #: Whether the group's documents differ in their labels.
    conflict: bool
    #: True for one document of each group.
    keep: bool
    #: To the document that links it with the group. It is 1 for an exact copy.
    similarity: float
    excerpt: str


@dataclass(frozen=True)
class ProfileRow:
    """One n-gram of a category's or a document's profile."""

    unit: str
    variant: str
    n: int
    rank: int
    ngram: str
    count: int
    frequency: float


@dataclass(frozen=True)
class Distinctive:
    """An n-gram that sets a category apart."""

    unit: str
    variant: str
    n: int
    ngram: str
    #: The share of the category's documents that hold it, and of the other categories'.
    share: float
    share_elsewhere: float
    #: The log-likelihood ratio G² of those two shares being different.
    strength: float


@dataclass(frozen=True)
class Difference:
    """Where a store disagrees with a recount of its documents."""

    #: Which part of the store.
    part: str
    problem: str


class Rows(list[dict[str, Any]]):
    """A query's rows as mappings. A column whose name is taken gets a number: `count`, `count_2`."""

    def __init__(self, names: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
        self.columns: list[str] = []
        for name in names:
            numbered = (f"{name}_{number}" for number in range(2, len(self.columns) + 2))
            self.columns.append(next(x for x in (name, *numbered) if x not in self.columns))
        super().__init__(dict(zip(self.columns, row, strict=True)) for row in rows)

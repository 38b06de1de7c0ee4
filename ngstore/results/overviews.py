"""Overviews of a store: the groups in its inbox, its tree of categories, and what its revisions changed."""

from dataclasses import dataclass

from ngstore.results.base import Compound, Result
from ngstore.results.updates import Revision


@dataclass(frozen=True)
class TypicalText(Result):
    """A waiting text that is near the centre of its group."""

    id: str
    #: The beginning of its writer's own words.
    excerpt: str
    text: str


@dataclass(frozen=True)
class Group(Compound):
    """A group of similar waiting texts. The largest is number 1."""

    number: int
    #: The number of distinct texts that it has in the sample, and their share of all that were grouped.
    size: int
    share: float
    #: The words that set it apart from the other groups, the most distinctive first.
    words: list[str]
    #: Its most typical texts, the most typical first.
    texts: list[TypicalText]


@dataclass(frozen=True)
class CategoryNode(Result):
    """A category, or a parent of categories, in a taxonomy."""

    path: str
    #: The last part of its path.
    name: str
    #: The path of its parent, and the number of its ancestors.
    parent: str | None
    depth: int
    #: The number of documents that have exactly this label. It is 0 for a path that is only a parent.
    documents: int
    #: The sum of `documents` over this node and all those below it.
    total: int


@dataclass(frozen=True)
class LabelMove(Result):
    """How many texts a revision took from some labels to others."""

    #: This is None if the revision added the texts. Either list is empty for texts in the inbox.
    before: list[str] | None
    after: list[str]
    texts: int


@dataclass(frozen=True)
class ChangedText(Result):
    """A text that a revision added or changed, and that the store still has."""

    id: str
    #: The beginning of its present text.
    excerpt: str
    before: list[str] | None
    after: list[str]


@dataclass(frozen=True)
class RevisionChanges(Revision):
    """What one revision changed. It says nothing about a text that has been erased."""

    #: The revision that has undone this one, unless that was undone in turn.
    undone_by: int | None
    #: Whether it has anything to undo. A later change to the same documents can still be in the way.
    undoable: bool
    #: The old and the new name of each category that it renamed or merged. None stands for a removed one.
    names: list[tuple[str | None, str | None]]
    #: Its changes of labels, the most common first.
    moves: list[LabelMove]
    #: Whether the revision is so large that `moves` counts only a sample of its texts.
    sampled: bool
    examples: list[ChangedText]
    #: A clause for each threshold, retirement or rule that it changed, such as "rule 2 is removed".
    policy: list[str]

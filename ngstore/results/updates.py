"""The results of changes to a store, and its history."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class CategoryLoss:
    """A category that loses most of its documents: `lost` of the `documents` that it had."""

    name: str
    documents: int
    lost: int


@dataclass(frozen=True)
class Update:
    """What a change did, or with `dry_run` would do. `revision` is the store's afterwards."""

    revision: int
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    new_categories: list[str] = field(default_factory=list)
    #: The ids of the documents that have lost the labels which a person gave them.
    dropped_corrections: list[str] = field(default_factory=list)
    #: Whether it made a new revision.
    revised: bool = False
    dry_run: bool = False
    #: The stored texts that got another under their id, and the documents whose labels changed.
    replaced: int = 0
    relabelled: int = 0
    #: Of the relabelled documents, those that lost their labels and now wait in the inbox.
    to_inbox: int = 0
    #: The changes to texts that neither had nor got a label. The tallies above leave them out.
    inbox_added: int = 0
    inbox_changed: int = 0
    inbox_removed: int = 0
    #: The ids that lost their saved answers, and no text.
    answers_removed: int = 0
    #: Without the categories that the command named.
    category_losses: list[CategoryLoss] = field(default_factory=list)
    #: What it erases, replaces and relabels, in sentences that every interface shows.
    effects: list[str] = field(default_factory=list)
    #: In a dry run, what a real one would ask about.
    doubts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Removal(Update):
    """What `remove` did."""

    #: Ids that no document had. They stay out of later imports too, and their saved predictions are erased.
    missing: int = 0
    #: Texts that were erased from the inbox.
    inbox: int = 0


@dataclass(frozen=True)
class Relabelling(Update):
    """What `relabel` did."""

    #: Of the unchanged documents, those whose labels a person has now confirmed.
    confirmed: int = 0
    #: Rows of a review sheet that were skipped, since the document has changed since the sheet was written.
    stale: int = 0


@dataclass(frozen=True)
class Undone(Update):
    """What `undo` did, and what it could not bring back."""

    undoes: int = 0
    #: How many texts the revision replaced or removed, by the source that had them: "" for a program.
    lost_texts: dict[str, int] = field(default_factory=dict)
    #: Documents whose metadata it replaced. They keep the new.
    lost_metadata: int = 0


@dataclass(frozen=True)
class TrainingSummary(Update):
    """What `train` did with its input."""

    #: Rows whose document keeps its corrected labels, and rows whose label led to a renamed category.
    kept_relabels: int = 0
    redirected: int = 0
    #: Rows of a removed document or category.
    kept_out: int = 0
    #: Documents from another source whose labels this input has replaced.
    taken_over: int = 0
    #: Of the removed documents, those whose row arrived with an empty text.
    redacted: int = 0
    #: Rows that repeat another's id and text, and texts under differing labels.
    repeats: int = 0
    conflicts: int = 0
    #: Rows left out: with no label, with no text, and bad ones under `skip_bad`.
    unlabelled: int = 0
    empty: int = 0
    skipped: Sequence[str] = ()
    #: By file, where it is not UTF-8.
    encodings: dict[str, str] = field(default_factory=dict)
    #: The parts of the store's `ColumnMapping` that the options changed, in words.
    mapping_changes: Sequence[str] = ()
    #: By reason, the rows that their file marks as no longer valid, such as deleted mail.
    left_out: dict[str, int] = field(default_factory=dict)
    #: The rows and annotations whose labels lost to those of most others for the same text.
    outvoted: int = 0
    #: The text columns that look like HTML, and were stored with their tags.
    html_columns: Sequence[str] = ()


@dataclass(frozen=True)
class InboxUpdate:
    """What `add_to_inbox` did with its input. `waiting` is the size of the inbox afterwards."""

    waiting: int
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    #: Rows left out: of a stored document, of a removed one, and with no text.
    labelled: int = 0
    kept_out: int = 0
    empty: int = 0
    mapping_changes: Sequence[str] = ()
    #: As in `Update`.
    revision: int = 0
    revised: bool = False
    effects: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Revision:
    """One committed change, and how many documents and inbox texts it touched."""

    id: int
    created_at: str
    command: str
    added: int
    changed: int
    removed: int
    author: str | None
    #: The input that it read, if it read one.
    source: str | None
    undoes: int | None


@dataclass(frozen=True)
class LabelChange:
    """Who gave a document a label, took it away or confirmed it."""

    revision: int
    created_at: str
    author: str | None
    command: str
    source: str | None
    #: None where the document itself was removed.
    category: str | None
    change: Literal["added", "removed", "confirmed"]

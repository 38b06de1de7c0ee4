"""The results of changes to a store, and its history."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ngstore.results.base import Result
from ngstore.results.gate import GateVerdict


@dataclass(frozen=True)
class CategoryLoss(Result):
    """A category that loses most of its documents. It had `documents`, and loses `lost` of them."""

    name: str
    documents: int
    lost: int


@dataclass(frozen=True)
class ChangedRecord(Result):
    """One record that an import would change. `before` and `after` show the part that changes."""

    id: str
    excerpt: str
    before: str = ""
    after: str = ""


@dataclass(frozen=True)
class PlannedChange(Result):
    """One kind of change that an import would make to a number of records, with a few of them."""

    #: "erased", "replaced", "unlabelled", "relabelled", "overwritten" (metadata), "learnt" or "waiting".
    kind: str
    records: int
    examples: list[ChangedRecord]


@dataclass(frozen=True)
class Update(Result):
    """What a change did, or what it would do if it is a dry run."""

    #: The store's revision after the change.
    revision: int
    #: These four are numbers of labelled documents. Texts in the inbox are counted separately.
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    new_categories: list[str] = field(default_factory=list)
    #: The ids of the documents whose manually corrected labels were discarded.
    dropped_corrections: list[str] = field(default_factory=list)
    #: Whether the change made a new revision. It makes none if nothing differs.
    revised: bool = False
    dry_run: bool = False
    #: The number of stored texts that were replaced by a different text with the same id.
    replaced: int = 0
    #: The number of documents whose labels changed.
    relabelled: int = 0
    #: The number of relabelled documents that lost all their labels and now wait in the inbox.
    to_inbox: int = 0
    #: These three count the texts that had no label before the change and have none after it.
    inbox_added: int = 0
    inbox_changed: int = 0
    inbox_removed: int = 0
    #: The number of ids whose saved answers were erased, although no text was erased with them.
    answers_removed: int = 0
    #: The categories that lose most of their documents, except those that the command named.
    category_losses: list[CategoryLoss] = field(default_factory=list)
    #: Sentences that say what is erased, replaced and relabelled. Every interface shows these.
    effects: list[str] = field(default_factory=list)
    #: In a dry run, the reasons for which a real run would ask for confirmation.
    doubts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Removal(Update):
    """What `remove` did."""

    #: The number of ids that no document had. Their saved answers are erased, and later imports skip them.
    missing: int = 0
    #: The number of texts that were erased from the inbox.
    inbox: int = 0


@dataclass(frozen=True)
class Relabelling(Update):
    """What `relabel` did."""

    #: The number of unchanged documents whose labels are now marked as confirmed.
    confirmed: int = 0
    #: The number of rows that were skipped because their document changed after the sheet was written.
    stale: int = 0


@dataclass(frozen=True)
class CategoryMove(Result):
    """A category whose `documents` all get the label `new_name`."""

    name: str
    new_name: str
    documents: int


@dataclass(frozen=True)
class CategoryUpdate(Update):
    """What a rename or a merge did."""

    moves: list[CategoryMove] = field(default_factory=list)


@dataclass(frozen=True)
class Undone(Update):
    """What `undo` did, and what it could not bring back."""

    #: The number of the revision that was reversed.
    undoes: int = 0
    #: For each source, the number of texts that the revision replaced or erased, which cannot be restored.
    #: The key "" stands for documents that a program passed in without a source.
    lost_texts: dict[str, int] = field(default_factory=dict)
    #: The number of documents whose metadata the revision replaced. They keep the new metadata.
    lost_metadata: int = 0
    #: If the category that a merge made has to stay, its name and the number of documents it got later.
    left_in: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class TrainingSummary(Update):
    """What `train` did with its input."""

    #: The number of rows whose labels were ignored, because their document's labels have been corrected.
    kept_relabels: int = 0
    #: The number of rows whose label was replaced by the name that its category has now.
    redirected: int = 0
    #: The number of rows that were skipped because their document or category was removed earlier.
    kept_out: int = 0
    #: The number of documents from another source whose labels this input replaced.
    taken_over: int = 0
    #: The number of documents that were removed because their row now has an empty text.
    redacted: int = 0
    #: The number of rows that repeat the id and text of an earlier row.
    repeats: int = 0
    #: The number of texts that appear with different labels.
    conflicts: int = 0
    #: The number of rows that were left out because they have no label.
    unlabelled: int = 0
    #: The number of rows that were left out because they have no text.
    empty: int = 0
    #: A message for each bad row that `skip_bad` left out.
    skipped: Sequence[str] = ()
    #: The encoding of each file that was not in UTF-8.
    encodings: dict[str, str] = field(default_factory=dict)
    #: Descriptions of how the options changed the store's `ColumnMapping`.
    mapping_changes: Sequence[str] = ()
    #: For each reason, the number of rows that their file marks as invalid, such as deleted mail.
    left_out: dict[str, int] = field(default_factory=dict)
    #: The number of rows and annotations whose labels lost a majority vote among those for the same text.
    outvoted: int = 0
    #: The text columns that look like HTML, and were stored with their tags.
    html_columns: Sequence[str] = ()
    #: The number of the `repeats` that have no id, and so were merged by their text alone.
    repeats_without_id: int = 0
    #: In a dry run, each kind of change with examples, and the value of `yes` that allows just this plan.
    planned: Sequence[PlannedChange] = ()
    confirmation: str | None = None
    #: The verdict on the test set, if one was given.
    gate: GateVerdict | None = None


@dataclass(frozen=True)
class InboxUpdate(Result):
    """What `add_to_inbox` did with its input. `waiting` is the size of the inbox afterwards."""

    waiting: int
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    #: The number of rows that were left out because their id belongs to a labelled document.
    labelled: int = 0
    #: The number of rows that were left out because their id was removed earlier.
    kept_out: int = 0
    #: The number of rows that were left out because they have no text.
    empty: int = 0
    #: Descriptions of how the options changed the store's `ColumnMapping`.
    mapping_changes: Sequence[str] = ()
    #: The remaining fields have the same meanings as in `Update`.
    revision: int = 0
    revised: bool = False
    effects: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    #: In a dry run, each kind of change with examples, and the value of `yes` that allows just this plan.
    planned: Sequence[PlannedChange] = ()
    confirmation: str | None = None


@dataclass(frozen=True)
class Revision(Result):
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
    #: The number of the revision that this one reversed, if it was made by `undo`.
    undoes: int | None


@dataclass(frozen=True)
class LabelChange(Result):
    """An entry in a document's history: one label that was added, removed or confirmed."""

    revision: int
    created_at: str
    author: str | None
    command: str
    source: str | None
    #: None if the document itself was removed.
    category: str | None
    change: Literal["added", "removed", "confirmed"]

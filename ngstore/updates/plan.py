"""A plan: everything that one command would change. Making one only reads the store."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ngstore.core.labelling import Alias, Identity, Renames, Tombstone
from ngstore.models.model import Model
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import categories
from ngstore.storage.tables.documents import DocumentHeader
from ngstore.storage.tables.predictions import Verdict
from ngstore.updates.effects import Effects
from ngstore.updates.staging import Staging

#: How a command chose the documents that it changes. The more exactly a user named them, the less it is
#: asked.
Selection = Literal["id", "category", "revision", "condition", "input"]


class Doubt(NamedTuple):
    """A reason to ask before a plan is applied."""

    kind: str
    message: str


@dataclass
class SyncedSource:
    """What a sync finds of one source: the ids that its input lacks, and how many the store has in all."""

    name: str | None
    records: int = 0
    missing: list[str] = field(default_factory=list)
    #: The same for its labelled documents alone.
    documents: int = 0
    missing_documents: list[str] = field(default_factory=list)
    #: The missing ids whose rows had no label, although a person may have given them one since.
    missing_unlabelled: list[str] = field(default_factory=list)


@dataclass
class Plan:
    command: str
    selected_by: Selection
    effects: Effects
    #: The input that the command read, and the revision that it undoes.
    source: str | None = None
    undoes: int | None = None

    #: Holds the planned rows of an input, which bring their own texts.
    staging: Staging | None = None
    #: By id, the new header of each other document that changes, or None if it is erased.
    changes: dict[str, DocumentHeader | None] = field(default_factory=dict)
    #: The rules to write. None deletes one.
    aliases: dict[str, Alias | None] = field(default_factory=dict)
    tombstones: dict[str, Tombstone | None] = field(default_factory=dict)
    #: Columns of the store's state: those that undo restores, and those that it leaves.
    settings: dict[str, Any] = field(default_factory=dict)
    lasting_settings: dict[str, Any] = field(default_factory=dict)
    #: The parts of the column mapping that the command's options named, as `mapping.packed` writes them.
    named_options: str | None = None
    #: The models to keep from now on, each with its name if it has one.
    models: list[tuple[Model, str | None]] = field(default_factory=list)

    #: Each category's name before and after a command that renames, merges or removes it, or undoes that.
    #: Such a plan changes only names, so no saved answer is judged again.
    names: list[tuple[str | None, str | None]] = field(default_factory=list)
    #: By key, the categories that keep their counts under a new key.
    moved_counts: dict[str, str] = field(default_factory=dict)
    #: The renames and removals that the user asked for, here or in the store that this one mirrors.
    requested: Renames = field(default_factory=lambda: Renames({}))
    #: The keys of the categories that are meant to lose their documents.
    named_categories: set[str] = field(default_factory=set)
    #: The new name of each name that saved answers may have.
    answer_names: dict[str, str] = field(default_factory=dict)
    #: By id, the source that a sync has found the row of a saved answer in.
    answer_sources: dict[str, str | None] = field(default_factory=dict)
    #: The new id of each document that is erased because its row is now read under another. Its answers
    #: follow.
    answer_ids: dict[str, str] = field(default_factory=dict)
    #: What an undo restores: identities by id, and verdicts by the hash of a document's id and `saved`.
    identities: dict[int, Identity] = field(default_factory=dict)
    verdicts: dict[str, dict[int, Verdict]] = field(default_factory=dict)

    synced: list[SyncedSource] = field(default_factory=list)
    #: The ids that are erased because their text arrived empty.
    redacted: list[str] = field(default_factory=list)
    #: Signs that the command's input was misread or mistyped.
    doubts: list[Doubt] = field(default_factory=list)

    @staticmethod
    def start(
        transaction: Transaction, command: str, selected_by: Selection, source: str | None = None
    ) -> "Plan":
        """Return a plan that changes nothing yet."""
        return Plan(command, selected_by, Effects(categories.in_order(transaction)), source)

    def change(self, old: DocumentHeader, new: DocumentHeader | None) -> None:
        """Add a change that keeps a stored text or, with None, erases it."""
        self.effects.add(old, new)
        self.changes[old.id] = new

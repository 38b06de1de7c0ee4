"""The plan, which describes everything that one command would change. Making one only reads the store."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ngstore.core.labelling import Alias, Identity, Renames, Tombstone
from ngstore.core.policy import Entry
from ngstore.models.model import Model
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import categories
from ngstore.storage.tables.documents import DocumentHeader
from ngstore.storage.tables.predictions import Verdict
from ngstore.updates.effects import Effects
from ngstore.updates.staging import Staging

#: How a command selected the documents that it changes. The guard asks less often when the user named them
#: exactly.
Selection = Literal["id", "category", "revision", "condition", "search", "input"]


class Doubt(NamedTuple):
    """A reason to ask for confirmation before a plan is applied."""

    kind: str
    message: str


@dataclass
class SyncedSource:
    """The result of comparing one source's stored records with the input that is synced."""

    name: str | None
    #: The number of records that the store has from this source, and the ids that the input lacks.
    records: int = 0
    missing: list[str] = field(default_factory=list)
    #: The same two figures for the labelled documents alone.
    documents: int = 0
    missing_documents: list[str] = field(default_factory=list)
    #: The missing ids whose rows had no label, although a person may have given them one since.
    missing_unlabelled: list[str] = field(default_factory=list)


@dataclass
class Plan:
    """The changes that one command would make, which the guard inspects and `apply` writes."""

    command: str
    selected_by: Selection
    effects: Effects
    #: The input that the command read, and the revision that it undoes.
    source: str | None = None
    undoes: int | None = None

    #: The staged input, if the command has one. It holds the planned rows together with their texts.
    staging: Staging | None = None
    #: The new header of every other changed document, by id. None means that the document is erased.
    changes: dict[str, DocumentHeader | None] = field(default_factory=dict)
    #: The aliases and tombstones to write, which are together called rules. None deletes one.
    aliases: dict[str, Alias | None] = field(default_factory=dict)
    tombstones: dict[str, Tombstone | None] = field(default_factory=dict)
    #: The entries of the decision policy to write, by key. None deletes one.
    policy: dict[str, Entry | None] = field(default_factory=dict)
    #: Whether the journal is to forget those entries, and not to record the change.
    erases_policy: bool = False
    #: New values for columns of the store's state. Undo restores `settings`, but not `lasting_settings`.
    settings: dict[str, Any] = field(default_factory=dict)
    lasting_settings: dict[str, Any] = field(default_factory=dict)
    #: The parts of the column mapping that the command's options named, as `mapping.packed` writes them.
    named_options: str | None = None
    #: The models to keep from now on, each with its name if it has one.
    models: list[tuple[Model, str | None]] = field(default_factory=list)

    #: Each category's name before and after a rename, a merge, a removal or the undoing of one. A plan that
    #: has these changes only names, so saved answers keep their verdicts.
    names: list[tuple[str | None, str | None]] = field(default_factory=list)
    #: The old and new key of each category that keeps its counts under a new name.
    moved_counts: dict[str, str] = field(default_factory=dict)
    #: The renames and removals that the user asked for, here or in the store that this one mirrors.
    requested: Renames = field(default_factory=lambda: Renames({}))
    #: The keys of the categories that are meant to lose their documents.
    named_categories: set[str] = field(default_factory=set)
    #: The new name for each category name that saved answers may refer to.
    answer_names: dict[str, str] = field(default_factory=dict)
    #: The new source of saved answers whose rows a sync has found, by document id.
    answer_sources: dict[str, str | None] = field(default_factory=dict)
    #: The hash of the present text of each id that has only saved answers, some of them for another text.
    answer_hashes: dict[str, str] = field(default_factory=dict)
    #: The new id of each document that is erased because its row is now read under another id. Its saved
    #: answers move to the new id.
    answer_ids: dict[str, str] = field(default_factory=dict)
    #: What an undo restores: identities by id, and verdicts by the hash of a document's id and the number of
    #: the save.
    identities: dict[int, Identity] = field(default_factory=dict)
    verdicts: dict[str, dict[int, Verdict]] = field(default_factory=dict)

    #: What a sync found for each source.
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
        """Plan a new header for a stored document, or its erasure if `new` is None."""
        self.effects.add(old, new)
        self.changes[old.id] = new

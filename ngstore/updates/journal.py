"""The journal, which records the values before and after each revision. It holds no text or metadata.

Undo, a document's history and the view `label_changes` are all derived from it.

| kind | key | value |
| --- | --- | --- |
| `document` | the hash of its id | a `DocumentState` |
| `waiting` | the hash of its id | a `DocumentState` of a text that is unlabelled before and after |
| `source` | a hash of the two names | the name, and the numbers of the documents whose source alone changed |
| `verdicts` | the hash of a document's id | before only: `saved` and the `Verdict` of each of its answers |
| `category` | its names before and after | its name |
| `identity` | its id | an `Identity` |
| `alias` | the folded label | an `Alias` |
| `tombstone` | its hash | a `Tombstone` |
| `policy` | an entry's key | the `Entry`. A rule's phrase stays here until the rule is erased |
| `setting` | its column in `_state` | its value |
| `options` | `mapping` | after only: the parts of the column mapping that the command's options named |
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from ngstore.core.documents import digest, label_key, label_keys
from ngstore.core.labelling import Labelling, Renames
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, to_json
from ngstore.storage.schema import JournalRow, RevisionRow
from ngstore.storage.tables import journal, revisions
from ngstore.storage.tables.documents import StoredDocument
from ngstore.storage.tables.predictions import Verdict
from ngstore.updates.spool import Spool


class DocumentState(NamedTuple):
    """A document before or after a revision. It is stored as a JSON array, which SQL reads by position."""

    number: int
    #: This is None for a removed document that had no correction, and for a revision of format 0001.
    labelling: Labelling | None
    source: str | None
    path: str | None = None
    has_metadata: bool = False
    #: What the revision erased of this state: "text", "metadata", both or neither.
    lost: Sequence[str] = ()
    #: If both states are labelled, the labels that the other state lacks. The view `label_changes` lists
    #: these, because SQL cannot fold labels to tell a new label from a new spelling.
    differing_labels: Sequence[str] = ()

    @staticmethod
    def read(packed: str | None) -> "DocumentState | None":
        """Parse the `before` or `after` column of a journal row."""
        if not packed:
            return None
        number, labelling, *rest = json.loads(packed)
        return DocumentState(number, Labelling.from_json(labelling) if labelling else None, *rest)


class Journal:
    """Collects the journal rows of one revision. Nothing reaches the store until `write` is called."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._revision = transaction.state.revision + 1
        #: The values before and after, by kind and key, for everything except documents.
        self._values: dict[tuple[str, str], tuple[Any, Any]] = {}
        self._document_rows: Spool[tuple[Any, ...]] = Spool()
        self._erased_keys: list[str] = []
        self._new_sources: dict[tuple[str | None, str | None], list[int]] = defaultdict(list)
        self._changes_documents = False

    @property
    def is_significant(self) -> bool:
        """Whether a document or a rule has changed enough to make a revision."""
        rules = (pair for (kind, _), pair in self._values.items() if kind not in ("setting", "options"))
        return self._changes_documents or any(before != after for before, after in rules)

    def record(self, kind: str, before: Mapping[Any, Any], after: Mapping[Any, Any]) -> None:
        """Record the new value of each key in `after`, together with the value that it has in `before`."""
        for key, value in after.items():
            self._values[kind, str(key)] = before.get(key), value

    def record_names(self, pairs: Iterable[tuple[str | None, str | None]]) -> None:
        """Record each category's name before and after. None means that the category does not exist."""
        for before, after in pairs:
            self._values["category", to_json([before, after])] = before, after

    def record_verdict(self, document_id: str, saved: int, verdict: Verdict) -> None:
        """Record the verdict that an answer had before this revision."""
        earlier, _ = self._values.setdefault(("verdicts", digest(document_id)), ([], None))
        earlier.append([saved, *verdict])

    def record_documents(
        self, changes: Iterable[tuple[StoredDocument | None, StoredDocument | None]]
    ) -> None:
        """Record a chunk of changed documents, each as an (old, new) pair."""
        rows = []
        for old, new in changes:
            if old and new and replace(old, source=new.source) == new:
                if old.source != new.source:
                    self._new_sources[old.source, new.source].append(old.number)
            elif document := old or new:
                kind = "document" if document.labels or (new and new.labels) else "waiting"
                key = digest(document.id)
                rows.append(self._row(kind, key, old and _state_before(old, new), new and _state(new, old)))
                if not new:
                    self._erased_keys.append(key)
                if not (old and new and _is_minor(old, new)):
                    self._changes_documents = True
        self._document_rows.append(rows)

    def write(self) -> None:
        """Insert the collected rows, after erasing the earlier history of the documents that were erased."""
        journal.erase_history(self._transaction, self._erased_keys)
        rows = [
            self._row(kind, key, before, after)
            for (kind, key), (before, after) in self._values.items()
            if before != after or kind == "category"
        ]
        for (old, new), numbers in self._new_sources.items():
            rows.append(self._row("source", digest(repr((old, new))), [old, numbers], [new]))
        for batch in filter(None, chain(self._document_rows, [rows])):
            self._transaction.insert_values(schema.journal, batch)

    def close(self) -> None:
        self._document_rows.close()

    def _row(self, kind: str, key: str, *values: object) -> tuple[Any, ...]:
        """Return the columns of a `JournalRow`, given its values before and after."""
        return self._revision, kind, key, *(None if value is None else to_json(value) for value in values)


def _is_minor(old: StoredDocument, new: StoredDocument) -> bool:
    """Return whether only bookkeeping changed: the source, the path, or the labels last imported.

    Such a change makes no revision by itself, and is journalled only if another change makes one.
    """
    same = (old.text, old.labels, old.metadata) == (new.text, new.labels, new.metadata)
    before, after = old.labelling, new.labelling
    input_caught_up = before.imported != after.imported and not after.corrected
    return same and (before.corrected == after.corrected or input_caught_up)


def revisions_not_undone(revisions: Sequence[RevisionRow]) -> list[RevisionRow]:
    """Return the revisions without the pairs that cancel out: a revision and the one that undid it."""
    left = {revision.id: revision for revision in revisions}
    for revision in reversed(revisions):
        if revision.id in left and revision.undoes in left:
            del left[revision.id], left[revision.undoes]
    return list(left.values())


def renames_since(transaction: Transaction, revision: int) -> Renames:
    """Return the combined renames, merges and removals of categories since a revision."""
    if revision >= transaction.state.revision:
        return Renames({})
    later = revisions_not_undone(revisions.since(transaction, revision + 1))
    by_revision: dict[int, list[JournalRow]] = {row.id: [] for row in later}
    for row in journal.of_kind(transaction, "category"):
        by_revision.get(row.revision, []).append(row)
    renames = Renames({})
    for rows in filter(None, by_revision.values()):
        renames = renames.then(_renames_of(values(rows)))
    return renames


def _renames_of(pairs: Iterable[tuple[str | None, str | None]]) -> Renames:
    """Turn one revision's (old name, new name) pairs into renames.

    A name with several targets, as when a merge is undone, is ambiguous and is left out.
    """
    targets: dict[str, set[str | None]] = defaultdict(set)
    for before, after in pairs:
        if before:
            targets[label_key(before)].add(after)
    return Renames({key: names.pop() for key, names in targets.items() if len(names) == 1})


def values(rows: Iterable[JournalRow]) -> Iterator[tuple[Any, Any]]:
    """Return an iterator over the parsed (before, after) values of journal rows."""
    return ((json.loads(row.before or "null"), json.loads(row.after or "null")) for row in rows)


def labels_not_in(labels: Sequence[str], others: Sequence[str]) -> list[str]:
    """Return the labels that are not among `others` in any spelling."""
    keys = label_keys(others)
    return [label for label in labels if label_key(label) not in keys]


def _state(document: StoredDocument, other: StoredDocument | None) -> DocumentState:
    """Return the state of a document, where `other` is the same document on the other side of the change."""
    differing = labels_not_in(document.labels, other.labels) if other and other.labels else ()
    has_metadata = bool(document.metadata)
    return DocumentState(
        document.number, document.labelling, document.source, document.path, has_metadata, (), differing
    )


def _state_before(old: StoredDocument, new: StoredDocument | None) -> DocumentState:
    """Return the state before a change, with a note of what the change erases."""
    if not new:
        correction = old.labelling if old.labelling.corrected else None
        return DocumentState(old.number, correction, old.source, lost=["text"])
    lost = [part for part in ("text", "metadata") if getattr(old, part) not in (None, getattr(new, part))]
    return _state(old, new)._replace(lost=lost)

"""The journal: what each revision did, as values from before and after it. It holds no text or metadata.

| kind | key | value |
| --- | --- | --- |
| `document` | the hash of its id | a `DocumentState` |
| `source` | a hash of the two names | the name, and the numbers of the documents whose source alone changed |
| `inbox` | the hash of its id | before a label: its source and date; after an undo: its `Labelling` |
| `category` | its names before and after | its name |
| `alias` | the folded label | an `Alias` |
| `tombstone` | its hash | a `Tombstone` |
| `setting` | its column in `_state` | its value |
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ngstore.documents import digest, label_key
from ngstore.labelling import Alias, Labelling, Renames, Tombstone
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, to_json
from ngstore.storage.schema import JournalRow, RevisionRow
from ngstore.storage.tables import aliases, journal, tombstones
from ngstore.storage.tables.documents import StoredDocument


class DocumentState(NamedTuple):
    number: int
    #: Of a document that was removed, only a correction is kept.
    labelling: Labelling | None
    source: str | None
    path: str | None = None
    has_metadata: bool = False
    #: What the revision erased of this state: "text", "metadata", both or neither.
    lost: Sequence[str] = ()

    @staticmethod
    def read(packed: str | None) -> "DocumentState | None":
        state = DocumentState(*json.loads(packed)) if packed else None
        return (
            state._replace(labelling=Labelling.from_json(state.labelling))
            if state and state.labelling
            else state
        )


class Journal:
    """Makes the changes that are not to documents, and records all the changes of one revision."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._revision = transaction.state.revision + 1
        self._values: dict[tuple[str, str], tuple[Any, Any]] = {}
        self._new_sources: dict[tuple[str | None, str | None], list[int]] = defaultdict(list)
        #: Rows that wait for something else to make a revision: an input that changes nothing makes none.
        self._minor: list[JournalRow] = []

    @property
    def changes_rules(self) -> bool:
        return any(
            kind != "setting" and before != after for (kind, _), (before, after) in self._values.items()
        )

    def set_aliases(self, changed: Mapping[str, Alias | None]) -> None:
        self._record("alias", aliases.read(self._transaction) if changed else {}, changed)
        aliases.write(self._transaction, changed)

    def set_tombstones(self, changed: Mapping[str, Tombstone | None]) -> None:
        self._record("tombstone", tombstones.read(self._transaction, changed), changed)
        tombstones.write(self._transaction, changed)

    def set_state(self, **changed: object) -> None:
        self._record("setting", vars(self._transaction.state), changed)
        self._transaction.set_state(**changed)

    def record_names(self, pairs: Iterable[tuple[str | None, str | None]]) -> None:
        """Each category's name before and after. None is for one that was removed."""
        for before, after in pairs:
            self._values["category", to_json([before, after])] = before, after

    def record_inbox(self, document_id: str, before: object, after: Labelling | None) -> None:
        self._values["inbox", digest(document_id)] = before, after

    def forget_labels(self, erased_ids: Iterable[str]) -> None:
        """Of texts that were documents once, and went back to the inbox."""
        keys = list(map(digest, erased_ids))
        for kind in ("document", "inbox"):
            journal.blank(self._transaction, kind, keys)

    def record_documents(
        self, changes: Iterable[tuple[StoredDocument | None, StoredDocument | None]]
    ) -> None:
        rows: list[JournalRow] = []
        removed = []
        for old, new in changes:
            if old and new and replace(old, source=new.source) == new:
                self._new_sources[old.source, new.source] += [old.number] * (old.source != new.source)
            elif document := old or new:
                row = self._row(
                    "document", digest(document.id), old and _state_before(old, new), new and _state(new)
                )
                (self._minor if old and new and is_minor(old, new) else rows).append(row)
                removed += [] if new else [row.key]
        journal.blank(self._transaction, "document", removed)  # erasure takes the history of its labels too
        journal.blank(self._transaction, "inbox", removed)
        self._transaction.insert(schema.journal, rows)

    def save(self) -> None:
        rows = [
            self._row(*key, *pair)
            for key, pair in self._values.items()
            if pair[0] != pair[1] or key[0] == "category"
        ]
        for (old, new), numbers in self._new_sources.items():
            if numbers:
                rows.append(self._row("source", digest(repr((old, new))), [old, numbers], [new]))
        self._transaction.insert(schema.journal, [*rows, *self._minor])

    def _record(self, kind: str, present: Mapping[str, Any], changed: Mapping[str, Any]) -> None:
        for key, value in changed.items():
            self._values[kind, key] = self._values.get((kind, key), [present.get(key)])[0], value

    def _row(self, kind: str, key: str, *values: object) -> JournalRow:
        return JournalRow(self._revision, kind, key, *(None if x is None else to_json(x) for x in values))


def is_minor(old: StoredDocument, new: StoredDocument) -> bool:
    """Whether only notes changed: its source, its path, or what its input last said."""
    same = (old.text, old.labels, old.metadata) == (new.text, new.labels, new.metadata)
    before, after = old.labelling, new.labelling
    input_caught_up = before.imported != after.imported and not after.corrected
    return same and (before.corrected == after.corrected or input_caught_up)


def standing(revisions: Sequence[RevisionRow]) -> list[RevisionRow]:
    """Without those that cancel out: a revision among them, and the one that undid it."""
    left = {revision.id: revision for revision in revisions}
    for revision in reversed(revisions):
        if revision.id in left and revision.undoes in left:
            del left[revision.id], left[revision.undoes]
    return list(left.values())


def renames_in(transaction: Transaction, revisions: Sequence[RevisionRow]) -> Renames:
    """What these revisions have made of the names that categories had before them."""
    by_revision: dict[int, list[JournalRow]] = {revision.id: [] for revision in standing(revisions)}
    for row in journal.of_kind(transaction, "category"):
        by_revision.get(row.revision, []).append(row)
    renames = Renames({})
    for rows in filter(None, by_revision.values()):
        renames = renames.then(renames_of(values(rows)))
    return renames


def renames_of(pairs: Iterable[tuple[str | None, str | None]]) -> Renames:
    """A name that went several ways, as when a merge is undone, leads nowhere in particular and is left."""
    targets: dict[str, set[str | None]] = defaultdict(set)
    for before, after in pairs:
        if before:
            targets[label_key(before)].add(after)
    return Renames({key: names.pop() for key, names in targets.items() if len(names) == 1})


def values(rows: Iterable[JournalRow]) -> Iterator[tuple[Any, Any]]:
    return ((json.loads(row.before or "null"), json.loads(row.after or "null")) for row in rows)


def _state(document: StoredDocument) -> DocumentState:
    return DocumentState(
        document.number, document.labelling, document.source, document.path, bool(document.metadata)
    )


def _state_before(old: StoredDocument, new: StoredDocument | None) -> DocumentState:
    if not new:
        return DocumentState(
            old.number, old.labelling if old.labelling.corrected else None, old.source, lost=["text"]
        )
    return _state(old)._replace(
        lost=[p for p in ("text", "metadata") if getattr(old, p) not in (None, getattr(new, p))]
    )

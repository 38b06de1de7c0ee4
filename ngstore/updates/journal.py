"""The journal: what each revision did, as values from before and after it. It holds no text or metadata.

| kind | key | value |
| --- | --- | --- |
| `document` | the hash of its id | a `DocumentState` |
| `waiting` | the same, for a text that neither had nor gets a label | a `DocumentState` |
| `source` | a hash of the two names | the name, and the numbers of the documents whose source alone changed |
| `verdicts` | the hash of a document's id | before only: `saved` and the `Verdict` of each of its answers |
| `category` | its names before and after | its name |
| `identity` | its id | an `Identity` |
| `alias` | the folded label | an `Alias` |
| `tombstone` | its hash | a `Tombstone` |
| `setting` | its column in `_state` | its value |
| `options` | `mapping` | after only: the parts of the column mapping that the command's options named |
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ngstore.core.documents import digest, label_key
from ngstore.core.labelling import Alias, Identity, Labelling, Renames, Tombstone
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, to_json
from ngstore.storage.schema import JournalRow, RevisionRow
from ngstore.storage.tables import aliases, identities, journal, revisions, tombstones
from ngstore.storage.tables.documents import StoredDocument
from ngstore.storage.tables.predictions import Verdict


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
    """Writes the changes to rules and settings, and records those and the changes to documents."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._revision = transaction.state.revision + 1
        self._values: dict[tuple[str, str], tuple[Any, Any]] = {}
        self._new_sources: dict[tuple[str | None, str | None], list[int]] = defaultdict(list)
        #: Rows that wait for something else to make a revision: an input that changes nothing makes none.
        self._minor: list[JournalRow] = []
        self._changes_documents = False

    @property
    def is_significant(self) -> bool:
        """Whether a document or a rule has changed, which makes a revision."""
        rules = (pair for (kind, _), pair in self._values.items() if kind not in ("setting", "options"))
        return self._changes_documents or any(before != after for before, after in rules)

    def set_aliases(self, changed: Mapping[str, Alias | None]) -> None:
        if changed:
            self._record("alias", aliases.read(self._transaction), changed)
            aliases.write(self._transaction, changed)

    def set_tombstones(self, changed: Mapping[str, Tombstone | None]) -> None:
        if changed:
            self._record("tombstone", tombstones.read(self._transaction, changed), changed)
            tombstones.write(self._transaction, changed)

    def set_identities(self, changed: Mapping[int, Identity]) -> None:
        if changed:
            self._record("identity", identities.read(self._transaction), changed)
            identities.write(self._transaction, changed)

    def set_state(self, changed: Mapping[str, object], named_options: str | None) -> None:
        self._record("options", {}, {"mapping": named_options})
        if changed:
            self._record("setting", vars(self._transaction.state), changed)
            self._transaction.set_state(**changed)

    def record_names(self, pairs: Iterable[tuple[str | None, str | None]]) -> None:
        """Record each category's name before and after. None stands for one that was removed."""
        for before, after in pairs:
            self._values["category", to_json([before, after])] = before, after

    def record_verdict(self, document_id: str, saved: int, verdict: Verdict) -> None:
        """Record the verdict that an answer had before this revision."""
        earlier, _ = self._values.setdefault(("verdicts", digest(document_id)), ([], None))
        earlier.append([saved, *verdict])

    def record_documents(
        self, changes: Iterable[tuple[StoredDocument | None, StoredDocument | None]]
    ) -> None:
        rows, erased = [], []
        for old, new in changes:
            if old and new and replace(old, source=new.source) == new:
                if old.source != new.source:
                    self._new_sources[old.source, new.source].append(old.number)
            elif document := old or new:
                kind = "document" if document.labels or (new and new.labels) else "waiting"
                row = self._row(
                    kind, digest(document.id), old and _state_before(old, new), new and _state(new)
                )
                if old and new and is_minor(old, new):
                    self._minor.append(row)
                else:
                    rows.append(row)
                if not new:
                    erased.append(row.key)
        journal.blank(self._transaction, erased)  # erasure takes the history of its labels too
        self._transaction.insert(schema.journal, rows)
        self._changes_documents |= bool(rows)

    def save(self) -> None:
        rows = [
            self._row(*key, *pair)
            for key, pair in self._values.items()
            if pair[0] != pair[1] or key[0] == "category"
        ]
        for (old, new), numbers in self._new_sources.items():
            rows.append(self._row("source", digest(repr((old, new))), [old, numbers], [new]))
        self._transaction.insert(schema.journal, [*rows, *self._minor])

    def _record(self, kind: str, present: Mapping[Any, Any], changed: Mapping[Any, Any]) -> None:
        for key, value in changed.items():
            self._values[kind, str(key)] = present.get(key), value

    def _row(self, kind: str, key: str, *values: object) -> JournalRow:
        return JournalRow(self._revision, kind, key, *(None if x is None else to_json(x) for x in values))


def is_minor(old: StoredDocument, new: StoredDocument) -> bool:
    """Whether only notes changed: its source, its path, or what its input last said."""
    same = (old.text, old.labels, old.metadata) == (new.text, new.labels, new.metadata)
    before, after = old.labelling, new.labelling
    input_caught_up = before.imported != after.imported and not after.corrected
    return same and (before.corrected == after.corrected or input_caught_up)


def revisions_not_undone(revisions: Sequence[RevisionRow]) -> list[RevisionRow]:
    """Leave out the pairs that cancel: a revision among these, and the one that undid it."""
    left = {revision.id: revision for revision in revisions}
    for revision in reversed(revisions):
        if revision.id in left and revision.undoes in left:
            del left[revision.id], left[revision.undoes]
    return list(left.values())


def renames_since(transaction: Transaction, revision: int) -> Renames:
    """Return what later revisions have made of the names that categories had at this one."""
    if revision >= transaction.state.revision:
        return Renames({})
    later = revisions_not_undone(revisions.since(transaction, revision + 1))
    by_revision: dict[int, list[JournalRow]] = {row.id: [] for row in later}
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

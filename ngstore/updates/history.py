"""Who gave a document each of its labels, and who took them away."""

from collections.abc import Iterator
from typing import Any

from ngstore.core.documents import digest, label_key, label_keys
from ngstore.errors import InputError
from ngstore.results import LabelChange
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import JournalRow
from ngstore.storage.tables import documents, journal, revisions
from ngstore.updates.journal import DocumentState


def of_document(transaction: Transaction, document_id: str) -> list[LabelChange]:
    stored = next(documents.by_id(transaction, [document_id]), None)
    rows = journal.of_kind(transaction, "document", digest(document_id))
    if not stored and not rows:
        message = f"no document has had the id '{document_id}'"
        raise InputError(message, code="unknown_document", parameter="document")
    found: list[Any] = [(row.revision, *change) for row in rows for change in _changes(row)]
    # From before the journal, there are only the changes that followed the import.
    journalled = {row.revision for row in rows}
    older = journal.label_changes(transaction, stored.number) if stored else []
    found += [(row.revision, row.category, row.change) for row in older if row.revision not in journalled]
    listed = {revision.id: revision for revision in revisions.listed(transaction)}
    return [
        LabelChange(number, (r := listed[number]).created_at, r.author, r.command, r.source, category, change)
        for number, category, change in sorted(found, key=lambda change: change[0])
    ]


def _changes(row: JournalRow) -> Iterator[tuple[str | None, str]]:
    before, after = DocumentState.read(row.before), DocumentState.read(row.after)
    if not after or not after.labelling:
        yield from [(None, "removed")] if before else []
        return
    old, new = before.labelling if before else None, after.labelling
    old_labels = old.labels if old else ()
    yield from ((label, "removed") for label in old_labels if label_key(label) not in label_keys(new.labels))
    for label in new.labels:
        if label_key(label) not in label_keys(old_labels):
            yield label, "added"
        elif old and new.confirmed and not old.confirmed:
            yield label, "confirmed"

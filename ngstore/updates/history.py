"""The history of a document's labels, as the journal records it."""

from collections.abc import Iterator
from typing import Literal

from ngstore.core.documents import digest
from ngstore.core.labelling import UNLABELLED
from ngstore.errors import InputError
from ngstore.results import LabelChange
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import JournalRow
from ngstore.storage.tables import documents, journal, revisions
from ngstore.updates.journal import DocumentState, labels_not_in


def of_document(transaction: Transaction, document_id: str) -> list[LabelChange]:
    """Return the changes to one document's labels, oldest first."""
    rows = journal.of_kind(transaction, "document", digest(document_id))
    if not rows and not documents.headers(transaction, [document_id]):
        message = f"no document has had the id '{document_id}'"
        raise InputError(message, code="unknown_document", parameter="document")
    by_id = {revision.id: revision for revision in revisions.listed(transaction)}
    history = []
    for row in rows:
        revision = by_id[row.revision]
        origin = revision.id, revision.created_at, revision.author, revision.command, revision.source
        history += [LabelChange(*origin, label, change) for label, change in _label_changes(row)]
    return history


def _label_changes(row: JournalRow) -> Iterator[tuple[str | None, Literal["added", "removed", "confirmed"]]]:
    """Yield a (label, change) pair for each change in a row. The label is None for a removed document."""
    before, after = DocumentState.read(row.before), DocumentState.read(row.after)
    if before:
        if not after:
            yield None, "removed"
        elif not after.labelling:  # Format 0001 kept only the labels that changed.
            yield from ((label, "removed") for label in before.differing_labels)
            yield from ((label, "added") for label in after.differing_labels)
    if not after or not after.labelling:
        return
    old = before.labelling if before and before.labelling else UNLABELLED
    new = after.labelling
    yield from ((label, "removed") for label in labels_not_in(old.labels, new.labels))
    added = labels_not_in(new.labels, old.labels)
    for label in new.labels:
        if label in added:
            yield label, "added"
        elif new.confirmed and not old.confirmed:
            yield label, "confirmed"

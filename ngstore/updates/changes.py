"""What revisions changed, as the journal records it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import fields

from ngstore.core.documents import digest, excerpt
from ngstore.core.policy import Entry
from ngstore.errors import InputError
from ngstore.results import ChangedText, LabelMove, Revision, RevisionChanges
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import JournalRow, RevisionRow
from ngstore.storage.tables import documents, journal, revisions
from ngstore.updates.journal import DocumentState, values
from ngstore.updates.policy_effects import described_changes

#: Only this many of a revision's texts are read, so that a large import is described as quickly as a label.
_SAMPLE = 200
_EXAMPLES, _EXCERPT = 20, 100


def of_revisions(transaction: Transaction, numbers: Sequence[int]) -> list[RevisionChanges]:
    """Describe the revisions with these numbers, in the order given."""
    latest = transaction.state.revision
    for number in numbers:
        if not 0 < number <= latest:
            message = f"there is no revision {number}: the store's revisions are 1 to {latest}"
            raise InputError(message, code="unknown_revision", parameter="revisions")
    undone_by: dict[int, int] = {}
    for undoing, undone in revisions.undos_after(transaction, min(numbers, default=latest)):
        if undoing not in undone_by:
            undone_by.setdefault(undone, undoing)
    found = revisions.by_number(transaction, numbers)
    return [_described(transaction, found[number], undone_by.get(number)) for number in numbers]


def _described(transaction: Transaction, revision: RevisionRow, undone_by: int | None) -> RevisionChanges:
    rows = journal.some_of_revision(transaction, revision.id, journal.DOCUMENT_KINDS, _SAMPLE + 1)
    names = values(journal.some_of_revision(transaction, revision.id, ["category"]))
    entries = values(journal.some_of_revision(transaction, revision.id, ["policy"]))
    has_journal = revision.erased is not None and bool(rows or journal.has_revision(transaction, revision.id))
    changed = _changed_texts(transaction, rows[:_SAMPLE])
    moves = Counter((before, after) for _, before, after in changed)
    shown = {number: (before, after) for number, before, after in changed[:_EXAMPLES]}
    return RevisionChanges(
        **{field.name: getattr(revision, field.name) for field in fields(Revision)},
        undone_by=undone_by,
        undoable=has_journal and not undone_by,
        names=sorted(names, key=str),
        moves=[LabelMove(*_as_lists(*move), texts) for move, texts in moves.most_common()],
        sampled=len(rows) > _SAMPLE,
        examples=[
            ChangedText(text.id, excerpt(text.text, _EXCERPT), *_as_lists(*shown[text.number]))
            for text in documents.by_number(transaction, shown)
        ],
        policy=described_changes((old and Entry(*old), new and Entry(*new)) for old, new in entries),
    )


def _changed_texts(
    transaction: Transaction, rows: Sequence[JournalRow]
) -> list[tuple[int, tuple[str, ...] | None, tuple[str, ...]]]:
    """Return the number and the labels before and after for each row whose text is still stored."""
    states = [(row.key, DocumentState.read(row.before), DocumentState.read(row.after)) for row in rows]
    stored = documents.headers_by_number(transaction, [after.number for _, _, after in states if after])
    changed = []
    for key, before, after in states:
        present = stored.get(after.number) if after else None
        # The number may have been reused for another document since.
        if after and after.labelling and present and digest(present.id) == key:
            old = before.labelling.labels if before and before.labelling else None
            changed.append((after.number, old, after.labelling.labels))
    return sorted(changed, key=lambda change: change[0])


def _as_lists(before: Sequence[str] | None, after: Sequence[str]) -> tuple[list[str] | None, list[str]]:
    return None if before is None else list(before), list(after)

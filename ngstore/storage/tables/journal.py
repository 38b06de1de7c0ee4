"""The rows of the journal. `updates/journal.py` says what they mean."""

import json
from collections.abc import Iterable

from sqlalchemy import func, select

from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, batches
from ngstore.storage.schema import JournalRow, LabelChangeRow

_journal, _columns = schema.journal, schema.journal.c

#: A change to a text that neither had nor gets a label is of a kind of its own, since it changes no count.
DOCUMENT_KINDS = ("document", "waiting")


def of_revision(transaction: Transaction, revision: int) -> list[JournalRow]:
    return transaction.rows(JournalRow, select(_journal).where(_columns.revision == revision))


def of_kind(transaction: Transaction, kind: str, key: str | None = None) -> list[JournalRow]:
    """Oldest first."""
    query = select(_journal).where(_columns.kind == kind).order_by(_columns.revision)
    return transaction.rows(JournalRow, query if key is None else query.where(_columns.key == key))


def last_change(transaction: Transaction, keys: Iterable[str], after: int) -> JournalRow | None:
    """The latest row, since that revision, for any of the documents whose ids have these hashes."""
    recent = select(_journal).where(
        _columns.kind.in_([*DOCUMENT_KINDS, "tombstone"]), _columns.revision > after
    )
    rows = (
        row
        for batch in batches(keys)
        for row in transaction.rows(JournalRow, recent.where(_columns.key.in_(batch)))
    )
    return max(rows, key=lambda row: row.revision, default=None)


def documents_since(transaction: Transaction, revision: int, limit: int) -> set[int]:
    """The numbers of the documents that later revisions added or changed, up to `limit` of them."""
    changes = select(func.max(_columns.after)).group_by(_columns.key).limit(limit)
    later = _columns.revision > revision, _columns.kind == "document", _columns.after.is_not(None)
    return {json.loads(state)[0] for state in transaction.run(changes.where(*later)).scalars()}


def blank(transaction: Transaction, keys: Iterable[str]) -> None:
    """Keep only that each revision touched these documents, and nothing of what it did to them."""
    for batch in batches(keys):
        transaction.run(
            _journal.update()
            .where(_columns.kind.in_([*DOCUMENT_KINDS, "verdicts"]), _columns.key.in_(batch))
            .values(before=None, after=None)
        )


def label_changes(transaction: Transaction, document: int) -> list[LabelChangeRow]:
    changes = schema.label_changes
    in_order = select(changes).order_by(changes.c.revision, changes.c.change.desc(), changes.c.category)
    return transaction.rows(LabelChangeRow, in_order.where(changes.c.document == document))

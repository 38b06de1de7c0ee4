"""Queries on the journal table. `updates/journal.py` describes what its rows mean."""

import json
from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import func, select

from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, batches
from ngstore.storage.schema import JournalRow

_journal, _columns = schema.journal, schema.journal.c

#: Changes to unlabelled texts have a kind of their own, `waiting`, because they change no count.
DOCUMENT_KINDS = ("document", "waiting")


def of_revision(transaction: Transaction, revision: int) -> list[JournalRow]:
    """Return all the journal rows of one revision."""
    return transaction.rows(JournalRow, select(_journal).where(_columns.revision == revision))


def some_of_revision(
    transaction: Transaction, revision: int, kinds: Iterable[str], limit: int | None = None
) -> list[JournalRow]:
    """Return up to `limit` of a revision's rows of these kinds, in the order of their kinds and keys."""
    query = select(_journal).where(_columns.revision == revision, _columns.kind.in_(kinds))
    return transaction.rows(JournalRow, query.order_by(_columns.kind, _columns.key).limit(limit))


def has_revision(transaction: Transaction, revision: int) -> bool:
    """Return whether a revision has any journal row."""
    return bool(transaction.run(select(_columns.kind).where(_columns.revision == revision).limit(1)).first())


def of_kind(transaction: Transaction, kind: str, key: str | None = None) -> list[JournalRow]:
    """Return the rows of one kind, oldest first, and optionally only those with one key."""
    query = select(_journal).where(_columns.kind == kind).order_by(_columns.revision)
    return transaction.rows(JournalRow, query if key is None else query.where(_columns.key == key))


def of_documents(transaction: Transaction, keys: Iterable[str]) -> Iterator[JournalRow]:
    """Yield the rows for the documents whose ids have these hashes, in no particular order."""
    query = select(_journal).where(_columns.kind == "document")
    return (JournalRow(*row) for row in transaction.rows_in(query, _columns.key, keys))


def last_change(transaction: Transaction, keys: Iterable[str], after: int) -> JournalRow | None:
    """Return the latest row after a revision for any of the documents whose ids have these hashes."""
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
    """Return the numbers of up to `limit` documents that were added or changed after a revision."""
    changes = select(func.max(_columns.after)).group_by(_columns.key).limit(limit)
    # With the bare column, SQLite would walk every revision's rows in the index by kind.
    is_document = _columns.kind.concat("") == "document"
    later = _columns.revision > revision, is_document, _columns.after.is_not(None)
    return {json.loads(state)[0] for state in transaction.run(changes.where(*later)).scalars()}


def erase_history(
    transaction: Transaction, keys: Iterable[str], kinds: Sequence[str] = (*DOCUMENT_KINDS, "verdicts")
) -> None:
    """Clear the journalled values under these keys, which by default are the hashes of documents' ids.

    The rows themselves stay, and show only that a revision touched the document.
    """
    for batch in batches(keys):
        transaction.run(
            _journal.update()
            .where(_columns.kind.in_(kinds), _columns.key.in_(batch))
            .values(before=None, after=None)
        )

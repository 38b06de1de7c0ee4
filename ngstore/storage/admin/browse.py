"""Look-up and search of stored documents for display."""

import json
from collections.abc import Mapping
from typing import Any

from ngstore.core.documents import clean_text, label_key
from ngstore.core.metadata import as_value
from ngstore.errors import InputError
from ngstore.results import Found, Status, StoredText
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import categories, documents
from ngstore.storage.tables.documents import StoredDocument


def status(transaction: Transaction, erasure_pending: bool) -> Status:
    """Return the store's revision and its numbers of documents, categories and inbox texts."""
    state, listed = transaction.state, categories.in_order(transaction)
    waiting = documents.count_waiting(transaction)
    return Status(state.revision, state.documents, len(listed), waiting, erasure_pending)


def document(transaction: Transaction, name: str) -> StoredText:
    """Return the document or inbox text whose id is `name`, or raise an error."""
    if stored := next(documents.by_id(transaction, [name]), None):
        return _to_result(stored)
    raise InputError(f"no stored document has the id '{name}'", code="unknown_document", parameter="document")


def search(
    transaction: Transaction,
    words: str | None,
    category: str | None,
    metadata: Mapping[str, Any],
    offset: int,
    top: int,
) -> Found:
    """Return a page of the documents that match the words, category and metadata, newest first.

    The words are matched in Python and not in SQL, because the two databases fold case differently.
    """
    wanted = label_key(clean_text(words or "")).split()
    category_id = categories.named(transaction, category).id if category else None
    numbers = documents.newest_first(transaction, category_id, with_waiting=bool(wanted or metadata))

    def matches(stored: StoredDocument) -> bool:
        own = json.loads(stored.metadata or "{}") if metadata else {}
        if any(as_value(own.get(key)) != as_value(value) for key, value in metadata.items()):
            return False
        folded = label_key(f"{stored.id} {stored.text}") if wanted else ""
        return all(word in folded for word in wanted)

    if wanted or metadata:
        numbers = [stored.number for stored in documents.by_number(transaction, numbers) if matches(stored)]
    page = documents.by_number(transaction, numbers[offset : offset + top])
    return Found(len(numbers), list(map(_to_result, page)))


def _to_result(stored: StoredDocument) -> StoredText:
    metadata = json.loads(stored.metadata or "null")
    return StoredText(stored.id, stored.text, list(stored.labels), stored.source, metadata, stored.added_at)

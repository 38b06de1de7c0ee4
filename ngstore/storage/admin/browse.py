"""Look-up of stored documents for display."""

import json

from ngstore.errors import InputError
from ngstore.results import Status, StoredText
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import categories, documents
from ngstore.storage.tables.documents import StoredDocument


def status(transaction: Transaction, erasure_pending: bool) -> Status:
    """Return the store's revision and its numbers of documents, categories and inbox texts."""
    state, listed = transaction.state, categories.in_order(transaction)
    waiting = documents.count_waiting(transaction)
    return Status(state.revision, state.documents, len(listed), waiting, erasure_pending, state.identity)


def document(transaction: Transaction, name: str) -> StoredText:
    """Return the document or inbox text whose id is `name`, or raise an error."""
    if stored := next(documents.by_id(transaction, [name]), None):
        return as_result(stored)
    raise InputError(f"no stored document has the id '{name}'", code="unknown_document", parameter="document")


def as_result(stored: StoredDocument) -> StoredText:
    """Return a stored document as `Store` returns it."""
    metadata = json.loads(stored.metadata or "null")
    return StoredText(stored.id, stored.text, list(stored.labels), stored.source, metadata, stored.added_at)

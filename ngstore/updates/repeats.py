"""Recognising a change that is sent again because its reply was lost, so that it is applied only once."""

from ngstore.core.documents import digest
from ngstore.results import Relabelling, Undone, Update
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import revisions


def request_key(request_id: str, arguments: object) -> str:
    """Return the hash under which a revision records its request.

    It covers the arguments, so that an id which is used again for another change does not suppress that.
    """
    return digest(ascii((request_id, arguments)))


def earlier_result(transaction: Transaction, key: str) -> Update | None:
    """Return the result of the relabelling or the undo that this request has already made, if it has."""
    row = revisions.of_request(transaction, key)
    if not row:
        return None
    if row.undoes:
        return Undone(row.id, row.added, row.changed, removed=row.removed, revised=True, undoes=row.undoes)
    return Relabelling(row.id, row.added, row.changed, removed=row.removed, revised=True)

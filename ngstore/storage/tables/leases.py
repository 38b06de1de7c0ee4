"""The leases by which waiting texts are held for one labeller, so that no two people label the same text.

A lease is no part of a revision. It changes no answer, and is neither exported nor copied.
"""

import time
from collections.abc import Iterable

from sqlalchemy import select

from ngstore.core.documents import digest
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import LeaseRow
from ngstore.storage.tables.documents import IS_WAITING, NO_LABELS

_lease, _document = schema.leases.c, schema.documents.c


def held_by_others(transaction: Transaction, labeller: str) -> set[str]:
    """Return the ids of the waiting texts that other labellers hold, and of those texts' copies."""
    held = schema.documents.alias("held").c
    # Given a join, SQLite would read the whole inbox instead of the few leases.
    own_hash = select(held.hash).where(held.number == _lease.document, held.labels == NO_LABELS)
    hashes = select(own_hash.scalar_subquery()).where(
        _lease.labeller != digest(labeller), _lease.expires > time.time()
    )
    query = select(_document.id).where(IS_WAITING, _document.hash.in_(hashes))
    return set(transaction.run(query).scalars())


def take(transaction: Transaction, labeller: str, ids: Iterable[str], seconds: float) -> set[str]:
    """Hold those of these texts that nobody else holds, and return the ids of the ones that are waiting.

    A labelled document can be held too, so that it is still its labeller's if the label is undone.
    """
    now = time.time()
    transaction.run(schema.leases.delete().where(_lease.expires <= now))
    free = set(ids) - held_by_others(transaction, labeller)
    query = select(_document.number, _document.id, IS_WAITING.label("is_waiting"))
    rows = list(transaction.rows_in(query, _document.id, free))
    transaction.delete(_lease.document, [row.number for row in rows])
    transaction.insert(schema.leases, [LeaseRow(row.number, digest(labeller), now + seconds) for row in rows])
    return {row.id for row in rows if row.is_waiting}


def release(transaction: Transaction, labeller: str) -> None:
    """End all of a labeller's leases."""
    transaction.run(schema.leases.delete().where(_lease.labeller == digest(labeller)))

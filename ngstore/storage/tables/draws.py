"""Queries on how documents were sampled, and on the texts that are reserved. See `core/draws.py`."""

from collections.abc import Iterator

from sqlalchemy import exists, func, select

from ngstore.core.draws import RESERVED_BELOW, Draws
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import documents
from ngstore.storage.tables.documents import IS_LABELLED, IS_WAITING, NO_LABELS, StoredDocument

_columns, _copy = schema.documents.c, schema.documents.alias("copy").c
_HAS_LABELLED_COPY = exists().where(_copy.hash == _columns.hash, _copy.labels != NO_LABELS)
_IS_RESERVED = IS_WAITING, _columns.hash < RESERVED_BELOW, _columns.sampling.is_(None), ~_HAS_LABELLED_COPY
_IS_SAMPLED = IS_LABELLED, _columns.sampling.is_not(None)


def counted(transaction: Transaction) -> Draws:
    """Count the labelled documents by how they were sampled."""
    query = select(_columns.sampling, func.count()).where(*_IS_SAMPLED).group_by(_columns.sampling)
    return Draws(**{row[0]: row[1] for row in transaction.run(query)})


def by_id(transaction: Transaction) -> dict[str, str]:
    """Return the sampling of each labelled document that has one."""
    query = select(_columns.id, _columns.sampling).where(*_IS_SAMPLED)
    return {row.id: row.sampling for row in transaction.run(query)}


def random_numbers(transaction: Transaction) -> list[int]:
    """Return the numbers of the labelled documents that were drawn at random."""
    query = select(_columns.number).where(*_IS_SAMPLED, _columns.sampling == "random")
    return list(transaction.run(query.order_by(_columns.number)).scalars())


def next_reserved(transaction: Transaction, limit: int) -> Iterator[StoredDocument]:
    """Yield the next reserved texts in the order in which they are drawn, with one copy of each."""
    query = select(func.min(_columns.number)).where(*_IS_RESERVED).group_by(_columns.hash)
    numbers = transaction.run(query.order_by(_columns.hash).limit(limit)).scalars().all()
    return documents.by_number(transaction, numbers)


def next_hashes(transaction: Transaction, limit: int) -> list[str]:
    """Return the hashes of the texts that `next_reserved` yields."""
    query = select(_columns.hash).distinct().where(*_IS_RESERVED).order_by(_columns.hash)
    return list(transaction.run(query.limit(limit)).scalars())


def count_never_labelled(transaction: Transaction) -> int:
    """Count the texts that still wait, or that were erased while they waited."""
    journal = schema.journal.c
    erased = select(func.count()).where(journal.kind == "waiting", journal.after.is_(None))
    return documents.count_waiting(transaction) + int(transaction.run(erased).scalar_one())

"""The list of a store's revisions."""

import os
from dataclasses import fields

from sqlalchemy import select

from ngstore.results import Revision
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import RevisionRow

_columns = schema.revisions.c


def add(transaction: Transaction, revision: Revision, *, changes_answers: bool) -> None:
    stamp = os.urandom(12).hex() if changes_answers else transaction.state.stamp
    transaction.insert(
        schema.revisions, [RevisionRow(**vars(revision), stamp=stamp, erased=transaction.erased)]
    )
    erasure = "rewrite" if transaction.erased else transaction.state.erasure
    transaction.set_state(revision=revision.id, stamp=stamp, erasure=erasure)


def listed(transaction: Transaction) -> list[Revision]:
    public = [_columns[field.name] for field in fields(Revision)]
    return transaction.rows(Revision, select(*public).order_by(_columns.id))


def since(transaction: Transaction, revision: int, stamp: str | None = None) -> list[RevisionRow]:
    """This revision and the later ones. With a `stamp`, none unless that very revision is this store's."""
    rows = transaction.rows(
        RevisionRow, select(schema.revisions).where(_columns.id >= revision).order_by(_columns.id)
    )
    return rows if rows and rows[0].id == revision and stamp in (None, rows[0].stamp) else []


def nothing_erased_since(transaction: Transaction, revision: int, stamp: str) -> bool:
    rows = since(transaction, revision, stamp)
    return bool(rows) and not any(row.erased for row in rows[1:])

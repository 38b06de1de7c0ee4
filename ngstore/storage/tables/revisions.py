"""The list of a store's revisions."""

import os
from dataclasses import fields

from sqlalchemy import select

from ngstore.results import Revision, Update
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, now
from ngstore.storage.schema import RevisionRow

_columns = schema.revisions.c


def add(transaction: Transaction, command: str, update: Update, *, changes_answers: bool) -> None:
    stamp = os.urandom(12).hex() if changes_answers else transaction.state.stamp
    tallies = update.added, update.changed, update.removed
    row = RevisionRow(update.revision, now(), command, *tallies, stamp=stamp, erased=transaction.erased)
    transaction.insert(schema.revisions, [row])
    transaction.set_state(revision=update.revision, stamp=stamp)


def listed(transaction: Transaction) -> list[Revision]:
    public = [_columns[field.name] for field in fields(Revision)]
    return transaction.rows(Revision, select(*public).order_by(_columns.id))


def nothing_erased_since(transaction: Transaction, revision: int, stamp: str) -> bool:
    """Whether the store grew out of this very revision, and still has all of its texts."""
    rows = transaction.rows(
        RevisionRow, select(schema.revisions).where(_columns.id >= revision).order_by(_columns.id)
    )
    return bool(rows) and rows[0].stamp == stamp and not any(row.erased for row in rows[1:])

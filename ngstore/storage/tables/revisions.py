"""The list of a store's revisions."""

import os
from collections.abc import Iterable
from dataclasses import fields
from itertools import pairwise

from sqlalchemy import select

from ngstore.results import Revision
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import RevisionRow

_columns = schema.revisions.c


def add(
    transaction: Transaction, revision: Revision, *, changes_answers: bool, request: str | None = None
) -> None:
    """Record a revision and make it the current one.

    A revision that `changes_answers` gets a new random stamp, by which loaded models see that they are stale.
    """
    stamp = os.urandom(12).hex() if changes_answers else transaction.state.stamp
    row = RevisionRow(**vars(revision), stamp=stamp, erased=transaction.erased, request=request)
    transaction.insert(schema.revisions, [row])
    erasure = "rewrite" if transaction.erased else transaction.state.erasure
    transaction.set_state(revision=revision.id, stamp=stamp, erasure=erasure)


def listed(transaction: Transaction) -> list[Revision]:
    """Return all revisions, oldest first."""
    public = [_columns[field.name] for field in fields(Revision)]
    return transaction.rows(Revision, select(*public).order_by(_columns.id))


def by_number(transaction: Transaction, numbers: Iterable[int]) -> dict[int, RevisionRow]:
    """Return the revisions that have these numbers."""
    rows = transaction.rows_in(select(schema.revisions), _columns.id, numbers)
    return {row.id: RevisionRow(*row) for row in rows}


def undos_after(transaction: Transaction, revision: int) -> list[tuple[int, int]]:
    """Return the number of each later undo and of the revision that it reversed, newest first."""
    query = select(_columns.id, _columns.undoes).where(_columns.id > revision, _columns.undoes.is_not(None))
    return [(row.id, row.undoes) for row in transaction.run(query.order_by(_columns.id.desc()))]


def since(transaction: Transaction, revision: int, stamp: str | None = None) -> list[RevisionRow]:
    """Return the given revision and all later ones.

    The list is empty if the store lacks that revision, or if `stamp` is given and the revision has another.
    """
    query = select(schema.revisions).where(_columns.id >= revision).order_by(_columns.id)
    rows = transaction.rows(RevisionRow, query)
    return rows if rows and rows[0].id == revision and stamp in (None, rows[0].stamp) else []


def of_request(transaction: Transaction, key: str) -> RevisionRow | None:
    """Return the revision that the request with this key made, if it made one."""
    rows = transaction.rows(RevisionRow, select(schema.revisions).where(_columns.request == key))
    return rows[0] if rows else None


def nothing_erased_since(transaction: Transaction, revision: int, stamp: str) -> bool:
    """Return whether the store has this revision and stamp, and no later revision erased a text."""
    rows = since(transaction, revision, stamp)
    return bool(rows) and not any(row.erased for row in rows[1:])


def counts_can_be_patched(transaction: Transaction, revision: int, stamp: str) -> bool:
    """Return whether the store has this revision and stamp, and its journal shows how the counts changed.

    An erasure leaves no text to subtract, and a recount renews the stamp though it changes no document.
    """
    rows = since(transaction, revision, stamp)
    return bool(rows) and not any(
        row.erased or (row.stamp != before.stamp and not row.added + row.changed)
        for before, row in pairwise(rows)
    )

"""Tombstones, which record removed documents by their hashes alone."""

import json
from collections.abc import Iterable, Mapping

from sqlalchemy import select

from ngstore.core.documents import digest
from ngstore.core.labelling import Labelling, Tombstone
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import TombstoneRow
from ngstore.storage.tables.documents import DocumentHeader

_hash = schema.tombstones.c.hash


def hashes_of(document: DocumentHeader) -> list[str]:
    """Return the hashes that identify a document if it is imported again, even as a moved file."""
    names = [document.id]
    if document.path:
        names += [document.path, json.dumps(file_identity(document.path, document.hash))]
    return list(map(digest, dict.fromkeys(names)))


def file_identity(path: str, text_hash: str) -> tuple[str, str, str]:
    """Return what stays the same when a file moves: its top folder, its name and its text's hash."""
    return path.partition("/")[0], path.rpartition("/")[2], text_hash


def read(transaction: Transaction, hashes: Iterable[str] | None = None) -> dict[str, Tombstone]:
    """Return the tombstones that have these hashes, or all tombstones, by hash."""
    query = select(schema.tombstones).order_by(_hash)
    rows = transaction.run(query) if hashes is None else transaction.rows_in(query, _hash, hashes)
    found = {}
    for row in rows:
        labelling = Labelling.from_json(json.loads(row.labelling)) if row.labelling else None
        found[row.hash] = Tombstone(labelling, row.copied_from)
    return found


def write(transaction: Transaction, changed: Mapping[str, Tombstone | None]) -> None:
    """Store tombstones by hash. A value of None deletes the tombstone."""
    transaction.delete(_hash, changed)
    rows = (
        TombstoneRow(key, x.labelling and json.dumps(x.labelling), x.copied_from)
        for key, x in changed.items()
        if x
    )
    transaction.insert(schema.tombstones, rows)


def of_removals(transaction: Transaction) -> set[str]:
    """Return the hashes of the records that were erased for good, and not just dropped by a sync."""
    return set(transaction.run(select(_hash).where(schema.tombstones.c.labelling.is_(None))).scalars())

"""What a store remembers of the documents that it no longer has. It knows them only by hashes."""

import json
from collections.abc import Iterable, Mapping

from sqlalchemy import select

from ngstore.documents import digest
from ngstore.labelling import Labelling
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, batches
from ngstore.storage.schema import TombstoneRow
from ngstore.storage.tables.documents import DocumentHeader

#: By hash: None for a document that is to stay out, or the corrected labels of one that a sync took away.
Tombstones = Mapping[str, Labelling | None]

_hash = schema.tombstones.c.hash


def hashes_of(document: DocumentHeader) -> list[str]:
    """What a document is known by when it comes back. A file is known wherever in its folder it is."""
    path = document.path
    names = [document.id, *([path, json.dumps(file_identity(path, document.hash))] if path else [])]
    return list(map(digest, dict.fromkeys(names)))


def file_identity(path: str, text_hash: str) -> tuple[str, str, str]:
    """What a move leaves alone: the top folder, the file's name and its text."""
    return path.partition("/")[0], path.rpartition("/")[2], text_hash


def read(transaction: Transaction, hashes: Iterable[str] | None = None) -> Tombstones:
    """All of them, or those among `hashes`."""
    every = select(schema.tombstones).order_by(_hash)
    queries = [every] if hashes is None else (every.where(_hash.in_(batch)) for batch in batches(hashes))
    rows = (row for query in queries for row in transaction.rows(TombstoneRow, query))
    return {row.hash: Labelling.read(row.labelling) if row.labelling else None for row in rows}


def save(transaction: Transaction, new: Tombstones) -> None:
    delete(transaction, new)
    transaction.insert(schema.tombstones, (TombstoneRow(key, x and json.dumps(x)) for key, x in new.items()))


def delete(transaction: Transaction, hashes: Iterable[str]) -> None:
    transaction.delete(_hash, hashes)

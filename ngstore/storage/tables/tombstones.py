"""What a store remembers of the documents that it no longer has. It knows them only by hashes."""

import json
from collections.abc import Iterable, Mapping

from sqlalchemy import select

from ngstore.core.documents import digest
from ngstore.core.labelling import Labelling, Tombstone
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, batches
from ngstore.storage.schema import TombstoneRow
from ngstore.storage.tables.documents import DocumentHeader

_hash = schema.tombstones.c.hash


def hashes_of(document: DocumentHeader) -> list[str]:
    """What a document is known by when it comes back. A file is known wherever in its folder it is."""
    path = document.path
    names = [document.id, *([path, json.dumps(file_identity(path, document.hash))] if path else [])]
    return list(map(digest, dict.fromkeys(names)))


def file_identity(path: str, text_hash: str) -> tuple[str, str, str]:
    """What a move leaves alone: the top folder, the file's name and its text."""
    return path.partition("/")[0], path.rpartition("/")[2], text_hash


def read(transaction: Transaction, hashes: Iterable[str] | None = None) -> dict[str, Tombstone]:
    """All of them, or those among `hashes`."""
    every = select(schema.tombstones).order_by(_hash)
    queries = [every] if hashes is None else (every.where(_hash.in_(batch)) for batch in batches(hashes))
    return {
        row.hash: Tombstone(
            Labelling.from_json(json.loads(row.labelling)) if row.labelling else None, row.copied_from
        )
        for query in queries
        for row in transaction.rows(TombstoneRow, query)
    }


def write(transaction: Transaction, changed: Mapping[str, Tombstone | None]) -> None:
    """None deletes one."""
    transaction.delete(_hash, changed)
    rows = (
        TombstoneRow(key, x.labelling and json.dumps(x.labelling), x.copied_from)
        for key, x in changed.items()
        if x
    )
    transaction.insert(schema.tombstones, rows)

"""What a store remembers of corrections beyond its documents. Of an absent document it keeps only a hash."""

import json
from collections.abc import Iterable, Mapping

from sqlalchemy import select

from ngstore.documents import digest
from ngstore.labelling import Aliases, Labelling
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, batches

#: By hash: None for a document that is to stay out, or the corrected labels of one that a sync took away.
Absences = Mapping[str, Labelling | None]

_absent = schema.absent.c


def aliases(transaction: Transaction) -> Aliases:
    rows = transaction.run(select(schema.aliases).order_by(schema.aliases.c.folded))
    return Aliases(dict(map(tuple, rows)))


def save_aliases(transaction: Transaction, new: Aliases) -> None:
    transaction.run(schema.aliases.delete())
    transaction.insert(schema.aliases, new.targets.items())


def hashes_of(document_id: str, path: str | None, text_hash: str) -> list[str]:
    """What a document is known by when it comes back. A file is known wherever in its folder it is."""
    names = [document_id, *([path, json.dumps(file_identity(path, text_hash))] if path else [])]
    return list(map(digest, dict.fromkeys(names)))


def file_identity(path: str, text_hash: str) -> tuple[str, str, str]:
    """What a move leaves alone: the top folder, the file's name and its text."""
    return path.partition("/")[0], path.rpartition("/")[2], text_hash


def absences(transaction: Transaction, hashes: Iterable[str] | None = None) -> Absences:
    """All of them, or those among `hashes`."""
    every = select(schema.absent).order_by(_absent.hash)
    queries = [every] if hashes is None else (every.where(_absent.hash.in_(b)) for b in batches(hashes))
    rows = (row for query in queries for row in transaction.run(query))
    return {key: Labelling.read(labelling) if labelling else None for key, labelling in rows}


def note_absences(transaction: Transaction, noted: Absences) -> None:
    forget_absences(transaction, noted)
    transaction.insert(schema.absent, ((key, json.dumps(x) if x else None) for key, x in noted.items()))


def forget_absences(transaction: Transaction, hashes: Iterable[str]) -> None:
    transaction.delete(_absent.hash, hashes)

"""Recognising files that have moved between category folders. A file keeps its first path as its id."""

from collections.abc import Iterable
from itertools import count

from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables.documents import DocumentHeader, headers_of_files
from ngstore.storage.tables.tombstones import file_identity


def ids_by_path(transaction: Transaction, files: Iterable[DocumentHeader]) -> dict[str, str]:
    """Map incoming files' paths to the ids that they are stored under. Other files use their path."""
    incoming = {file.id: file.hash for file in files}
    stored = headers_of_files(transaction) if incoming else []
    ids = {row.path: row.id for row in stored if row.path and row.path in incoming}

    vanished: dict[tuple[str, str, str], list[str]] = {}
    for row in stored:
        if row.path and row.path not in incoming:
            vanished.setdefault(file_identity(row.path, row.hash), []).append(row.id)
    taken = {row.id for row in stored}
    for path in sorted(incoming.keys() - ids.keys()):
        if moved := vanished.get(file_identity(path, incoming[path])):
            ids[path] = moved.pop(0)
        elif path in taken:  # A file that has moved away still has this path as its id.
            ids[path] = next(f"{path}#{n}" for n in count(2) if f"{path}#{n}" not in taken)
    return ids

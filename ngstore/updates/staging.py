"""An input, read and checked in full before the store is locked, and held in a temporary file."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ngstore.documents import Document, clean_labels, digest, id_for, label_keys
from ngstore.errors import InputError, StoreError
from ngstore.labelling import Labelling, Origin
from ngstore.metadata import canonical_json
from ngstore.progress import task
from ngstore.storage.tables.documents import DocumentHeader, StoredDocument
from ngstore.updates import export
from ngstore.updates.export import Settings


class StagedRow(NamedTuple):
    number: int
    header: DocumentHeader
    #: For a row of an export: where that came from, and whether a person has changed the row's labels.
    origin: Origin | None
    edited: bool


class Staging:
    def __init__(self) -> None:
        # With an empty name, SQLite keeps a private file that it deletes even after a crash.
        self._rows = sqlite3.connect("")
        self._rows.executescript(
            """CREATE TABLE input (id TEXT UNIQUE, hash, labelling, source, path, metadata,
                                   is_file, keys, place, origin, edited, added_at);
               CREATE TABLE texts (text BLOB);
               CREATE TABLE plan (number INTEGER PRIMARY KEY, id TEXT UNIQUE, labelling, metadata, writes);"""
        )
        self.size = 0
        #: Rows that repeat an earlier row's id and text.
        self.repeats = 0
        #: Whether any row is a file in a folder.
        self.has_files = False
        #: Where the input is an export: what it came from, numbered; the ids whose text was blanked; how many
        #: rows kept their labels; the sources that its rows carry; and its store's settings.
        self.origins: dict[Origin, int] = {}
        self.emptied_ids: list[str] = []
        self.unedited_exported = 0
        self.exported_sources: set[str | None] = set()
        self.settings: Settings | None = None
        #: The texts of that store's inbox.
        self.inbox: Staging | None = None
        self._merged: set[str] = set()

    def close(self) -> None:
        self._rows.close()
        if self.inbox:
            self.inbox.close()

    def fill(self, documents: Iterable[Document], source: str | None) -> None:
        with task("Reading") as advance:
            for document in documents:
                try:
                    self._add(document, source)
                except InputError as error:
                    raise error.at(document.place) from None
                except sqlite3.Error as error:
                    raise StoreError(f"the input cannot be held in the temporary folder: {error}") from None
                advance(1)

    def _add(self, document: Document, source: str | None, added_at: str | None = None) -> None:
        labelling, own_source, path = (
            Labelling(document.labels, document.labels),
            document.source,
            document.path,
        )
        exported = None if document.exported is None else export.read(document.exported, document.labels)
        if exported:
            labelling, own_source, path = exported.labelling, exported.source, exported.path
            self.settings = self.settings or exported.settings
            self.origins.setdefault(exported.origin, len(self.origins))
            if document.id and not document.text.strip():
                self.emptied_ids.append(document.id)
            if exported.in_inbox and not document.labels and document.text.strip():
                self.inbox = self.inbox or Staging()
                self.inbox._add(
                    replace(document, exported=None, source=own_source), source, exported.added_at
                )
            if not document.labels or not document.text.strip():
                return
            added_at = exported.added_at
            self.exported_sources.add(own_source)
            self.unedited_exported += not exported.edited
        self.has_files |= document.path is not None
        document_id, text_hash = document.id or id_for(document.text), digest(document.text)
        row = {
            "id": document_id,
            "hash": text_hash,
            "labelling": json.dumps(labelling),
            "source": source or own_source,
            "path": path,
            "metadata": canonical_json(document.metadata) if document.metadata else None,
            "is_file": document.path is not None,
            "keys": _keys(document.labels),
            "place": document.place,
            "origin": self.origins[exported.origin] if exported else None,
            "edited": bool(exported and exported.edited),
            "added_at": added_at,
        }
        insert = f"INSERT OR IGNORE INTO input ({', '.join(row)}) VALUES (:{', :'.join(row)})"
        if self._rows.execute(insert, row).rowcount:
            self._rows.execute("INSERT INTO texts (text) VALUES (?)", (document.text.encode(),))
            self.size += 1
        else:
            self._merge(document_id, text_hash, document.labels)

    def _merge(self, document_id: str, text_hash: str, labels: Sequence[str]) -> None:
        earlier = "SELECT hash, labelling, keys, place FROM input WHERE id = ?"
        known_hash, labelling, known_keys, place = self._rows.execute(earlier, (document_id,)).fetchone()
        if known_hash != text_hash:
            raise InputError(
                f"the id '{document_id}' was given to another text{f' at {place}' if place else ''}. "
                "Give each text an id of its own, or name another column with `id_column`.",
                parameter="id_column",
            )
        self.repeats += 1
        if _keys(labels) != known_keys:
            self._merged.add(text_hash)
        known = _labelling(labelling)
        if (both := clean_labels([*known.labels, *labels])) != known.labels:
            merge = "UPDATE input SET labelling = ?, keys = ? WHERE id = ?"
            self._rows.execute(merge, (json.dumps(Labelling(both, both)), _keys(both), document_id))

    def conflicts(self) -> int:
        """How many texts stand under more than one set of labels."""
        differing = "SELECT hash FROM input GROUP BY hash HAVING min(keys) <> max(keys)"
        return len(self._merged | {text_hash for (text_hash,) in self._rows.execute(differing)})

    def rows(self, *, files_only: bool = False) -> Iterator[StagedRow]:
        origins = {number: origin for origin, number in self.origins.items()}
        columns = "rowid, origin, edited, id, hash, labelling, source, path, metadata"
        rows = self._rows.execute(f"SELECT {columns} FROM input WHERE is_file >= ? ORDER BY 1", (files_only,))
        for number, origin, edited, name, text_hash, labelling, *rest in rows:
            header = DocumentHeader(name, text_hash, _labelling(labelling), *rest)
            yield StagedRow(number, header, origins.get(origin), bool(edited))

    def forget_plan(self) -> None:
        self._rows.execute("DELETE FROM plan")

    def plan(self, number: int, row: DocumentHeader, *, writes: bool) -> None:
        """Note the id, labels and metadata under which a row is to be stored."""
        values = number, row.id, json.dumps(row.labelling), row.metadata, writes
        try:
            self._rows.execute(
                "INSERT INTO plan (number, id, labelling, metadata, writes) VALUES (?,?,?,?,?)", values
            )
        except sqlite3.IntegrityError:
            raise InputError(f"the id '{row.id}' is both a moved file's and another row's") from None

    def has(self, document_id: str) -> bool:
        return bool(self._rows.execute("SELECT 1 FROM plan WHERE id = ?", (document_id,)).fetchone())

    def planned(self) -> Iterator[StoredDocument]:
        """The rows to write, as they were planned."""
        return self._documents(
            """SELECT plan.id, hash, plan.labelling, source, path, plan.metadata, text, added_at
               FROM plan JOIN input ON input.rowid = number JOIN texts ON texts.rowid = number
               WHERE writes ORDER BY number"""
        )

    def documents(self) -> Iterator[StoredDocument]:
        """All the rows, as they were read."""
        return self._documents(
            """SELECT id, hash, labelling, source, path, metadata, text, added_at
               FROM input JOIN texts ON texts.rowid = input.rowid ORDER BY input.rowid"""
        )

    def _documents(self, query: str) -> Iterator[StoredDocument]:
        for name, text_hash, labelling, source, path, metadata, text, added_at in self._rows.execute(query):
            yield StoredDocument(
                name,
                text_hash,
                _labelling(labelling),
                source,
                path,
                metadata,
                text.decode(),
                added_at=added_at,
            )


def _labelling(packed: str) -> Labelling:
    return Labelling.from_json(json.loads(packed))


def _keys(labels: Sequence[str]) -> str:
    return json.dumps(sorted(label_keys(labels)))

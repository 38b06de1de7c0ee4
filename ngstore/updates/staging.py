"""An input, read and checked in full before the store is locked, and held in a temporary file."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence

from ngstore.documents import Document, clean_labels, digest, id_for, label_keys
from ngstore.errors import InputError, StoreError
from ngstore.labelling import Labelling
from ngstore.metadata import canonical_json
from ngstore.progress import task
from ngstore.storage.tables.documents import DocumentHeader, StoredDocument
from ngstore.updates import export
from ngstore.updates.export import Origin, Settings


class Staging:
    def __init__(self) -> None:
        # With an empty name, SQLite keeps a private file that it deletes even after a crash.
        self._rows = sqlite3.connect("")
        self._rows.executescript(
            """CREATE TABLE input (id TEXT UNIQUE, hash, labelling, source, path, metadata,
                                   is_file, keys, place);
               CREATE TABLE texts (text BLOB);
               CREATE TABLE plan (number INTEGER PRIMARY KEY, id TEXT UNIQUE, labelling, writes);"""
        )
        self.size = 0
        #: Rows that repeat an earlier row's id and text.
        self.repeats = 0
        #: Where the input is an export: the sources that its rows carry, and its store's settings.
        self.exported_sources: set[str | None] = set()
        self.settings: Settings | None = None
        self._merged: set[str] = set()

    def close(self) -> None:
        self._rows.close()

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

    def _add(self, document: Document, source: str | None) -> None:
        origin = Origin(Labelling(document.labels, document.labels), document.source, document.path)
        if document.exported is not None:
            origin, settings = export.read(document.exported, document.labels)
            self.settings = self.settings or settings
            if not document.labels or not document.text.strip():
                return
            self.exported_sources.add(origin.source)
        document_id, text_hash = document.id or id_for(document.text), digest(document.text)
        row = {
            "id": document_id,
            "hash": text_hash,
            "labelling": json.dumps(origin.labelling),
            "source": source or origin.source,
            "path": origin.path,
            "metadata": canonical_json(document.metadata) if document.metadata else None,
            "is_file": document.path is not None,
            "keys": _keys(document.labels),
            "place": document.place,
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
        known = Labelling.read(labelling)
        if (both := clean_labels([*known.labels, *labels])) != known.labels:
            merge = "UPDATE input SET labelling = ?, keys = ? WHERE id = ?"
            self._rows.execute(merge, (json.dumps(Labelling(both, both)), _keys(both), document_id))

    def conflicts(self) -> int:
        """How many texts stand under more than one set of labels."""
        differing = "SELECT hash FROM input GROUP BY hash HAVING min(keys) <> max(keys)"
        return len(self._merged | {text_hash for (text_hash,) in self._rows.execute(differing)})

    def rows(self, *, files_only: bool = False) -> Iterator[tuple[int, DocumentHeader]]:
        """Each row with its number, and without its text."""
        query = "SELECT rowid, id, hash, labelling, source, path, metadata FROM input WHERE is_file >= ?"
        for number, name, text_hash, labelling, *rest in self._rows.execute(
            f"{query} ORDER BY 1", (files_only,)
        ):
            yield number, DocumentHeader(name, text_hash, Labelling.read(labelling), *rest)

    def forget_plan(self) -> None:
        self._rows.execute("DELETE FROM plan")

    def plan(self, number: int, row: DocumentHeader, *, writes: bool) -> None:
        """Note the id and the labels under which a row is to be stored."""
        values = number, row.id, json.dumps(row.labelling), writes
        try:
            self._rows.execute("INSERT INTO plan (number, id, labelling, writes) VALUES (?,?,?,?)", values)
        except sqlite3.IntegrityError:
            raise InputError(f"the id '{row.id}' is both a moved file's and another row's") from None

    def has(self, document_id: str) -> bool:
        return bool(self._rows.execute("SELECT 1 FROM plan WHERE id = ?", (document_id,)).fetchone())

    def planned(self) -> Iterator[StoredDocument]:
        """The rows to write, as they were planned."""
        rows = self._rows.execute(
            """SELECT plan.id, hash, plan.labelling, source, path, metadata, text
               FROM plan JOIN input ON input.rowid = number JOIN texts ON texts.rowid = number
               WHERE writes ORDER BY number"""
        )
        for name, text_hash, labelling, source, path, metadata, text in rows:
            yield StoredDocument(
                name, text_hash, Labelling.read(labelling), source, path, metadata, text.decode()
            )


def _keys(labels: Sequence[str]) -> str:
    return json.dumps(sorted(label_keys(labels)))

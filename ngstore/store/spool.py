"""An input, read and checked in full before the store is locked, and held in a temporary file."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from typing import Any, NamedTuple

from ngstore.documents import Document, clean_labels, digest, id_for, label_keys
from ngstore.errors import InputError, StoreError
from ngstore.progress import task
from ngstore.store import carried
from ngstore.store.carried import Origin, Settings
from ngstore.store.records import canonical_json


class Incoming(NamedTuple):
    """A row of the input, without its text."""

    row: int
    id: str
    hash: str
    labels: tuple[str, ...]
    source: str | None
    path: str | None
    metadata: str | None
    origin: Origin | None


class Spool:
    def __init__(self) -> None:
        # With an empty name, SQLite keeps a private file that it deletes even after a crash.
        self._rows = sqlite3.connect("")
        self._rows.executescript(
            """CREATE TABLE input (id TEXT UNIQUE, hash, labels, source, path, metadata, origin, keys, place);
               CREATE TABLE texts (text BLOB);
               CREATE TABLE plan (row INTEGER PRIMARY KEY, id TEXT UNIQUE, labels, imported, writes);"""
        )
        self.size = 0
        #: Rows that repeat an earlier row's id and text.
        self.repeats = 0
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
                    raise InputError(f"{document.place}: {error}" if document.place else error) from None
                except sqlite3.Error as error:
                    raise StoreError(f"the input cannot be held in the temporary folder: {error}") from None
                advance(1)

    def _add(self, document: Document, source: str | None) -> None:
        origin = None
        if document.carried is not None:
            origin, settings = carried.read(document.carried)
            self.settings = self.settings or settings
            if not document.labels or not document.text.strip():
                return
        document_id, text_hash = document.id or id_for(document.text), digest(document.text)
        source = source or (origin.source if origin else document.source)
        row = (
            document_id,
            text_hash,
            json.dumps(document.labels),
            source,
            document.path,
            canonical_json(document.metadata) if document.metadata else None,
            json.dumps(astuple(origin)) if origin else None,
            _keys(document.labels),
            document.place,
        )
        if self._rows.execute("INSERT OR IGNORE INTO input VALUES (?,?,?,?,?,?,?,?,?)", row).rowcount:
            self._rows.execute("INSERT INTO texts VALUES (?)", (document.text.encode(),))
            self.size += 1
            return

        earlier = "SELECT hash, labels, keys, place FROM input WHERE id = ?"
        known_hash, known_labels, known_keys, place = self._rows.execute(earlier, (document_id,)).fetchone()
        if known_hash != text_hash:
            raise InputError(
                f"the id '{document_id}' was given to another text{f' at {place}' if place else ''}. "
                "Give each text an id of its own, or name another column with --id-column."
            )
        self.repeats += 1
        if _keys(document.labels) != known_keys:
            self._merged.add(text_hash)
        labels = clean_labels([*json.loads(known_labels), *document.labels])
        merge = "UPDATE input SET labels = ?, keys = ? WHERE id = ?"
        self._rows.execute(merge, (json.dumps(labels), _keys(labels), document_id))

    def conflicts(self) -> int:
        """How many texts stand under more than one set of labels."""
        differing = "SELECT hash FROM input GROUP BY hash HAVING min(keys) <> max(keys)"
        return len(self._merged | {text_hash for (text_hash,) in self._rows.execute(differing)})

    def rows(self, condition: str = "1") -> Iterator[Incoming]:
        columns = "rowid, id, hash, labels, source, path, metadata, origin"
        for row in map(
            Incoming._make, self._rows.execute(f"SELECT {columns} FROM input WHERE {condition} ORDER BY 1")
        ):
            origin = _tuples(row.origin) if row.origin else None
            yield row._replace(labels=_tuples(row.labels), origin=Origin(*origin) if origin else None)

    def files(self) -> Iterator[Incoming]:
        return self.rows("path IS NOT NULL")

    def forget_plan(self) -> None:
        self._rows.execute("DELETE FROM plan")

    def plan(self, row: Incoming, labels: Sequence[str], imported: Sequence[str], *, writes: bool) -> None:
        """Note what becomes of a row. No labels take its document out."""
        values = row.row, row.id, json.dumps(labels), json.dumps(imported), writes
        try:
            self._rows.execute("INSERT INTO plan VALUES (?,?,?,?,?)", values)
        except sqlite3.IntegrityError:
            raise InputError(f"the id '{row.id}' is both a moved file's and another row's") from None

    def has(self, document_id: str) -> bool:
        return bool(self._rows.execute("SELECT 1 FROM plan WHERE id = ?", (document_id,)).fetchone())

    def planned(self) -> Iterator[tuple[Incoming, str, tuple[str, ...]]]:
        """Each row to write, with its planned id and labels; its text; and the labels to note as imported."""
        outcome = "SELECT id, labels, imported, text FROM plan JOIN texts ON texts.rowid = row WHERE row = ?"
        for row in self.rows("rowid IN (SELECT row FROM plan WHERE writes)"):
            document_id, labels, imported, text = self._rows.execute(outcome, (row.row,)).fetchone()
            planned = row._replace(id=document_id, labels=_tuples(labels))
            yield planned, text.decode(), _tuples(imported)


def _tuples(array: Any) -> tuple[Any, ...]:
    return tuple(tuple(item) if isinstance(item, list) else item for item in json.loads(array))


def _keys(labels: Sequence[str]) -> str:
    return json.dumps(sorted(label_keys(labels)))

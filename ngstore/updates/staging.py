"""An input, read and checked in full before the store is locked, and held in a temporary file."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ngstore.documents import Document, clean_labels, digest, id_for, label_keys
from ngstore.errors import InputError, StoreError
from ngstore.labelling import Labelling
from ngstore.metadata import canonical_json
from ngstore.progress import task
from ngstore.updates import export as carried
from ngstore.updates.export import Origin, Settings


class Row(NamedTuple):
    """A document of the input, without its text."""

    number: int
    id: str
    hash: str
    labelling: Labelling
    source: str | None
    path: str | None
    metadata: str | None


class Spool:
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
        self.carried_sources: set[str | None] = set()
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
        origin = Origin(Labelling(document.labels, document.labels), document.source, document.path)
        if document.carried is not None:
            origin, settings = carried.read(document.carried, document.labels)
            self.settings = self.settings or settings
            if not document.labels or not document.text.strip():
                return
            self.carried_sources.add(origin.source)
        document_id, text_hash = document.id or id_for(document.text), digest(document.text)
        row = (
            document_id,
            text_hash,
            json.dumps(origin.labelling),
            source or origin.source,
            origin.path,
            canonical_json(document.metadata) if document.metadata else None,
            document.path is not None,
            _keys(document.labels),
            document.place,
        )
        if self._rows.execute("INSERT OR IGNORE INTO input VALUES (?,?,?,?,?,?,?,?,?)", row).rowcount:
            self._rows.execute("INSERT INTO texts VALUES (?)", (document.text.encode(),))
            self.size += 1
        else:
            self._merge(document_id, text_hash, document.labels)

    def _merge(self, document_id: str, text_hash: str, labels: Sequence[str]) -> None:
        earlier = "SELECT hash, labelling, keys, place FROM input WHERE id = ?"
        known_hash, labelling, known_keys, place = self._rows.execute(earlier, (document_id,)).fetchone()
        if known_hash != text_hash:
            raise InputError(
                f"the id '{document_id}' was given to another text{f' at {place}' if place else ''}. "
                "Give each text an id of its own, or name another column with --id-column."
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

    def rows(self, condition: str = "1") -> Iterator[Row]:
        columns = "rowid, id, hash, labelling, source, path, metadata"
        return map(_row, self._rows.execute(f"SELECT {columns} FROM input WHERE {condition} ORDER BY 1"))

    def files(self) -> Iterator[Row]:
        return self.rows("is_file")

    def forget_plan(self) -> None:
        self._rows.execute("DELETE FROM plan")

    def plan(self, row: Row, *, writes: bool) -> None:
        """Note the id and the labels under which a row is to be stored."""
        values = row.number, row.id, json.dumps(row.labelling), writes
        try:
            self._rows.execute("INSERT INTO plan VALUES (?,?,?,?)", values)
        except sqlite3.IntegrityError:
            raise InputError(f"the id '{row.id}' is both a moved file's and another row's") from None

    def has(self, document_id: str) -> bool:
        return bool(self._rows.execute("SELECT 1 FROM plan WHERE id = ?", (document_id,)).fetchone())

    def planned(self) -> Iterator[tuple[Row, str]]:
        """Each row to write, as it was planned, and its text."""
        rows = self._rows.execute(
            """SELECT number, plan.id, hash, plan.labelling, source, path, metadata, text
               FROM plan JOIN input ON input.rowid = number JOIN texts ON texts.rowid = number
               WHERE writes ORDER BY number"""
        )
        return ((_row(values), text.decode()) for *values, text in rows)


def _row(values: Sequence[Any]) -> Row:
    row = Row._make(values)
    return row._replace(labelling=Labelling.read(values[Row._fields.index("labelling")]))


def _keys(labels: Sequence[str]) -> str:
    return json.dumps(sorted(label_keys(labels)))

"""Staging, in which an input is read and checked in full before the store is locked."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ngstore.core.documents import Document, clean_labels, clean_text, digest, id_for, label_key, label_keys
from ngstore.core.labelling import Labelling, Origin
from ngstore.core.metadata import canonical_json
from ngstore.errors import InputError, StoreError
from ngstore.messages import Message
from ngstore.readers.columns import DOWNLOAD_VERSION
from ngstore.readers.labels import majority
from ngstore.runtime.progress import task
from ngstore.storage.tables.documents import DocumentHeader, StoredDocument
from ngstore.updates import export
from ngstore.updates.export import Settings


class StagedRow(NamedTuple):
    """One distinct row of a staged input, without its text."""

    number: int
    header: DocumentHeader
    #: These three describe a row of an export: the store and revision that it came from, whether a person has
    #: edited its labels, and whether it was in that store's inbox.
    origin: Origin | None
    edited: bool
    in_inbox: bool
    #: See `Document.former_ids`.
    former_ids: Sequence[str]
    #: See `Document.former_labels`.
    former_labels: tuple[str, ...]
    #: The cell in which a row of a download names the revision that it shows.
    download_version: str | None


class Staging:
    """An input's rows and the plan for each, held in a temporary SQLite database to bound memory."""

    def __init__(self, *, keeps_unlabelled: bool) -> None:
        """Create an empty staging area. With `keeps_unlabelled`, unlabelled rows need unique ids too."""
        # With an empty name, SQLite keeps a private file that it deletes even after a crash.
        self._rows = sqlite3.connect("")
        self._rows.executescript(
            """PRAGMA page_size = 16384;
               CREATE TABLE input (id TEXT UNIQUE, hash, labelling, source, path, metadata,
                                   is_file, keys, place, origin, edited, in_inbox, former, added_at,
                                   download_version);
               CREATE TABLE texts (text BLOB);
               CREATE TABLE plan (number INTEGER PRIMARY KEY, id TEXT UNIQUE,
                                  labelling, source, metadata, writes);"""
        )
        self.keeps_unlabelled = keeps_unlabelled
        #: The number of distinct rows, of those that have a label, and of those that the plan writes.
        self.size = self.labelled = self.writes = 0
        #: The number of rows that repeat an earlier row's id and text, and of rows whose labels were
        #: outvoted.
        self.repeats = self.outvoted = 0
        #: The number of those repeats that have no id of their own.
        self.repeats_without_id = 0
        #: For each repeated id, how many rows gave each set of labels.
        self._ballots: dict[str, Counter[tuple[str, ...]]] = {}
        #: The hashes of the repeated texts whose rows disagree about the labels.
        self._conflicting_hashes: set[str] = set()
        #: Whether any row is a file in a folder.
        self.has_files = False
        #: The rest describes exports in the input. Each origin has a number, which its rows store.
        self.origins: dict[Origin, int] = {}
        #: The ids of the exported rows whose text has been blanked.
        self.emptied_ids: list[str] = []
        #: The number of exported documents whose labels nobody has edited.
        self.unedited_exported = 0
        self.exported_sources: set[str | None] = set()
        self.settings: Settings | None = None

    def close(self) -> None:
        self._rows.close()

    def fill(self, documents: Iterable[Document], source: str | None) -> None:
        """Read all the documents, and merge the rows that share an id. `source` overrides their own."""
        with task("Reading") as advance:
            for document in documents:
                try:
                    self._add(document, source)
                except InputError as error:
                    raise error.at(document.place) from None
                except sqlite3.Error as error:
                    raise StoreError(f"the input cannot be held in the temporary folder: {error}") from None
                advance(1)
        self._count_votes()

    def _add(self, document: Document, source: str | None) -> None:
        """Stage one document, using what its `ngstore` column says if it comes from an export."""
        labelling = Labelling(document.labels, document.labels)
        own_source, path = document.source, document.path
        exported = None if document.exported is None else export.read(document.exported, document.labels)
        if exported:
            labelling, own_source, path = exported.labelling, exported.source, exported.path
            self.settings = self.settings or exported.settings
            self.origins.setdefault(exported.origin, len(self.origins))
            if not document.text.strip():
                if document.id:
                    self.emptied_ids.append(document.id)
                return
            self.exported_sources.add(own_source)
            if document.labels and not exported.edited:
                self.unedited_exported += 1
        self.has_files |= document.path is not None
        former = document.former_ids, document.former_labels
        row = {
            "id": document.id or id_for(document.text),
            "hash": digest(document.text),
            "labelling": _labelling_json(labelling),
            "source": source or own_source,
            "path": path,
            "metadata": canonical_json(document.metadata) if document.metadata else None,
            "is_file": document.path is not None,
            "keys": _keys_json(document.labels),
            "place": document.place,
            "origin": self.origins[exported.origin] if exported else None,
            "edited": bool(exported and exported.edited),
            "in_inbox": bool(exported and exported.in_inbox),
            "former": json.dumps(former) if any(former) else None,
            "added_at": exported.added_at if exported else None,
        }
        if document.columns and isinstance(version := document.columns.get(DOWNLOAD_VERSION), str):
            row["download_version"] = clean_text(version)
        if not self._insert(row, document):
            self._merge(row, document)

    def _insert(self, row: Mapping[str, Any], document: Document) -> bool:
        """Stage a row and return True, or return False if its id has been staged already."""
        insert = f"INSERT OR IGNORE INTO input ({', '.join(row)}) VALUES (:{', :'.join(row)})"
        if not (cursor := self._rows.execute(insert, row)).rowcount:
            return False
        self._rows.execute(
            "INSERT OR REPLACE INTO texts (rowid, text) VALUES (?, ?)",
            (cursor.lastrowid, document.text.encode()),
        )
        self.size += 1
        if document.labels:
            self.labelled += 1
        return True

    def _merge(self, row: Mapping[str, Any], document: Document) -> None:
        """Count a repeated row's labels as a vote, or raise if its id belongs to a different text."""
        earlier = "SELECT hash, labelling, keys, place FROM input WHERE id = :id"
        known_hash, labelling, known_keys, place = self._rows.execute(earlier, row).fetchone()
        known = _parse_labelling(labelling)
        both_are_stored = self.keeps_unlabelled or (known.labels and document.labels)
        if known_hash != row["hash"] and both_are_stored:
            message = Message(
                "the id '{id}' was given to another text{place}. "
                "Give each text an id of its own, or name another column with {option.id_column}.",
                id=row["id"],
                place=f" at {place}" if place else "",
            )
            raise InputError(message, parameter="id_column")
        if both_are_stored:
            self.repeats += 1
            if not document.id:
                self.repeats_without_id += 1
        if document.labels and not known.labels:
            self._rows.execute("DELETE FROM input WHERE id = :id", row)
            self.size -= 1
            self._insert(row, document)
        elif document.labels:
            ballots = self._ballots.setdefault(row["id"], Counter([known.labels]))
            ballots[document.labels] += 1
            if row["keys"] != known_keys:
                self._conflicting_hashes.add(known_hash)

    def _count_votes(self) -> None:
        """Give each repeated text the labels that most of its rows gave."""
        for document_id, ballots in self._ballots.items():
            by_keys: Counter[frozenset[str]] = Counter()
            for labels, rows in ballots.items():
                by_keys[label_keys(labels)] += rows
            winners, outvoted = majority(by_keys)
            chosen = clean_labels(x for labels in ballots for x in labels if label_key(x) in winners)
            self.outvoted += outvoted
            votes = max(sum(rows for keys, rows in by_keys.items() if key in keys) for key in winners)
            if outvoted:
                # Stores from earlier releases hold such a text under the labels of all its rows.
                every_label = json.dumps(clean_labels(label for labels in ballots for label in labels))
                former = "json_array(json(coalesce(former -> 0, '[]')), json(?))"
                self._rows.execute(
                    f"UPDATE input SET former = {former} WHERE id = ?", (every_label, document_id)
                )
            # Rows of an export that agree keep what it says about their corrections.
            update = "UPDATE input SET labelling = ?, keys = ? WHERE id = ? AND (origin IS NULL OR ?)"
            labelling = _labelling_json(Labelling(chosen, chosen, votes=votes))
            self._rows.execute(update, (labelling, _keys_json(chosen), document_id, len(ballots) > 1))

    def conflicts(self) -> int:
        """Count the texts that appear with more than one set of labels."""
        differing = "SELECT hash FROM input WHERE keys <> '[]' GROUP BY hash HAVING min(keys) <> max(keys)"
        return len(self._conflicting_hashes | {text_hash for (text_hash,) in self._rows.execute(differing)})

    def rows(self, *, files_only: bool = False) -> Iterator[StagedRow]:
        """Yield the staged rows in input order, optionally only those that are files in a folder."""
        origins = {number: origin for origin, number in self.origins.items()}
        query = """SELECT rowid, origin, edited, in_inbox, former, download_version,
                          id, hash, labelling, source, path, metadata
                   FROM input WHERE is_file >= ? ORDER BY 1"""
        rows = self._rows.execute(query, (files_only,))
        for number, origin, edited, in_inbox, former, version, name, text_hash, labelling, *rest in rows:
            header = DocumentHeader(name, text_hash, _parse_labelling(labelling), *rest)
            ids, labels = json.loads(former) if former else ((), ())
            yield StagedRow(
                number, header, origins.get(origin), bool(edited), bool(in_inbox), ids, tuple(labels), version
            )

    def row_read(self, document_id: str) -> DocumentHeader | None:
        """Return the input's row with this id as it was read, if it has one."""
        query = "SELECT hash, labelling, source, path, metadata FROM input WHERE id = ?"
        if found := self._rows.execute(query, (document_id,)).fetchone():
            return DocumentHeader(document_id, found[0], _parse_labelling(found[1]), *found[2:])
        return None

    def metadata(self) -> Iterator[tuple[str, str | None, str, bool]]:
        """Yield the id, place and metadata of rows that have any, and whether each is a labelled input."""
        columns = "id, place, metadata, keys <> '[]' AND origin IS NULL"
        return self._rows.execute(f"SELECT {columns} FROM input WHERE metadata IS NOT NULL ORDER BY rowid")

    def planned_metadata(self, document_id: str, stored: str | None) -> str | None:
        """Return the metadata that is planned for an id, or the `stored` one if no row has that id."""
        found = self._rows.execute("SELECT metadata FROM plan WHERE id = ?", (document_id,)).fetchone()
        return found[0] if found else stored

    def forget_plan(self) -> None:
        """Discard the planned rows, so that the input can be planned again."""
        self._rows.execute("DELETE FROM plan")
        self.writes = 0

    def plan(self, number: int, row: DocumentHeader, *, writes: bool) -> None:
        """Record the header that a row is to be stored with. `writes` is false if nothing changes."""
        values = number, row.id, _labelling_json(row.labelling), row.source, row.metadata, writes
        try:
            self._rows.execute("INSERT INTO plan VALUES (?, ?, ?, ?, ?, ?)", values)
        except sqlite3.IntegrityError:
            raise InputError(f"the id '{row.id}' is both a moved file's and another row's") from None
        if writes:
            self.writes += 1

    def has_planned(self, document_id: str) -> bool:
        """Return whether some row is planned under this id, even if it changes nothing."""
        return bool(self._rows.execute("SELECT 1 FROM plan WHERE id = ?", (document_id,)).fetchone())

    def planned(self) -> Iterator[StoredDocument]:
        """Yield the rows that have to be written, with their planned headers and their texts."""
        rows = self._rows.execute(
            """SELECT plan.id, hash, plan.labelling, plan.source, path, plan.metadata, text, added_at
               FROM plan JOIN input ON input.rowid = number JOIN texts ON texts.rowid = number
               WHERE writes ORDER BY number"""
        )
        for document_id, text_hash, labelling, source, path, metadata, text, added_at in rows:
            header = document_id, text_hash, _parse_labelling(labelling), source, path, metadata
            yield StoredDocument(*header, text.decode(), added_at=added_at)


# Many rows have the same labels, so the next three functions remember their results.
@lru_cache(maxsize=4096)
def _labelling_json(labelling: Labelling) -> str:
    return json.dumps(labelling)


@lru_cache(maxsize=4096)
def _parse_labelling(packed: str) -> Labelling:
    return Labelling.from_json(json.loads(packed))


@lru_cache(maxsize=4096)
def _keys_json(labels: tuple[str, ...]) -> str:
    """Return the labels' sorted keys as JSON, so that SQL can compare sets of labels."""
    return json.dumps(sorted(label_keys(labels)))

"""The one path by which documents change. Every add, edit, relabel and removal is a `Change`."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select

from ngstore.api import chunks
from ngstore.documents import label_key, label_keys
from ngstore.models.corpus_stats import Census, scripts_of
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, now, to_json
from ngstore.storage.counting import Entry, write_counts
from ngstore.storage.tables import categories
from ngstore.storage.tables import models as kept
from ngstore.storage.tables.documents import Record
from ngstore.workers import Workers


class Change(NamedTuple):
    """None stands for a document that was not there, or is no longer."""

    old: Record | None
    new: Record | None

    @property
    def kind(self) -> str:
        """`unchanged` may still have another source or path, which no result depends on."""
        old, new = self
        if not old or not new:
            return "added" if new else "removed"
        same = (old.text, old.labels, old.metadata) == (new.text, new.labels, new.metadata)
        return "unchanged" if same else "changed"

    @property
    def keeps_text(self) -> bool:
        return bool(self.old and self.new and self.old.text == self.new.text)


@dataclass(frozen=True)
class Revision:
    id: int
    created_at: str
    command: str
    added: int
    changed: int
    removed: int


def census_of(state: Any) -> Census:
    return Census(state.documents, state.several, Counter(json.loads(state.scripts)))


def revise(
    transaction: Transaction, command: str, changes: Iterable[Change], workers: Workers
) -> Counter[str]:
    """Apply the changes as one revision, or as none if they change nothing. Returns the tally of kinds."""
    writer = Writer(transaction)
    writer.apply(changes, workers)
    if writer.kinds.keys() - {"unchanged"}:
        commit_revision(transaction, command, writer.kinds)
    return writer.kinds


def commit_revision(transaction: Transaction, command: str, kinds: Counter[str]) -> None:
    revision = transaction.state.revision + 1
    tallies = kinds["added"], kinds["changed"], kinds["removed"]
    stamp = os.urandom(12).hex()
    transaction.insert(schema.revisions, [(revision, now(), command, *tallies, stamp, transaction.erased)])
    transaction.set_state(revision=revision, stamp=stamp)
    transaction.run(schema.cache.delete())
    if sum(tallies) > max(transaction.state.documents // 5, 100):
        transaction.analyze()


def nothing_erased_since(transaction: Transaction, revision: int, stamp: str) -> bool:
    """Whether the store grew out of this very revision, and still has all of its texts."""
    columns = schema.revisions.c
    since = select(columns.stamp, columns.erased).where(columns.id >= revision).order_by(columns.id)
    rows = transaction.run(since).all()
    return bool(rows) and rows[0].stamp == stamp and not any(row.erased for row in rows[1:])


class Writer:
    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._categories = categories.Tally(transaction)
        self._census = census_of(transaction.state)
        self._numbers = count(transaction.next_number(schema.documents))
        self.kinds: Counter[str] = Counter()

    def apply(self, changes: Iterable[Change], workers: Workers) -> None:
        transaction, census = self._transaction, self._census
        schemes = kept.up_to_date(transaction, workers)
        write_counts(transaction, schemes, self._entries(changes), workers)
        self._categories.save()
        scripts = to_json(dict(sorted((+census.scripts).items())))
        transaction.set_state(documents=census.documents, several=census.several, scripts=scripts)

    def _entries(self, changes: Iterable[Change]) -> Iterator[list[Entry]]:
        """Write the documents' own rows a chunk at a time, and yield what there is to count."""
        for chunk in chunks(changes, _longer_text):
            chunk = list(map(self._completed, chunk))
            self.kinds.update(change.kind for change in chunk)
            self._write_documents(chunk)
            if entries := self._write_labels([change for change in chunk if change.kind != "unchanged"]):
                yield entries

    def _completed(self, change: Change) -> Change:
        """With the new record's number and scripts."""
        old, new = change
        if not new:
            return change
        number = (old or new).number or next(self._numbers)
        scripts = old.scripts if old and change.keeps_text else " ".join(scripts_of(new.text))
        return Change(old, replace(new, number=number, scripts=scripts))

    def _write_documents(self, chunk: Sequence[Change]) -> None:
        transaction = self._transaction
        erased = [change.old.number for change in chunk if change.old and not change.keeps_text]
        transaction.erased += len(erased)
        transaction.delete(schema.documents.c.number, erased)
        transaction.delete(schema.document_profiles.c.document, erased)
        gone = [old for old, new in chunk if old and not new]
        transaction.delete(schema.label_changes.c.document, [record.number for record in gone])
        transaction.delete(schema.predictions.c.document, [record.id for record in gone])
        transaction.insert(schema.documents, [c.new.row() for c in chunk if c.new and not c.keeps_text])

        updates = [
            {"which": new.number, "labels": to_json(new.labels), "imported": to_json(new.labelling.imported)}
            | {
                "corrected": new.labelling.corrected,
                "source": new.source,
                "path": new.path,
                "metadata": new.metadata,
            }
            for change in chunk
            if (new := change.new) and change.keeps_text
        ]
        if updates:
            which = schema.documents.c.number == bindparam("which")
            transaction.run(schema.documents.update().where(which), updates)

    def _write_labels(self, chunk: Sequence[Change]) -> list[Entry]:
        transaction = self._transaction
        entries: list[Entry] = []
        labels: list[tuple[int, int]] = []
        history = []
        for change in chunk:
            old, new = change
            lost, gained = self._tally(old, -1), self._tally(new, 1)
            if new:
                labels += [(new.number, category) for category, _ in gained]
            if old and new:
                history += self._history(old, new, "removed") + self._history(new, old, "added")
            if new and change.keeps_text:
                moves = [(c, sign) for c, sign in lost + gained if (c, -sign) not in lost + gained]
                entries += [Entry(new.text, moves, None)] if moves else []
            else:
                entries += [Entry(old.text, lost, None)] if old else []
                entries += [Entry(new.text, gained, new.number)] if new else []
        transaction.delete(schema.document_labels.c.document, [old.number for old, _ in chunk if old])
        transaction.insert(schema.document_labels, labels)
        transaction.insert(schema.label_changes, history)
        return entries

    def _tally(self, record: Record | None, sign: int) -> list[tuple[int, int]]:
        if not record:
            return []
        self._census.add(record.scripts.split(), len(record.labels), sign)
        return [(self._categories.count(label, sign), sign) for label in record.labels]

    def _history(self, record: Record, other: Record, change: str) -> list[tuple[int, int, str, str]]:
        shared = label_keys(other.labels)
        revision = self._transaction.state.revision + 1
        return [(record.number, revision, x, change) for x in record.labels if label_key(x) not in shared]


def _longer_text(change: Change) -> str:
    return max((record.text for record in change if record), key=len)

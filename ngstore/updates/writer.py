"""Writing changes into the tables of documents, labels and counts."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import NamedTuple

from ngstore.api import chunks
from ngstore.documents import label_key, label_keys
from ngstore.models.corpus_stats import scripts_of
from ngstore.storage import packed_counts, schema
from ngstore.storage.backends.base import Transaction, now
from ngstore.storage.counting import Entry, write_counts
from ngstore.storage.schema import DocumentLabelRow, LabelChangeRow
from ngstore.storage.tables import categories, documents, vectors
from ngstore.storage.tables.documents import DocumentHeader, StoredDocument
from ngstore.updates.models import current_encoders, current_schemes
from ngstore.workers import Workers


class Change(NamedTuple):
    """None stands for a document that was not there, or is no longer."""

    old: StoredDocument | None
    new: StoredDocument | None

    @property
    def keeps_text(self) -> bool:
        return bool(self.old and self.new and self.old.text == self.new.text)


def kind_of(old: DocumentHeader | None, new: DocumentHeader | None) -> str:
    """`unchanged` may still have another source or correction, which no answer depends on."""
    if not old or not new:
        return "added" if new else "removed"
    return (
        "unchanged"
        if (old.hash, old.labels, old.metadata) == (new.hash, new.labels, new.metadata)
        else "changed"
    )


class Writer:
    """Writes changes into the documents' tables and the counts, and shows each chunk of them to `record`."""

    def __init__(self, transaction: Transaction, record: Callable[[Sequence[Change]], None]) -> None:
        self._transaction = transaction
        self._record = record
        self._categories = categories.CategoryCounter(transaction)
        self._stats = documents.stats(transaction)
        self._numbers = count(transaction.next_number(schema.documents))
        self._now = now()
        self.counts_changed = self.labels_changed = self.texts_deleted = False

    def write(self, changes: Iterable[Change], workers: Workers, renamed: Mapping[str, str]) -> None:
        for old_key, new_key in renamed.items():
            self._categories.rename(old_key, new_key)
        schemes = current_schemes(self._transaction, workers)
        write_counts(
            self._transaction,
            schemes,
            self._entries(changes),
            workers,
            partial(packed_counts.write, self._transaction),
        )
        self._categories.save()
        documents.save_stats(self._transaction, self._stats)

    def _entries(self, changes: Iterable[Change]) -> Iterator[list[Entry]]:
        """Write the documents' own rows a chunk at a time, and yield what there is to count."""
        for chunk in chunks(changes, _longer_text):
            chunk = list(map(self._completed, chunk))
            self._record(chunk)
            self._write_documents(chunk)
            if entries := self._write_labels([change for change in chunk if kind_of(*change) != "unchanged"]):
                self.counts_changed = True
                yield entries

    def _completed(self, change: Change) -> Change:
        """With the new document's number, scripts and date."""
        old, new = change
        if not new:
            return change
        number = (old or new).number or next(self._numbers)
        scripts = old.scripts if old and change.keeps_text else " ".join(scripts_of(new.text))
        if old or new.number:  # the latter is a stored one that is being counted again
            added_at, added_in = (old or new).added_at, (old or new).added_in
        else:
            added_at, added_in = new.added_at or self._now, self._transaction.state.revision + 1
        return Change(old, replace(new, number=number, scripts=scripts, added_at=added_at, added_in=added_in))

    def _write_documents(self, chunk: Sequence[Change]) -> None:
        transaction = self._transaction
        erased = [change.old.number for change in chunk if change.old and not change.keeps_text]
        transaction.erased += len(erased)
        self.texts_deleted |= bool(erased)
        transaction.delete(schema.documents.c.number, erased)
        transaction.delete(schema.document_profiles.c.document, erased)
        gone = [old for old, new in chunk if old and not new]
        transaction.delete(schema.label_changes.c.document, [document.number for document in gone])
        transaction.delete(schema.vectors.c.document, erased)
        if new_texts := [change.new for change in chunk if change.new and not change.keeps_text]:
            # Only new texts need the encoders, so a relabel or an erasure works without them.
            for number, encoder in current_encoders(transaction).items():
                vectors.add(transaction, number, encoder, new_texts)
            documents.insert(transaction, new_texts)
        documents.update(transaction, (change.new for change in chunk if change.new and change.keeps_text))

    def _write_labels(self, chunk: Sequence[Change]) -> list[Entry]:
        transaction = self._transaction
        entries: list[Entry] = []
        labels: list[DocumentLabelRow] = []
        history = []
        self._categories.number(label for _, new in chunk if new for label in new.labels)
        for change in chunk:
            old, new = change
            lost, gained = self._count_labels(old, -1), self._count_labels(new, 1)
            if new:
                labels += [DocumentLabelRow(new.number, category) for category, _ in gained]
            if old and new:
                history += self._history(old, new, "removed") + self._history(new, old, "added")
                self.labels_changed |= old.labels != new.labels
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

    def _count_labels(self, document: StoredDocument | None, sign: int) -> list[tuple[int, int]]:
        if not document:
            return []
        self._stats.add(document.scripts.split(), len(document.labels), sign)
        return [(self._categories.count(label, sign), sign) for label in document.labels]

    def _history(self, document: StoredDocument, other: StoredDocument, change: str) -> list[LabelChangeRow]:
        revision, shared = self._transaction.state.revision + 1, label_keys(other.labels)
        own = (label for label in document.labels if label_key(label) not in shared)
        return [LabelChangeRow(document.number, revision, label, change) for label in own]


def _longer_text(change: Change) -> str:
    return max((document.text for document in change if document), key=len)

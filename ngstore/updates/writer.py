"""Writing changes into the tables of documents, labels and counts."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import NamedTuple

from ngstore.api import chunks
from ngstore.core.documents import label_key, label_keys
from ngstore.models.corpus_stats import scripts_of
from ngstore.runtime.workers import Workers
from ngstore.storage import packed_counts, schema
from ngstore.storage.backends.base import Transaction, now
from ngstore.storage.counting import Entry, write_counts
from ngstore.storage.schema import DocumentLabelRow, LabelChangeRow
from ngstore.storage.tables import categories, documents, vectors
from ngstore.storage.tables.documents import StoredDocument
from ngstore.updates.effects import kind_of
from ngstore.updates.models import current_encoders, current_schemes


class Change(NamedTuple):
    """None stands for a document that was not there, or is no longer."""

    old: StoredDocument | None
    new: StoredDocument | None

    @property
    def keeps_text(self) -> bool:
        return bool(self.old and self.new and self.old.text == self.new.text)

    def in_profiles(self) -> "Change":
        """Return the change as the profiles see it, for which a text with no label is not there."""
        old, new = self
        return Change(old if old and old.labels else None, new if new and new.labels else None)


class Writer:
    """Writes changes into the documents' tables and the counts, and shows each chunk of them to `record`."""

    def __init__(self, transaction: Transaction, record: Callable[[Sequence[Change]], None]) -> None:
        self._transaction = transaction
        self._record = record
        self._categories = categories.CategoryCounter(transaction)
        self._stats = documents.stats(transaction)
        self._numbers = count(transaction.next_number(schema.documents))
        self._now = now()
        self.counts_changed = self.labels_changed = False
        #: Whether a text has left the profiles, by erasure or by losing its labels.
        self.texts_unlearnt = False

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
            counted = [change for change in map(Change.in_profiles, chunk) if change.old or change.new]
            self._write_vectors(counted)
            self._write_documents(chunk)
            if entries := self._write_labels(
                [change for change in counted if kind_of(*change) != "unchanged"]
            ):
                self.counts_changed = True
                yield entries

    def _completed(self, change: Change) -> Change:
        """Fill in the new document's number, scripts and dates."""
        old, new = change
        if not new:
            return change
        # A repair writes stored documents again as new ones, and they keep their numbers and dates.
        stored = old or (new if new.number else None)
        scripts, labelled_in, labelled_at = "", None, None
        if new.labels:
            has_scripts = old and old.labels and change.keeps_text
            scripts = old.scripts if old and has_scripts else " ".join(scripts_of(new.text))
            if stored and stored.labels:
                labelled_in, labelled_at = stored.labelled_in, stored.labelled_at
            else:
                labelled_in, labelled_at = self._transaction.state.revision + 1, self._now
        completed = replace(
            new,
            number=stored.number if stored else next(self._numbers),
            added_at=stored.added_at if stored else new.added_at or self._now,
            scripts=scripts,
            labelled_in=labelled_in,
            labelled_at=labelled_at,
        )
        return Change(old, completed)

    def _write_documents(self, chunk: Sequence[Change]) -> None:
        transaction = self._transaction
        erased = [change.old.number for change in chunk if change.old and not change.keeps_text]
        transaction.erased += len(erased)
        transaction.delete(schema.documents.c.number, erased)
        transaction.delete(
            schema.label_changes.c.document, [old.number for old, new in chunk if old and not new]
        )
        if new_texts := [change.new for change in chunk if change.new and not change.keeps_text]:
            documents.insert(transaction, new_texts)
        documents.update(transaction, (change.new for change in chunk if change.new and change.keeps_text))

    def _write_vectors(self, counted: Sequence[Change]) -> None:
        """Delete the vectors and profiles of the texts that leave, and encode those that enter."""
        transaction = self._transaction
        leaving = [change.old.number for change in counted if change.old and not change.keeps_text]
        entering = [change.new for change in counted if change.new and not change.keeps_text]
        # Only new texts need the encoders, so a relabel or an erasure works without them.
        encoders = current_encoders(transaction) if entering else {}
        self.texts_unlearnt |= bool(leaving)
        transaction.delete(schema.document_profiles.c.document, leaving)
        transaction.delete(schema.vectors.c.document, leaving)
        for number, encoder in encoders.items():
            vectors.add(transaction, number, encoder, entering)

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

"""Writing changed documents, with their labels and vectors, and working out which texts to count."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from ngstore.models.corpus_stats import scripts_of
from ngstore.readers import mapping
from ngstore.storage import schema
from ngstore.storage.backends.base import Transaction, now
from ngstore.storage.counting import Entry
from ngstore.storage.schema import DocumentLabelRow
from ngstore.storage.tables import categories, documents, vectors
from ngstore.storage.tables.documents import StoredDocument
from ngstore.updates.effects import kind_of
from ngstore.updates.models import current_encoders
from ngstore.updates.spool import Spool


class Change(NamedTuple):
    """One document before and after an update. None means that it does not exist on that side."""

    old: StoredDocument | None
    new: StoredDocument | None

    @property
    def keeps_text(self) -> bool:
        return bool(self.old and self.new and self.old.text == self.new.text)

    def in_profiles(self) -> "Change":
        """Return the change as it affects the profiles, in which an unlabelled text does not exist."""
        old, new = self
        return Change(old if old and old.labels else None, new if new and new.labels else None)

    def longer_text(self) -> str:
        """Return the longer of the two texts, by which a chunk of changes is sized."""
        return max((document.text for document in self if document), key=len)


class DocumentWriter:
    """Writes the documents of one revision, and collects the texts whose counts have to change."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._categories = categories.CategoryCounter(transaction)
        self._stats = documents.stats(transaction)
        self._numbers = count(transaction.next_number(schema.documents))
        self._now = now()
        #: The texts to add to the counts or subtract from them, once all the documents are written.
        self.to_count: Spool[Entry] = Spool()
        self.labels_changed = False
        self.times_changed = False
        #: Whether a text has left the profiles, by erasure or by losing its labels.
        self.texts_unlearnt = False

    def move_categories(self, new_keys: Mapping[str, str]) -> None:
        """Let each renamed category keep its id under its new key, so that its texts are not recounted."""
        for old_key, new_key in new_keys.items():
            self._categories.rename(old_key, new_key)

    def write(self, changes: Sequence[Change]) -> list[Change]:
        """Write a chunk of changes, and return them with the new documents' numbers and dates filled in."""
        chunk = [Change(old, self._complete(old, new) if new else None) for old, new in changes]
        labelled = [change for change in map(Change.in_profiles, chunk) if change.old or change.new]
        self._write_vectors(labelled)
        self._write_rows(chunk)
        entries = self._write_labels([change for change in labelled if kind_of(*change) != "unchanged"])
        self.to_count.append(entries)
        return chunk

    def write_totals(self) -> None:
        """Write the categories and the corpus statistics, after the last chunk."""
        self._categories.save()
        documents.save_stats(self._transaction, self._stats)

    def close(self) -> None:
        self.to_count.close()

    def _complete(self, old: StoredDocument | None, new: StoredDocument) -> StoredDocument:
        """Return the new document with its number, scripts and dates filled in."""
        # A repair writes stored documents again as new ones, and they keep their numbers and dates.
        stored = new if new.number and not old else old
        scripts, labelled_in, labelled_at = "", None, None
        if new.labels:
            if old and old.labels and old.text == new.text:
                scripts = old.scripts
            else:
                scripts = " ".join(scripts_of(new.text))
            if stored and stored.labels:
                labelled_in, labelled_at = stored.labelled_in, stored.labelled_at
            else:
                labelled_in, labelled_at = self._transaction.state.revision + 1, self._now
        return replace(
            new,
            number=stored.number if stored else next(self._numbers),
            added_at=stored.added_at if stored else new.added_at or self._now,
            scripts=scripts,
            labelled_in=labelled_in,
            labelled_at=labelled_at,
            time=documents.time_in(self._transaction, new.metadata),
        )

    def _write_rows(self, chunk: Sequence[Change]) -> None:
        """Delete, insert and update the rows of the documents table."""
        transaction = self._transaction
        erased = [change.old.number for change in chunk if change.old and not change.keeps_text]
        transaction.erased += len(erased)
        transaction.delete(schema.documents.c.number, erased)
        transaction.delete(schema.leases.c.document, erased)
        if new_texts := [change.new for change in chunk if change.new and not change.keeps_text]:
            documents.insert(transaction, new_texts)
        documents.update(transaction, (change.new for change in chunk if change.new and change.keeps_text))

    def _write_vectors(self, labelled: Sequence[Change]) -> None:
        """Delete the vectors and profiles of the texts that leave, and encode those that enter."""
        transaction = self._transaction
        leaving = [change.old.number for change in labelled if change.old and not change.keeps_text]
        entering = [change.new for change in labelled if change.new and not change.keeps_text]
        # Only new texts need the encoders, so a relabel or an erasure works without them.
        encoders = current_encoders(transaction) if entering else {}
        self.texts_unlearnt |= bool(leaving)
        transaction.delete(schema.document_profiles.c.document, leaving)
        transaction.delete(schema.vectors.c.document, leaving)
        for number, encoder in encoders.items():
            vectors.add(transaction, number, encoder, entering)

    def _write_labels(self, chunk: Sequence[Change]) -> list[Entry]:
        """Link the documents to their categories, and return the texts whose counts change."""
        transaction = self._transaction
        entries: list[Entry] = []
        labels: list[DocumentLabelRow] = []
        self._categories.number(label for _, new in chunk if new for label in new.labels)
        for change in chunk:
            old, new = change
            lost, gained = self._count_labels(old, -1), self._count_labels(new, 1)
            if new:
                labels += [DocumentLabelRow(new.number, category) for category, _ in gained]
            if old and new and old.labels != new.labels:
                self.labels_changed = True
            if old and new and old.time != new.time:
                self.times_changed = True
            entries += self._entries(change, lost, gained)
        transaction.delete(schema.document_labels.c.document, [old.number for old, _ in chunk if old])
        transaction.insert(schema.document_labels, labels)
        return entries

    def _entries(
        self, change: Change, lost: list[tuple[int, int]], gained: list[tuple[int, int]]
    ) -> Iterator[Entry]:
        """Yield what a change subtracts from the categories that it leaves, and adds to those it joins."""
        old, new = change
        columns = mapping.unpacked(self._transaction.state.mapping).feature_columns
        before = old.features(columns) if old else {}
        after = new.features(columns) if new else {}
        if new and change.keeps_text:
            # A category that the text both loses and gains cancels out.
            both = lost + gained
            if moves := [(category, sign) for category, sign in both if (category, -sign) not in both]:
                yield Entry(new.text, moves, None, before)
            if before != after:
                # The two empty texts cancel out too, so that only the values are counted.
                yield Entry("", [(category, -1) for category, _ in gained], None, before)
                yield Entry("", gained, None, after)
            return
        if old:
            yield Entry(old.text, lost, None, before)
        if new:
            yield Entry(new.text, gained, new.number, after)

    def _count_labels(self, document: StoredDocument | None, sign: int) -> list[tuple[int, int]]:
        """Add (1) or subtract (-1) a document in the totals, and return its (category id, sign) pairs."""
        if not document:
            return []
        self._stats.add(document.scripts.split(), len(document.labels), sign)
        return [(self._categories.count(label, sign), sign) for label in document.labels]

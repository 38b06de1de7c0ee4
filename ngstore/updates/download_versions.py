"""Telling the labels that a person has changed in a download from those that the store has changed since."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from ngstore.core.documents import digest, label_keys
from ngstore.storage.backends.base import Transaction
from ngstore.storage.schema import StateRow
from ngstore.storage.tables import journal, revisions
from ngstore.storage.tables.documents import DocumentHeader
from ngstore.updates.journal import DocumentState, revisions_not_undone
from ngstore.updates.staging import StagedRow

#: Why a download's labels differ from the stored ones: the store has replaced them, or a person typed them.
Difference = Literal["outdated", "edited"]

#: The letter keeps a spreadsheet from reading a version as a number or a date.
_VERSION = re.compile(r"r([0-9]{1,9})-(.*)")
_STAMP_LENGTH = 8


def version_of(state: StateRow) -> str:
    """Return the value by which each row of a download names the revision that it shows."""
    return f"r{state.revision}-{state.stamp[:_STAMP_LENGTH]}"


class _Since(NamedTuple):
    """What has happened to a store since a download."""

    #: Whether the download's revision is known. If it is not, every revision may be a later one.
    is_known: bool
    #: The later revisions, without those that were undone and their undos.
    later: set[int]


class Downloads:
    """Compares the rows of downloads with the journal."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._history = revisions.since(transaction, 1)
        self._stamps = {row.id: row.stamp[:_STAMP_LENGTH] for row in self._history if row.stamp}
        self._by_revision: dict[int | None, _Since] = {}

    def differences(
        self, rows: Iterable[StagedRow], stored: Mapping[str, DocumentHeader]
    ) -> dict[str, Difference]:
        """Return, by id, why rows differ from their stored labels, as far as that can be told.

        Any labels that a record has had since the download are outdated. They include those that an earlier
        import of the same file gave it.
        """
        differing = {
            digest(row.header.id): row
            for row in rows
            if (old := stored.get(row.header.id)) and label_keys(old.labels) != label_keys(row.header.labels)
        }
        replaced_in = self._replaced_labels(differing)
        found: dict[str, Difference] = {}
        for key, row in differing.items():
            since = self._since(row.download_version)
            if replaced_in[key, label_keys(row.header.labels)] & since.later:
                found[row.header.id] = "outdated"
            elif since.is_known and row.header.labels:
                found[row.header.id] = "edited"
        return found

    def _replaced_labels(self, keys: Iterable[str]) -> Mapping[tuple[str, frozenset[str]], set[int]]:
        """Return the revisions that changed each record while it had each set of labels."""
        replaced_in = defaultdict(set)
        for change in journal.of_documents(self._transaction, keys):
            before = DocumentState.read(change.before)
            if before and before.labelling:
                replaced_in[change.key, label_keys(before.labelling.labels)].add(change.revision)
        return replaced_in

    def _since(self, version: str | None) -> _Since:
        revision = self._revision_of(version)
        if revision not in self._by_revision:
            later = revisions_not_undone([row for row in self._history if row.id > (revision or 0)])
            self._by_revision[revision] = _Since(revision is not None, {row.id for row in later})
        return self._by_revision[revision]

    def _revision_of(self, version: str | None) -> int | None:
        """Return the revision that a version names, or None if it is damaged or is another store's."""
        if not (match := _VERSION.fullmatch(version or "")):
            return None
        revision = int(match[1])
        return revision if self._stamps.get(revision) == match[2] else None

"""Reading a person's labelling decisions from a review sheet, such as the one that `audit` writes."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import Any

from ngstore.core.documents import clean_labels, label_keys
from ngstore.readers.columns import first_named
from ngstore.readers.inputs import Input, Stored, with_stored_ids
from ngstore.readers.labels import as_labels
from ngstore.readers.options import ACCEPT, KEEP
from ngstore.storage.tables.documents import DocumentHeader


@dataclass(frozen=True)
class Decisions:
    """The labels that a person has chosen for some documents."""

    #: The new labels of each document, by id.
    labels: Mapping[str, tuple[str, ...]]
    #: The labels that the documents had when their sheet was written.
    seen: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: The checksums that `audit` wrote into the rows. A sheet that nobody has edited still matches its own.
    checksums: Set[str] = frozenset()
    source: str | None = None

    @staticmethod
    def read(sheet: Input, stored: Stored) -> "Decisions":
        """Read the decisions in a review sheet, and expand its shorthands for "keep" and "accept"."""
        labels: dict[str, tuple[str, ...]] = {}
        seen: dict[str, tuple[str, ...]] = {}
        checksums = set()
        for row in with_stored_ids(sheet, stored):
            if not row.id or not row.labels:
                continue
            current, suggestion = (
                _labels_in_cell(row.columns, name) for name in ("current_labels", "suggestion")
            )
            if row.labels == current and first_named(row.columns or {}, ["conflict"]):
                continue  # An unedited row from `duplicates` confirms nothing.
            shorthands: dict[tuple[str, ...], tuple[str, ...]] = {(KEEP,): current, (ACCEPT,): suggestion}
            decided = shorthands.get(row.labels) or row.labels
            labels[row.id] = clean_labels([*labels.get(row.id, ()), *decided])
            if current:
                seen[row.id] = current
            checksums.add("".join(_labels_in_cell(row.columns, "sheet")))
        return Decisions(labels, seen, checksums, sheet.source)

    def is_current(self, document: DocumentHeader) -> bool:
        """Return whether a document still has the labels that the sheet showed for it."""
        return label_keys(self.seen.get(document.id, document.labels)) == label_keys(document.labels)


def _labels_in_cell(columns: Mapping[str, Any] | None, name: str) -> tuple[str, ...]:
    """Return the labels in a row's column of this name, or none if there is no such column."""
    column = first_named(columns or {}, [name])
    return clean_labels(as_labels(columns[column])) if columns and column else ()

"""The labels that a person has decided on, from a mapping or from a sheet such as `audit` writes."""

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
    #: By id.
    labels: Mapping[str, tuple[str, ...]]
    #: The labels that the documents had when their sheet was written.
    seen: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: Those of the lists that `audit` wrote its rows for. An unedited list still fits its checksum.
    checksums: Set[str] = frozenset()
    source: str | None = None

    @staticmethod
    def read(sheet: Input, stored: Stored) -> "Decisions":
        labels: dict[str, tuple[str, ...]] = {}
        seen: dict[str, tuple[str, ...]] = {}
        checksums = set()
        for row in with_stored_ids(sheet, stored):
            if not row.id or not row.labels:
                continue
            current, suggestion = (_cell(row.columns, name) for name in ("current_labels", "suggestion"))
            if row.labels == current and first_named(row.columns or {}, ["conflict"]):
                continue  # `duplicates` wrote it so, and that confirms nothing
            shorthands: dict[tuple[str, ...], tuple[str, ...]] = {(KEEP,): current, (ACCEPT,): suggestion}
            decided = shorthands.get(row.labels) or row.labels
            labels[row.id] = clean_labels([*labels.get(row.id, ()), *decided])
            seen |= {row.id: current} if current else {}
            checksums.add("".join(_cell(row.columns, "sheet")))
        return Decisions(labels, seen, checksums, sheet.source)

    def is_current(self, document: DocumentHeader) -> bool:
        return document.id not in self.seen or label_keys(self.seen[document.id]) == label_keys(
            document.labels
        )


def _cell(columns: Mapping[str, Any] | None, name: str) -> tuple[str, ...]:
    column = first_named(columns or {}, [name])
    return clean_labels(as_labels(columns[column])) if columns and column else ()

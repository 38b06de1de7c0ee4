"""Giving a store's records back as the user's own table, in a form that an import reads as no change."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ngstore.core.column_names import column_key
from ngstore.core.documents import Document, clean_text, id_for_hash, label_key, label_keys
from ngstore.readers import mapping
from ngstore.readers.columns import DOWNLOAD_COLUMNS, OTHER_LABELS, ColumnRules, distinct_names, matching
from ngstore.readers.conversion import RowIds
from ngstore.readers.labels import as_cell
from ngstore.readers.options import LABELLED, ReadOptions
from ngstore.readers.values import as_text
from ngstore.results import ColumnMapping, Download, Prediction
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import documents
from ngstore.storage.tables.documents import StoredDocument
from ngstore.updates.download_versions import version_of

Cell = str | int | float | None


@dataclass(frozen=True)
class Records:
    """All that a download needs from one revision of a store."""

    stored: list[StoredDocument]
    mapping: ColumnMapping
    version: str

    @staticmethod
    def read(transaction: Transaction) -> "Records":
        """Read the documents and waiting texts, with the columns that the store remembers."""
        stored = list(documents.in_order_of_arrival(transaction))
        return Records(stored, mapping.unpacked(transaction.state.mapping), version_of(transaction.state))


def with_answers(records: Records, classify: Callable[[list[Document]], list[Prediction]]) -> Download:
    """Return the records as a table, with the answers of `classify` for those that have no label."""
    metadata = [json.loads(record.metadata or "{}") for record in records.stored]
    table = _Table(records, metadata)
    pairs = list(zip(records.stored, metadata, strict=True))
    waiting = [Document(x.text, id=x.id, metadata=own) for x, own in pairs if not x.labels]
    answers = {x.id: x for x in classify(waiting)} if waiting and len(table.categories) > 1 else {}
    rows = []
    for record, own in pairs:
        label, confidence = None, None
        if (answer := answers.get(record.id)) and answer.labels:
            label = table.label_cell(answer.labels)
            confidence = None if answer.confidence is None else round(answer.confidence, 4)
        rows.append([*table.row(record, own), label, confidence, records.version])
    return Download([*_as_in_the_file(list(table.roles)), *DOWNLOAD_COLUMNS], rows)


class _Table:
    """The columns of a download, and the way in which a record fills them."""

    def __init__(self, records: Records, metadata: Sequence[Mapping[str, Any]]) -> None:
        self._mapping = records.mapping
        self.categories = label_keys(label for record in records.stored for label in record.labels)
        self._own_ids = _ids_to_write(records.stored)
        #: The role of each column, as in `ColumnMapping.table`.
        self.roles = {name: role for name, role in self._mapping.table if role != "ignored"}
        self._add_missing_roles()
        self._labels = self._named("label")
        #: Whether there is a column of 0 and 1 for each label.
        self._has_flags = len(self._labels) > 1 and bool(label_keys(self._labels) & self.categories)
        if self._has_flags and self.categories - label_keys(self._labels):
            self.roles[OTHER_LABELS] = "label"
        keys = list(dict.fromkeys(key for own in metadata for key in own))
        #: The keys of the metadata that may hold each column. Inputs can spell one in several ways.
        self._keys: dict[str, list[str]] = {}
        for key in keys:
            self._keys.setdefault(self._column_for(key), []).append(key)
        order = list(map(column_key, self._mapping.text_columns))
        self._titles = sorted(
            self._named("title"), key=lambda x: [*order, column_key(x)].index(column_key(x))
        )

    def _named(self, role: str) -> list[str]:
        return [name for name, own in self.roles.items() if own == role]

    def _unused(self, name: str) -> str:
        """Return this name for a new column, or a variant of it if a column has it."""
        return distinct_names([*self.roles, *DOWNLOAD_COLUMNS, name])[-1]

    def _add_missing_roles(self) -> None:
        """Add columns for the ids, the texts and the labels, if the user's tables had none."""
        remembered = self._mapping
        if not self._named("id") and (self._own_ids or not self.roles):
            self.roles[
                self._unused(ColumnRules(ReadOptions(keep_all=True), LABELLED, remembered).id_names[0])
            ] = "id"
        if not self._named("text"):
            # The parts of a joined text were not kept, so all of it goes in the last of its columns.
            self.roles[self._unused(("text", *remembered.text_columns)[-1])] = "text"
        if not self._named("label"):
            for name in remembered.label_columns or ["label"]:
                self.roles[self._unused(name)] = "label"

    def _column_for(self, key: str) -> str:
        """Return the column that shows a key of the metadata, and add one if there is none."""
        kept = self._named("kept") + self._named("title")
        if key in kept:
            return key
        if same := matching(dict(self._mapping.table).keys() & self.roles.keys(), [key]):
            return min(same)
        # An import must not take this column for the text, the labels or the id.
        is_taken = matching([key], [*(x for x in self.roles if self.roles[x] != "kept"), *DOWNLOAD_COLUMNS])
        name = self._unused(f"metadata.{key}" if is_taken else key)
        self.roles[name] = "kept"
        return name

    def row(self, record: StoredDocument, metadata: Mapping[str, Any]) -> list[Cell]:
        """Return a record's cells."""
        cells: dict[str, Cell] = {}
        for name, keys in self._keys.items():
            cells[name] = next((_cell(metadata[key]) for key in keys if key in metadata), None)
        text = record.text
        for name in self._titles:
            title = clean_text(as_text(cells.get(name), "text"))
            if title.strip() and f"{text}\n".startswith(f"{title}\n"):
                text = text[len(title) + 1 :]
        shows_id = record.id in self._own_ids or not self._mapping.table
        cells |= dict.fromkeys(self._named("id"), record.id if shows_id else None)
        cells |= dict.fromkeys(self._named("text"), text)
        cells |= dict.fromkeys(self._named("label"))
        cells.update(self._label_cells(record.labels))
        return [None if cells.get(name) == "" else cells.get(name) for name in self.roles]

    def _label_cells(self, labels: Sequence[str]) -> Mapping[str, Cell]:
        """Spread labels over the label columns, which hold flags, the levels of a path, or names."""
        columns, separator = self._labels, self._mapping.path_separator
        if not labels:
            return {}
        if self._has_flags:
            flags = {name: int(label_key(name) in label_keys(labels)) for name in columns}
            others = [label for label in labels if label_key(label) not in label_keys(columns)]
            return {**flags, OTHER_LABELS: self.label_cell(others)}
        if self._mapping.level_columns and separator and len(labels) == 1:
            levels = [name for level in self._mapping.level_columns for name in matching(columns, [level])]
            return dict(zip(levels, labels[0].split(separator, len(levels) - 1), strict=False))
        last = len(columns) - 1
        cells = [*(as_cell([label]) for label in labels[:last]), self.label_cell(labels[last:])]
        return dict(zip(columns, cells, strict=False))

    def label_cell(self, labels: Sequence[str]) -> str:
        """Format labels as one cell, with the user's own separator unless a label holds it."""
        separator = self._mapping.label_separator
        if not labels:
            return ""
        if not separator:
            return as_cell(labels)
        if any(separator in label or as_cell([label]) != label for label in labels):
            return json.dumps(list(labels), ensure_ascii=False)
        return separator.join(labels)


def _ids_to_write(stored: Sequence[StoredDocument]) -> set[str]:
    """Return the ids that an import would not make again from the texts, if their cells were empty."""
    row_ids, found = RowIds(), set()
    for record in stored:
        default = id_for_hash(record.hash)
        if not record.id.startswith(default) or record.id != (row_ids.next_for(record.text) or default):
            found.add(record.id)
    return found


def _cell(value: Any) -> Cell:
    """Return a value of the metadata as a cell, with JSON for anything but a string or a number."""
    if value is None or type(value) in (str, int, float):
        cell: Cell = value
        return cell
    return json.dumps(value, ensure_ascii=False)


def _as_in_the_file(names: list[str]) -> list[str]:
    """Return the header that `distinct_names` made these names from, with its blanks and its repeats."""
    header = [
        "" if name == f"column {position}" else name.removesuffix(f" ({position})")
        for position, name in enumerate(names, 1)
    ]
    is_mostly_named = 2 * header.count("") < len(header)
    return header if is_mostly_named and distinct_names(header) == names else names

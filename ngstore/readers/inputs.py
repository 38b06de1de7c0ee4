"""Accepts documents in every form that a caller may give: paths, URLs, tables and Python objects."""

import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from ngstore.core.column_names import feature_key
from ngstore.core.documents import Document, clean_text
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.readers.columns import ColumnRules, matching
from ngstore.readers.dates import with_own_order
from ngstore.readers.mapping import spelt_as_in
from ngstore.readers.objects import documents_of, items_of, name_of
from ngstore.readers.options import IDS, TEXTS, Needs, ReadOptions
from ngstore.readers.report import ReadReport
from ngstore.results import ColumnMapping
from ngstore.runtime.progress import note

Path = str | os.PathLike[str]
#: One document is a `Document`, a mapping with the columns of a row, or a (text, labels) pair.
Item = Document | Mapping[str, Any] | tuple[str, Any]
#: An input is a path or a database's URL, several of those, or the documents themselves.
Documents = Path | Iterable[Path] | Iterable[Item]
#: A function that returns those of the given ids that a store has.
Stored = Callable[[Iterable[str]], Container[str]]


class Input:
    """An iterable of cleaned documents from files or Python objects, with a report of what was left out."""

    def __init__(
        self,
        given: Any,
        options: ReadOptions | None,
        needs: Needs,
        mapping: ColumnMapping | None = None,
        *,
        paths: bool = True,
    ) -> None:
        """Work out what kind of input `given` is. `mapping` holds the columns that the store remembers.

        A string is taken for a path if `paths` is true, and for a text otherwise.
        """
        self.options = spelt_as_in(mapping or ColumnMapping(), options or ReadOptions())
        if mapping is not None and needs.to_answer and self.options.feature_columns:
            self.options = replace(self.options, feature_columns=_known_features(self.options, mapping))
        mapping = mapping or ColumnMapping()
        if self.options.forget_mapping:
            mapping = ColumnMapping(path_separator=mapping.path_separator)
        self._rules = ColumnRules(self.options, needs, mapping)
        if not needs.to_answer:
            _refuse_labels_as_features(self._rules)
        items = iter(items_of(given, self._rules))
        head = list(islice(items, 1))
        self._items = chain(head, items)
        self._reader = None
        if paths and head and isinstance(head[0], str | os.PathLike):
            from ngstore.readers.files import Reader  # A program that reads no file starts sooner.

            self._reader = Reader(list(self._items), self.options, needs, mapping)
        self.report = self._reader.report if self._reader else ReadReport()
        self.sources = self._reader.sources if self._reader else []
        self.whole_tables = self._reader.whole_tables if self._reader else {}
        self.source = ", ".join(self.sources) or None
        self.live = bool(self._reader and self._reader.live)
        self.can_be_read_again = bool(self._reader and not self._reader.has_pipe)

    def pass_over(self, is_unwanted: Callable[[str, str], bool]) -> None:
        """Let the reader save time by dropping rows for whose id and text this function is true.

        It may still yield some of them.
        """
        if self._reader:
            self._reader.is_unwanted = is_unwanted

    def __iter__(self) -> Iterator[Document]:
        needs = self._rules.needs
        if self._reader:
            documents = iter(self._reader)
        else:
            converted = documents_of(self._items, self._rules, self.report)
            documents = (document for document in converted if self.report.admits(document, needs))
        if needs.labels and needs.to_answer and self._rules.evidence.time_column:
            documents = iter(with_own_order(documents, self._rules.evidence))
        return map(self._require_remembered_id, documents) if needs.remembered_id else documents

    def _require_remembered_id(self, document: Document) -> Document:
        """Return a document, or raise `InputError` if it lacks the id column that the store remembers."""
        column = self._rules.mapping.id_column
        if column and not document.id and self.report.has_columns:
            message = Message(
                "the row has no '{column}', which holds this store's ids, so what is saved for it could "
                "never be matched with its label. Add that column, name another with {option.id_column}, or "
                "give {option.forget_mapping}",
                column=column,
            )
            raise InputError(message, code="bad_columns", parameter="id_column").at(document.place)
        return document

    def note_left_out(self) -> None:
        """Log the report's remarks. This is for callers that return no summary of their own."""
        for remark in self.report.remarks():
            note(remark)


def _known_features(options: ReadOptions, mapping: ColumnMapping) -> tuple[str, ...]:
    """Return the feature columns that a model reads, or raise `InputError` if the options name another."""
    for name in options.feature_columns:
        if name not in mapping.feature_columns:
            template = (
                "the model has learnt no feature column {name!r}: "
                "give {option.feature_columns} to {command.train}"
            )
            raise InputError(Message(template, name=name), code="bad_columns", parameter="feature_columns")
    return mapping.feature_columns


def _refuse_labels_as_features(rules: ColumnRules) -> None:
    """Raise `InputError` if a feature column holds the labels, since a new text would not have it."""
    labels = set(map(feature_key, rules.options.label_columns or rules.mapping.label_columns))
    for name in rules.evidence.feature_columns:
        if feature_key(name) in labels:
            message = f"the column {name!r} holds the labels, so it cannot also be a feature column"
            raise InputError(message, code="bad_columns", parameter="feature_columns")


def series_as_row(given: Any, options: ReadOptions | None, mapping: ColumnMapping | None) -> Any:
    """Return a pandas series as a row if its index names a text column. Return anything else unchanged."""
    is_series = getattr(given, "ndim", None) == 1 and hasattr(given, "iloc")
    if not is_series or not given.index.is_unique:
        return given
    rules = ColumnRules(options or ReadOptions(), TEXTS, mapping or ColumnMapping())
    names = (name for name in given.index if isinstance(name, str))
    return given.to_dict() if matching(names, rules.text_names) else given


def one_document(given: Any, remembered: Callable[[], ColumnMapping | None]) -> Document:
    """Read a single text, document or row. Only a row needs the store's mapping, which `remembered` gives."""
    if isinstance(given, str):
        return Document(clean_text(given))
    mapping = None if isinstance(given, Document) else remembered()
    given = series_as_row(given, None, mapping)
    if hasattr(given, "iloc") and given.ndim == 1:
        message = (
            "give one text, or one row with a text column. "
            "For a series of texts, write series.dropna().map(store.explain)"
        )
        raise InputError(message, parameter="text")
    if isinstance(given, list) or len(getattr(given, "shape", ())) > 0:
        raise InputError("give one text or one row, and not a list or a table", parameter="text")
    [document] = Input([given], None, TEXTS, mapping, paths=False)
    return document


def read_ids(path: Path, options: ReadOptions | None, stored: Stored) -> tuple[list[str], str | None]:
    """Read ids from a table's id column, or from a file with one on each line.

    Return the ids, and the name of their source.
    """
    from ngstore.readers.detection import Formats

    options = options or ReadOptions()
    named = options.input_format or Formats().by_suffix(os.fspath(path))
    if options.id_column or options.table or options.query or (named and named != "lines"):
        given = Input(path, options, IDS)
        ids = [row.id or "" for row in _without_keepers(with_stored_ids(given, stored), stored)]
    else:
        given = Input(path, replace(options, input_format="lines"), TEXTS)
        ids = [name_of(row.text) for row in given]
    given.note_left_out()
    return ids, given.source


def with_stored_ids(rows: Iterable[Document], stored: Stored) -> list[Document]:
    """Replace each row's id by a former spelling of it, such as 103.0, if the store has that one."""
    rows = list(rows)
    former_ids = [name for row in rows for name in row.former_ids]
    in_store = stored(former_ids) if former_ids else ()
    return [replace(row, id=next((x for x in row.former_ids if x in in_store), row.id)) for row in rows]


def _without_keepers(rows: list[Document], stored: Stored) -> list[Document]:
    """Return the rows to remove. From a sheet that `duplicates` wrote, one row of each group is spared.

    That row is the one marked `keep`, and it is spared only if another of its group is to be removed.
    """

    def cell(row: Document, name: str) -> str:
        return str((row.columns or {}).get(name)).lower()

    if not rows or not {"group", "keep", "conflict"} <= (rows[0].columns or {}).keys():
        return rows
    keepers = {row.id for row in rows if cell(row, "keep") in ("true", "yes", "1", "x")}
    # The sheet may be old. If a group's keeper has been removed since, its first stored row is kept instead.
    in_store = stored(row.id or "" for row in rows)
    removed_keepers = [row for row in rows if row.id in keepers and row.id not in in_store]
    groups_missing_keeper = {cell(row, "group") for row in removed_keepers}
    first_stored = {cell(row, "group"): row.id for row in reversed(rows) if row.id in in_store}
    keepers |= {first_stored[group] for group in groups_missing_keeper if group in first_stored}
    groups = groups_missing_keeper | {cell(row, "group") for row in rows if row.id not in keepers}
    to_remove = [row for row in rows if row.id not in keepers or cell(row, "group") not in groups]
    if len(to_remove) < len(rows):
        note(f"Keeping one document of each group, in {len(groups):,} groups.")
    return to_remove

"""The forms in which a program may give documents."""

import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from ngstore.core.documents import Document
from ngstore.errors import InputError
from ngstore.readers.columns import ColumnRules
from ngstore.readers.detection import Formats
from ngstore.readers.files import Reader
from ngstore.readers.objects import documents_of, items_of, name_of
from ngstore.readers.options import IDS, TEXTS, Needs, ReadOptions
from ngstore.readers.report import ReadReport
from ngstore.results import ColumnMapping
from ngstore.runtime.progress import note

Path = str | os.PathLike[str]
#: A `Document`; a mapping with the columns of a file's row; or (text, labels).
Item = Document | Mapping[str, Any] | tuple[str, Any]
#: A path or a database's URL, several of them, or the documents themselves.
Documents = Path | Iterable[Path] | Iterable[Item]
#: Says which of these ids a store has.
Stored = Callable[[Iterable[str]], Container[str]]


class Input:
    """Cleaned documents, whether from files or from a program, and a report of what was left out."""

    def __init__(
        self,
        given: Any,
        options: ReadOptions | None,
        needs: Needs,
        mapping: ColumnMapping | None = None,
        *,
        paths: bool = True,
    ) -> None:
        """`mapping` is the store's. Without `paths`, a string is a text."""
        self.options = options or ReadOptions()
        mapping = mapping or ColumnMapping()
        mapping = (
            ColumnMapping(path_separator=mapping.path_separator) if self.options.forget_mapping else mapping
        )
        self._rules = ColumnRules(self.options, needs, mapping)
        items = iter(items_of(given, self._rules))
        head = list(islice(items, 1))
        self._items = chain(head, items)
        self._reader = None
        if paths and head and isinstance(head[0], str | os.PathLike):
            self._reader = Reader(list(self._items), self.options, needs, mapping)
        self.report = self._reader.report if self._reader else ReadReport()
        self.sources = self._reader.sources if self._reader else []
        self.whole_tables = self._reader.whole_tables if self._reader else {}
        self.source = ", ".join(self.sources) or None
        self.live = bool(self._reader and self._reader.live)

    def __iter__(self) -> Iterator[Document]:
        needs = self._rules.needs
        if self._reader:
            documents = iter(self._reader)
        else:
            converted = documents_of(self._items, self._rules, self.report)
            documents = (document for document in converted if self.report.admits(document, needs))
        return map(self._with_remembered_id, documents) if needs.remembered_id else documents

    def _with_remembered_id(self, document: Document) -> Document:
        column = self._rules.mapping.id_column
        if column and not document.id and self.report.has_columns:
            raise InputError(
                f"the row has no '{column}', which holds this store's ids, so what is saved for it could "
                "never be matched with its label. Add that column, name another with `id_column`, or give "
                "`forget_mapping`",
                code="bad_columns",
                parameter="id_column",
            ).at(document.place)
        return document

    def note_left_out(self) -> None:
        """Note what was noticed or left out, for callers that return no summary of their own."""
        for remark in self.report.remarks():
            note(remark)


def read_ids(path: Path, options: ReadOptions | None, stored: Stored) -> tuple[list[str], str | None]:
    """From a table with a column of ids, or a file of one id a line. With them comes the source's name."""
    options = options or ReadOptions()
    named = options.input_format or Formats().by_suffix(os.fspath(path))
    is_table = options.id_column or options.table or options.query or (named and named != "lines")
    given = Input(
        path, options if is_table else replace(options, input_format="lines"), IDS if is_table else TEXTS
    )
    ids = (
        [row.id or "" for row in _but_one_of_each_group(with_stored_ids(given, stored), stored)]
        if is_table
        else [name_of(row.text) for row in given]
    )
    given.note_left_out()
    return ids, given.source


def with_stored_ids(rows: Iterable[Document], stored: Stored) -> list[Document]:
    """Give each row the id under which it is stored, if that is spelt as the file has it, such as 103.0."""
    rows = list(rows)
    there = stored(name for row in rows for name in row.former_ids) if any(x.former_ids for x in rows) else ()
    return [replace(row, id=next((x for x in row.former_ids if x in there), row.id)) for row in rows]


def _but_one_of_each_group(rows: list[Document], stored: Stored) -> list[Document]:
    """In a sheet that `duplicates` wrote, a row marked `keep` stays if any of its copies is to go."""

    def cell(row: Document, name: str) -> str:
        return str((row.columns or {}).get(name)).lower()

    if not rows or not {"group", "keep", "conflict"} <= (rows[0].columns or {}).keys():
        return rows
    marked = {row.id for row in rows if cell(row, "keep") in ("true", "yes", "1", "x")}
    # The sheet may be old. Where the one to keep has gone since, the next takes its place.
    there = stored(row.id or "" for row in rows)
    bereft = {cell(row, "group") for row in rows if row.id in marked and row.id not in there}
    marked |= set(
        {
            cell(x, "group"): x.id for x in reversed(rows) if x.id in there and cell(x, "group") in bereft
        }.values()
    )
    groups = bereft | {cell(row, "group") for row in rows if row.id not in marked}
    going = [row for row in rows if row.id not in marked or cell(row, "group") not in groups]
    if len(going) < len(rows):
        note(f"Keeping one document of each group, in {len(groups):,} groups.")
    return going

"""The forms in which a program may give documents."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from ngstore.documents import Document
from ngstore.progress import note
from ngstore.readers.columns import ColumnRules
from ngstore.readers.files import Reader, ReadReport
from ngstore.readers.formats.detection import format_of_name
from ngstore.readers.objects import documents_of, name_of
from ngstore.readers.options import IDS, TEXTS, Needs, ReadOptions

Path = str | os.PathLike[str]
#: A `Document`; a mapping with the columns of a file's row; or (text, labels).
Item = Document | Mapping[str, Any] | tuple[str, Any]
#: A path, several paths, or the documents themselves.
Documents = Path | Iterable[Path] | Iterable[Item]


class Input:
    """Cleaned documents, whether from files or from a program, and a report of what was left out."""

    def __init__(self, given: Documents, options: ReadOptions | None, needs: Needs) -> None:
        items = iter(_rows_of(given))
        head = list(islice(items, 1))
        self._items = chain(head, items)
        self._rules = ColumnRules(options or ReadOptions(), needs)
        self._reader = None
        if head and isinstance(head[0], str | os.PathLike):
            self._reader = Reader(list(self._items), self._rules.options, needs)
        self.report = self._reader.report if self._reader else ReadReport()
        self.sources = self._reader.sources if self._reader else []
        self.source = ", ".join(self.sources) or None
        self.live = bool(self._reader and self._reader.live)

    @staticmethod
    def of_texts(texts: Any) -> Iterator[Document]:
        """Here a string is a text, and not a path."""
        return documents_of(_rows_of(texts), ColumnRules(ReadOptions(), TEXTS))

    def __iter__(self) -> Iterator[Document]:
        if self._reader:
            return iter(self._reader)
        documents = documents_of(self._items, self._rules)
        return (document for document in documents if self.report.admits(document, self._rules.needs))

    def note_left_out(self) -> None:
        """Note what was noticed or left out, for callers that return no summary of their own."""
        report = self.report
        for file, encoding in report.encodings.items():
            note(f"Read {file} as {encoding}.")
        for message in report.skipped:
            note(f"Skipped {message}")
        if report.unlabelled:
            note(f"Left out {report.unlabelled:,} rows that have no label.")


def read_ids(path: Path, options: ReadOptions | None) -> tuple[list[str], str | None]:
    """From a table with a column of ids, or a file of one id a line. With them comes the source's name."""
    options = options or ReadOptions()
    named = options.input_format or format_of_name(os.fspath(path))
    is_table = options.id_column or (named and named != "lines")
    given = Input(
        path, options if is_table else replace(options, input_format="lines"), IDS if is_table else TEXTS
    )
    ids = [name_of(row.id if is_table else row.text) for row in given]
    given.note_left_out()
    return ids, given.source


def _rows_of(given: Any) -> Iterable[Any]:
    """A single item is one row. A data frame iterates over its columns' names, where its rows are meant."""
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        return [given]
    return given.to_dict("records") if hasattr(given, "columns") and hasattr(given, "to_dict") else given

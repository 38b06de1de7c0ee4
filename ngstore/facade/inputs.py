"""The forms in which a program may give documents."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from ngstore.corpus.options import Purpose, ReadOptions
from ngstore.corpus.reader import Reader, ReadReport
from ngstore.documents import Document, clean_id, clean_labels, clean_text
from ngstore.errors import InputError
from ngstore.progress import note

Path = str | os.PathLike[str]
#: A `Document`; a mapping with `text` and perhaps `labels`, `id` and `metadata`; or (text, labels).
Item = Document | Mapping[str, Any] | tuple[str, Any]
#: A path, several paths, or the documents themselves.
Documents = Path | Iterable[Path] | Iterable[Item]


class Input:
    """Cleaned documents, whether from files or from a program, and a report of what was left out."""

    def __init__(self, given: Documents, options: ReadOptions | None, purpose: Purpose) -> None:
        if hasattr(given, "to_dict"):
            given = given.to_dict("records")  # a pandas DataFrame
        items: Iterator[Any] = iter(
            [given] if isinstance(given, str | os.PathLike | Mapping | Document) else given
        )
        head = list(islice(items, 1))
        self._items = chain(head, items)
        self._purpose = purpose
        self._reader = None
        if head and isinstance(head[0], str | os.PathLike):
            self._reader = Reader(list(self._items), options or ReadOptions(), purpose)
        self.report = self._reader.report if self._reader else ReadReport()
        self.sources = self._reader.sources if self._reader else []
        self.live = bool(self._reader and self._reader.live)

    def __iter__(self) -> Iterator[Document]:
        if self._reader:
            yield from self._reader
            return
        for number, item in enumerate(self._items, 1):
            try:
                document = cleaned(item)
            except InputError as error:
                raise InputError(f"document {number}: {error}") from None
            if document.carried is not None or self._purpose in ("classify", "predictions"):
                yield document
            elif not document.labels:
                self.report.unlabelled += 1
            elif self._purpose == "train" and not document.text.strip():
                self.report.empty += 1
            else:
                yield document

    def tell(self) -> None:
        """Note what was noticed or left out, for commands that have no summary of their own."""
        report = self.report
        for file, encoding in report.encodings.items():
            note(f"Read {file} as {encoding}.")
        for message in report.skipped:
            note(f"Skipped {message}")
        if report.unlabelled:
            note(f"Left out {report.unlabelled:,} rows that have no label.")


def cleaned(item: Item | str) -> Document:
    if isinstance(item, str) or item is None or (isinstance(item, float) and item != item):
        return Document(clean_text(_text(item)))
    if isinstance(item, Mapping):
        if "text" not in item:
            raise InputError(f"it has no 'text', only {', '.join(map(repr, item))}")
        labels = item.get("labels", item.get("label"))
        item = Document(
            item["text"], labels, item.get("id"), item.get("metadata"), carried=item.get("ngstore")
        )
    elif isinstance(item, tuple | list) and len(item) == 2:
        item = Document(*item)
    if not isinstance(item, Document):
        raise InputError(f"a document is a Document, a mapping or a (text, labels) pair, not {item!r:.60}")
    if not isinstance(item.text, str) and _text(item.text):
        raise InputError(f"the text is {type(item.text).__name__}, not a string")
    return replace(
        item,
        text=clean_text(_text(item.text)),
        labels=labels_of(item.labels),
        id=clean_id(_text(item.id)) or None,
        metadata=item.metadata if isinstance(item.metadata, Mapping) else None,
    )


def labels_of(labels: Any) -> tuple[str, ...]:
    several = isinstance(labels, Iterable) and not isinstance(labels, str)
    return clean_labels(map(_text, labels if several else [labels]))


def _text(value: Any) -> str:
    """A data frame has NaN for a missing cell, and makes 3.0 of the 3 beside it."""
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None else str(value)

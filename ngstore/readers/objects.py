"""A program's own values as documents, by the rules for a file's rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from ngstore.documents import Document, clean_id, clean_labels, clean_text
from ngstore.errors import InputError
from ngstore.metadata import plain
from ngstore.readers.columns import ColumnRules
from ngstore.readers.conversion import Converter
from ngstore.readers.values import as_labels, as_text


def documents_of(items: Iterable[Any], rules: ColumnRules) -> Iterator[Document]:
    """An item is a `Document`, a text, a (text, labels) pair, a mapping, a dataclass or a named tuple."""
    converter = Converter(rules, rules)
    for number, item in enumerate(items, 1):
        try:
            row = _as_row(item, rules)
            is_row = isinstance(row, Mapping)
            yield converter.convert({str(k): _plain(v) for k, v in row.items()}) if is_row else _cleaned(item)
        except InputError as error:
            raise error.at(f"document {number}") from None
    converter.finish()


def labels_of(labels: Any) -> tuple[str, ...]:
    """From one label or several."""
    given = _plain(labels)
    return clean_labels(as_labels(given if isinstance(given, list) else [given], None))


def one_label(name: str) -> str:
    if not (labels := labels_of(name)):
        raise InputError("a category's name cannot be blank")
    return labels[0]


def name_of(value: Any) -> str:
    """An id as text: a data frame makes 3.0 of a 3 that stands beside a missing value."""
    return clean_id(as_text(_plain(value), "id"))


def _as_row(item: Any, rules: ColumnRules) -> Any:
    """A dataclass or a named tuple as a mapping. Anything else is left as it is."""
    if is_dataclass(item) and not isinstance(item, Document | type):
        return {field.name: getattr(item, field.name) for field in fields(item)}
    if hasattr(item, "_asdict") and (len(item) != 2 or not rules.missing(item._fields)):
        return item._asdict()
    return item


def _cleaned(item: Any) -> Document:
    if isinstance(item, tuple | list) and len(item) == 2:
        item = Document(*item)
    elif isinstance(item, str) or _plain(item) is None:
        return Document(clean_text(_plain(item) or ""))
    if not isinstance(item, Document):
        raise InputError(f"a document is a Document, a mapping or a (text, labels) pair, not {item!r:.60}")
    text = clean_text(as_text(_plain(item.text), "text"))
    labels, metadata = labels_of(item.labels), plain(item.metadata)
    return replace(item, text=text, labels=labels, id=name_of(item.id) or None, metadata=metadata)


def _plain(value: Any) -> Any:
    """As JSON would have it. Labels may also come from a generator or a dictionary's keys."""
    if isinstance(value, bytes):
        raise InputError("a value is bytes, not text: decode it first")
    is_collection = isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0
    return plain(list(value) if is_collection and not isinstance(value, str | Mapping) else value)

"""A program's own values as documents, by the rules for a file's rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import is_dataclass, replace
from functools import lru_cache
from typing import Any

from ngstore.corpus.columns import ColumnRules, Layout
from ngstore.corpus.conversion import to_document
from ngstore.corpus.rows import ColumnError
from ngstore.corpus.values import as_labels, as_text
from ngstore.documents import Document, clean_id, clean_labels, clean_text
from ngstore.errors import InputError

_MISSING = {"NAType", "NaTType", "NoneType"}


def documents_of(items: Iterable[Any], rules: ColumnRules) -> Iterator[Document]:
    """An item is a `Document`, a text, a (text, labels) pair, or a mapping or a dataclass as a row."""
    names: dict[str, None] = {}

    @lru_cache(maxsize=256)
    def layout_of(columns: tuple[str, ...]) -> Layout:
        names.update(dict.fromkeys(columns))
        if rules.purpose == "classify":
            rules.require(list(names))
        return rules.layout(columns)

    try:
        for number, item in enumerate(items, 1):
            try:
                row = vars(item) if is_dataclass(item) and not isinstance(item, Document) else item
                if isinstance(row, Mapping):
                    values = {str(name): _plain(value) for name, value in row.items()}
                    yield replace(to_document(values, layout_of(tuple(values)), rules, "", ""), source=None)
                else:
                    yield _cleaned(item)
            except InputError as error:
                raise InputError(f"document {number}: {error}") from None
        if names:
            rules.require(list(names))
    except ColumnError as error:
        raise InputError(str(error)) from None


def labels_of(labels: Any) -> tuple[str, ...]:
    """From one label or several."""
    plain = _plain(labels)
    return clean_labels(as_labels(plain if isinstance(plain, list) else [plain], None))


def name_of(value: Any) -> str:
    """An id as text: a data frame makes 3.0 of a 3 that stands beside a missing value."""
    return clean_id(as_text(_plain(value), "id"))


def _cleaned(item: Any) -> Document:
    if isinstance(item, tuple | list) and len(item) == 2:
        item = Document(*item)
    elif isinstance(item, str) or _plain(item) is None:
        return Document(clean_text(_plain(item) or ""))
    if not isinstance(item, Document):
        raise InputError(f"a document is a Document, a mapping or a (text, labels) pair, not {item!r:.60}")
    text = clean_text(as_text(_plain(item.text), "text"))
    return replace(item, text=text, labels=labels_of(item.labels), id=name_of(item.id) or None)


def _plain(value: Any) -> Any:
    """As JSON would have it: None for what pandas counts as missing, and a list for any collection."""
    if isinstance(value, str | Mapping):
        return value
    if isinstance(value, bytes):
        raise InputError("a value is bytes, not text: decode it first")
    if type(value).__name__ in _MISSING or (isinstance(value, float) and value != value):
        return None
    return list(map(_plain, value)) if isinstance(value, Iterable) else value

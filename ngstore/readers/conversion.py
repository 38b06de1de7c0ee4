"""A row of named values as a cleaned document."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ngstore.documents import Document, clean_id, clean_labels, clean_text
from ngstore.errors import InputError
from ngstore.metadata import plain
from ngstore.readers.columns import ColumnRules, Layout, normalised
from ngstore.readers.values import as_labels, as_object, as_text, is_blank

_MAX_NAMES_KEPT = 1000


class Converter:
    """Converts the rows of one input. In JSON and XML each row may have other columns."""

    def __init__(self, rules: ColumnRules, required: ColumnRules) -> None:
        """`required` says which columns some row must have."""
        self._rules, self._required = rules, required
        self._names: dict[str, None] = {}
        self._layout = lru_cache(maxsize=256)(self._new_layout)
        self.label_columns: set[str] = set()

    def convert(
        self, values: Mapping[str, Any], source: str | None = None, place: str | None = None
    ) -> Document:
        layout = self._layout(tuple(values))
        texts = [as_text(values[column], "text") for column in layout.texts]
        text = texts[0] if len(texts) == 1 else "\n".join(part for part in texts if part.strip())
        return Document(
            text=clean_text(text),
            labels=_labels(values, layout, self._rules),
            id=(clean_id(as_text(values[layout.id], "id")) or None) if layout.id else None,
            metadata=_metadata(values, layout),
            source=source,
            exported=_exported(values, layout),
            place=place,
            columns=values,
        )

    def finish(self) -> None:
        """Only a column that no row has is a mistake."""
        if self._names:
            self._required.require(list(self._names))

    def _new_layout(self, names: tuple[str, ...]) -> Layout:
        if len(self._names) < _MAX_NAMES_KEPT:
            self._names.update(dict.fromkeys(names))
        layout = self._rules.layout(names)
        # Such a row would pass for an empty text, and might be used before the end of the input.
        if not self._rules.needs.labels and not layout.texts and len(names) > self._rules.parts_named(names):
            self.finish()
        if layout.label:
            self.label_columns.add(normalised(layout.label))
        return layout


def _labels(values: Mapping[str, Any], layout: Layout, rules: ColumnRules) -> tuple[str, ...]:
    if layout.label is None:
        return ()
    try:
        return clean_labels(as_labels(values[layout.label], rules.options.label_separator))
    except InputError:
        if not rules.needs.labels:  # so they cannot make a row bad
            return ()
        raise


def _metadata(values: Mapping[str, Any], layout: Layout) -> Mapping[str, Any] | None:
    own = as_object(values[layout.metadata]) if layout.metadata else None
    added = {name: values[column] for name, column in layout.kept}
    metadata: Mapping[str, Any] | None = plain({**(own or {}), **added} if added else own)
    return metadata


def _exported(values: Mapping[str, Any], layout: Layout) -> Mapping[str, Any] | None:
    if layout.exported is None or is_blank(value := values[layout.exported]) or value == "null":
        return None
    if (exported := as_object(value)) is None:
        raise InputError("the 'ngstore' column must hold the JSON object that export wrote, or nothing")
    return exported

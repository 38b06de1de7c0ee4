"""A row of named values as a cleaned document."""

from collections.abc import Mapping
from typing import Any

from ngstore.documents import Document, clean_id, clean_labels, clean_text
from ngstore.errors import InputError
from ngstore.metadata import plain
from ngstore.readers.columns import ColumnRules, Layout
from ngstore.readers.values import as_confidence, as_labels, as_object, as_text, is_blank


def to_document(
    values: Mapping[str, Any], layout: Layout, rules: ColumnRules, source: str, place: str
) -> Document:
    texts = [as_text(values[column], "text") for column in layout.texts]
    text = texts[0] if len(texts) == 1 else "\n".join(part for part in texts if part.strip())
    return Document(
        text=clean_text(text),
        labels=_labels(values, layout, rules),
        id=(clean_id(as_text(values[layout.id], "id")) or None) if layout.id else None,
        metadata=_metadata(values, layout),
        source=source,
        carried=_carried(values, layout),
        place=place,
        columns=values if rules.purpose == "classify" else None,
    )


def _labels(values: Mapping[str, Any], layout: Layout, rules: ColumnRules) -> tuple[str, ...]:
    if layout.label is None:
        return ()
    try:
        return clean_labels(as_labels(values[layout.label], rules.options.label_separator))
    except InputError:
        # Classifying does not need the labels, so they cannot make a row bad.
        if rules.purpose == "classify":
            return ()
        raise


def _metadata(values: Mapping[str, Any], layout: Layout) -> Mapping[str, Any] | None:
    own = as_object(values[layout.metadata]) if layout.metadata else None
    added = {name: values[column] for name, column in layout.kept}
    if layout.confidence and (confidence := as_confidence(values[layout.confidence])) is not None:
        added["confidence"] = confidence
    metadata: Mapping[str, Any] | None = plain({**(own or {}), **added} if added else own)
    return metadata


def _carried(values: Mapping[str, Any], layout: Layout) -> Mapping[str, Any] | None:
    if layout.carried is None or is_blank(value := values[layout.carried]) or value == "null":
        return None
    if (carried := as_object(value)) is None:
        raise InputError("the 'ngstore' column must hold the JSON object that export wrote, or nothing")
    return carried

"""Converts Arrow record batches into rows, whether they come from a Parquet file or from a program."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from ngstore.readers.cells import ToList, rows_from_columns
from ngstore.readers.columns import distinct_names
from ngstore.readers.values import plain_value

#: For each column of numbered labels, the name of each number.
ClassNames = Mapping[str, Mapping[int, str]]


def arrow_rows(batches: Iterable[Any], schema: Any, to_list: ToList) -> Iterator[dict[str, Any]]:
    """Yield the rows of record batches, with the class names that their schema gives to numbered labels."""
    classes = class_names(schema)
    return (with_class_names(row, classes) for batch in batches for row in batch_rows(batch, to_list))


def batch_rows(batch: Any, to_list: ToList = lambda column: column.to_pylist()) -> Iterator[dict[str, Any]]:
    """Yield the rows of a record batch or a table. `to_list` converts a column to Python values."""
    from pyarrow import ArrowException

    errors = (ArrowException, ValueError, OverflowError)
    return rows_from_columns(distinct_names(batch.schema.names), batch.columns, to_list, errors)


def class_names(schema: Any) -> ClassNames:
    """Return the names of numbered labels, which Hugging Face keeps in a schema's metadata."""
    found = {}
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        for column, feature in json.loads(schema.metadata[b"huggingface"])["info"]["features"].items():
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(inner, dict) and inner.get("_type") == "ClassLabel":
                found[column] = dict(enumerate(inner["names"]))
    return found


def with_class_names(row: dict[str, Any], classes: ClassNames) -> dict[str, Any]:
    """Return a row with names in place of its numbered labels."""
    return row | {
        column: _class_name(plain_value(row[column]), classes[column]) for column in classes.keys() & row
    }


def _class_name(value: Any, names: Mapping[int, str]) -> Any:
    """Replace a class number, or each one in a list, by its name."""
    if isinstance(value, list):
        return [_class_name(item, names) for item in value]
    if value == -1:  # Hugging Face uses -1 for a label that is withheld.
        return None
    return names.get(value, value)

"""Converts Python values, such as data frames and tuples, into documents by the rules for a file's rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from ngstore.core.documents import Document, clean_id, clean_labels, clean_text
from ngstore.core.metadata import plain
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.readers.arrow import ClassNames, batch_rows, class_names, with_class_names
from ngstore.readers.cells import rows_from_columns
from ngstore.readers.columns import ColumnRules, distinct_names, matching
from ngstore.readers.conversion import Converter, with_features_and_time
from ngstore.readers.labels import LabelReader
from ngstore.readers.report import ReadReport
from ngstore.readers.values import as_text, plain_value

_ROWS_AT_A_TIME = 1_000


def items_of(given: Any, rules: ColumnRules) -> Iterable[Any]:
    """Return an iterable with one item for each document in `given`.

    Data frames, Arrow tables, data sets and database cursors give their rows, although some of them normally
    iterate over their columns. A single item is wrapped in a list.
    """
    if hasattr(given, "collect_schema") and not hasattr(given, "iter_rows"):  # This is a lazy Polars frame.
        given = given.collect()
    if hasattr(given, "iter_slices"):
        return _polars_rows(given)
    if type(given).__module__.startswith("pyarrow"):
        return _arrow_rows(given)
    if hasattr(given, "with_format") and getattr(given, "features", None):
        return _hugging_face_rows(given)
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        return [given]
    if hasattr(given, "fetchone") and (columns := getattr(given, "description", None)):
        # This is a DB-API cursor.
        names = distinct_names([column[0] for column in columns])
        return (_row_or_pair(names, row, rules) if isinstance(row, tuple) else row for row in given)
    return _pandas_rows(given, rules) if hasattr(given, "itertuples") else given


def _polars_rows(frame: Any) -> Iterator[dict[str, Any]]:
    """Yield the rows of a Polars data frame."""
    from polars.exceptions import PanicException

    errors = (PanicException, ValueError, OverflowError)
    for part in frame.iter_slices(_ROWS_AT_A_TIME):
        yield from rows_from_columns(part.columns, part.iter_columns(), lambda x: x.to_list(), errors)


def _arrow_rows(given: Any) -> Iterator[Any]:
    """Yield the rows of a table, a record batch or a stream of batches, or the items of an array."""
    if hasattr(given, "to_batches"):
        batches = given.to_batches(_ROWS_AT_A_TIME)
    else:
        batches = [given] if hasattr(given, "to_pylist") else given
    for batch in batches:
        if hasattr(batch, "schema"):
            yield from _named_rows(batch_rows(batch), class_names(batch.schema))
        else:
            yield from batch.to_pylist()


def _hugging_face_rows(dataset: Any) -> Iterator[dict[str, Any]]:
    """Yield the rows of a `Dataset` or an `IterableDataset`, with the names of its numbered labels."""
    classes = class_names(dataset.features.arrow_schema)
    chosen = getattr(dataset, "format", {})
    if chosen.get("type") == "custom":  # Changing the format would drop the user's transform.
        return _named_rows(dataset, classes)
    if chosen and not chosen["output_all_columns"]:
        dataset = dataset.select_columns(chosen["columns"])
    # In the Arrow format, images and sounds are not decoded.
    batches = dataset.with_format("arrow").iter(_ROWS_AT_A_TIME)
    return _named_rows((row for batch in batches for row in batch_rows(batch)), classes)


class _NamedRow(dict[str, Any]):
    """A row whose numbered labels have been given their names."""

    def __init__(self, numbered: dict[str, Any], classes: ClassNames) -> None:
        super().__init__(with_class_names(numbered, classes))
        self._numbers = {column: numbered[column] for column in classes.keys() & numbered}

    def numbers_of(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        """Return the numbers that these labels replaced, which earlier releases stored."""
        for column, numbers in self._numbers.items():
            if labels and labels_of(self[column]) == labels:
                return labels_of(numbers)
        return ()


def _named_rows(rows: Iterable[dict[str, Any]], classes: ClassNames) -> Iterator[dict[str, Any]]:
    """Give names to the numbered labels in these rows, if there are any class names."""
    return (_NamedRow(row, classes) if classes else row for row in rows)


def _pandas_rows(frame: Any, rules: ColumnRules) -> Iterator[dict[str, Any]]:
    """Return the rows of a pandas data frame. Its index becomes a column only if it is asked for by name."""
    asked = filter(None, [*rules.options.named_columns, *rules.evidence_names, rules.mapping.id_column])
    if matching([str(name) for name in frame.index.names if name not in frame.columns], asked):
        frame = frame.reset_index()
    names = distinct_names(list(map(str, frame.columns)))
    return (dict(zip(names, row, strict=True)) for row in frame.itertuples(index=False, name=None))


def documents_of(items: Iterable[Any], rules: ColumnRules, report: ReadReport) -> Iterator[Document]:
    """Convert each item to a cleaned document.

    An item is a `Document`, a text, a (text, labels) pair, a mapping, a dataclass, or a row with named
    fields.
    """
    converter = Converter(rules, rules, report)
    for number, item in enumerate(items, 1):
        try:
            row = _as_row(item, rules)
            if isinstance(row, Mapping):
                document = converter.convert({str(k): v for k, v in row.items()})
            else:
                document = _clean_document(row, converter.labels, rules)
            if isinstance(row, _NamedRow):
                document = replace(document, former_labels=row.numbers_of(document.labels))
            yield document
        except InputError as error:
            raise error.at(f"document {number}") from None
    converter.finish()


def labels_of(labels: Any) -> tuple[str, ...]:
    """Return one label, or a collection of labels, as a tuple of cleaned names."""
    return clean_labels(LabelReader().parse_value(labels, literal=True))


def one_label(name: str) -> str:
    """Return the cleaned name of a category. Raise `InputError` if it is blank."""
    if not (labels := labels_of(name)):
        raise InputError("a category's name cannot be blank")
    return labels[0]


def name_of(value: Any) -> str:
    """Return an id as cleaned text. A float such as 3.0, which a data frame may make of 3, becomes "3"."""
    return clean_id(as_text(plain_value(value), "id"))


def _as_row(item: Any, rules: ColumnRules) -> Any:
    """Convert an item whose values have names to a mapping. Return any other item unchanged."""
    if isinstance(item, Document | str | Mapping):
        return item
    # pandas' `iterrows` gives pairs of an index and a series.
    is_indexed = isinstance(item, tuple) and len(item) == 2 and hasattr(item[1], "to_dict")
    if is_indexed and not rules.missing_column_error(list(map(str, item[1].keys()))):
        item = item[1]
    if is_dataclass(item) and not isinstance(item, type):
        return {field.name: getattr(item, field.name) for field in fields(item)}
    names = getattr(item, "_fields", None) or (item.keys() if hasattr(item, "keys") else None)
    if names is None and rules.options.columns and isinstance(item, tuple | list):
        names = rules.options.columns
    return item if names is None else _row_or_pair(list(map(str, names)), tuple(item), rules)


def _row_or_pair(names: list[str], values: tuple[Any, ...], rules: ColumnRules) -> Any:
    """Pair a row's values with their names.

    If there are two values and their names are not recognised, return them as a (text, labels) pair instead.
    """
    if len(names) != len(values):
        template = "it has {values} values, and {option.columns} names {names}"
        raise InputError(Message(template, values=len(values), names=len(names)), parameter="columns")
    other_names = rules.label_names + rules.id_names
    is_swapped = matching(names[:1], other_names) or matching(names[1:], rules.text_names)
    is_pair = (
        len(values) == 2
        and not (rules.options.named_columns or is_swapped)
        and rules.missing_column_error(names)
    )
    return values if is_pair else dict(zip(names, values, strict=True))


def _clean_document(item: Any, reader: LabelReader, rules: ColumnRules) -> Document:
    """Validate a text, a (text, labels) pair or a `Document`, and return it as a cleaned document."""
    if isinstance(item, tuple | list) and len(item) == 2:
        item = Document(*item)
    elif isinstance(item, str) or (not isinstance(item, Document) and plain_value(item) is None):
        return Document(clean_text(plain_value(item) or ""))
    if not isinstance(item, Document):
        raise InputError(f"a document is a Document, a mapping or a (text, labels) pair, not {item!r:.60}")
    text = clean_text(as_text(plain_value(item.text), "text"))
    labels = clean_labels(reader.parse_value(item.labels, literal=rules.options.literal_labels))
    labels = rules.named_labels(labels or clean_labels([rules.options.unlabelled_as or ""]))
    item = replace(item, text=text, labels=labels, id=name_of(item.id) or None, metadata=plain(item.metadata))
    return with_features_and_time(item, rules)

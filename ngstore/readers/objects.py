"""A program's own values as documents, by the rules for a file's rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from ngstore.core.documents import Document, clean_id, clean_labels, clean_text
from ngstore.core.metadata import plain
from ngstore.errors import InputError
from ngstore.readers.arrow import ClassNames, batch_rows, class_names, with_class_names
from ngstore.readers.cells import rows_from_columns
from ngstore.readers.columns import ColumnRules, distinct_names, matching
from ngstore.readers.conversion import Converter
from ngstore.readers.labels import LabelReader
from ngstore.readers.report import ReadReport
from ngstore.readers.values import as_text, plain_value

_ROWS_AT_A_TIME = 1_000


def items_of(given: Any, rules: ColumnRules) -> Iterable[Any]:
    """A single item is one row. Tables iterate over their columns, where their rows are meant."""
    if hasattr(given, "collect_schema") and not hasattr(given, "iter_rows"):  # a lazy Polars frame
        given = given.collect()
    if hasattr(given, "iter_slices"):
        return _polars_rows(given)
    if type(given).__module__.startswith("pyarrow"):
        return _arrow_rows(given)
    if hasattr(given, "with_format") and getattr(given, "features", None):
        return _hugging_face_rows(given)
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        return [given]
    if hasattr(given, "fetchone") and (columns := getattr(given, "description", None)):  # a cursor
        names = distinct_names([column[0] for column in columns])
        return (_named(names, row, rules) if isinstance(row, tuple) else row for row in given)
    return _pandas_rows(given, rules) if hasattr(given, "itertuples") else given


def _polars_rows(frame: Any) -> Iterator[dict[str, Any]]:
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
    if chosen.get("type") == "custom":  # another format would drop the user's transform
        return _named_rows(dataset, classes)
    if chosen and not chosen["output_all_columns"]:
        dataset = dataset.select_columns(chosen["columns"])
    # As Arrow, no image or sound is decoded.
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
    return (_NamedRow(row, classes) if classes else row for row in rows)


def _pandas_rows(frame: Any, rules: ColumnRules) -> Iterator[dict[str, Any]]:
    """Its index is a column only if that is asked for by name."""
    asked = filter(None, [*rules.options.named_columns, rules.mapping.id_column])
    if matching([str(name) for name in frame.index.names if name not in frame.columns], asked):
        frame = frame.reset_index()
    names = distinct_names(list(map(str, frame.columns)))
    return (dict(zip(names, row, strict=True)) for row in frame.itertuples(index=False, name=None))


def documents_of(items: Iterable[Any], rules: ColumnRules, report: ReadReport) -> Iterator[Document]:
    """An item is a `Document`, a text, a (text, labels) pair, a mapping, a dataclass or a row with names."""
    converter = Converter(rules, rules, report)
    for number, item in enumerate(items, 1):
        try:
            row = _as_row(item, rules)
            if isinstance(row, Mapping):
                document = converter.convert({str(k): v for k, v in row.items()})
            else:
                document = _cleaned(row, converter.labels, rules)
            if isinstance(row, _NamedRow):
                document = replace(document, former_labels=row.numbers_of(document.labels))
            yield document
        except InputError as error:
            raise error.at(f"document {number}") from None
    converter.finish()


def labels_of(labels: Any) -> tuple[str, ...]:
    """From one label or several."""
    return clean_labels(LabelReader().of_value(labels, literal=True))


def one_label(name: str) -> str:
    if not (labels := labels_of(name)):
        raise InputError("a category's name cannot be blank")
    return labels[0]


def name_of(value: Any) -> str:
    """An id as text: a data frame makes 3.0 of a 3 that stands beside a missing value."""
    return clean_id(as_text(plain_value(value), "id"))


def _as_row(item: Any, rules: ColumnRules) -> Any:
    """Whatever has names for its values, as a mapping. Anything else is left as it is."""
    if isinstance(item, Document | str | Mapping):
        return item
    if (
        isinstance(item, tuple)
        and len(item) == 2
        and hasattr(item[1], "to_dict")
        and not rules.missing(list(map(str, item[1].keys())))
    ):
        item = item[1]  # of pandas' `iterrows`
    if is_dataclass(item) and not isinstance(item, type):
        return {field.name: getattr(item, field.name) for field in fields(item)}
    names = getattr(item, "_fields", None) or (item.keys() if hasattr(item, "keys") else None)
    if names is None and rules.options.columns and isinstance(item, tuple | list):
        names = rules.options.columns
    return item if names is None else _named(list(map(str, names)), tuple(item), rules)


def _named(names: list[str], values: tuple[Any, ...], rules: ColumnRules) -> Any:
    """Two values under names that mean nothing here are a text and its labels."""
    if len(names) != len(values):
        raise InputError(
            f"it has {len(values)} values, and `columns` names {len(names)}", parameter="columns"
        )
    is_swapped = matching(names[:1], rules.label_names + rules.id_names) or matching(
        names[1:], rules.text_names
    )
    is_pair = len(values) == 2 and not (rules.options.named_columns or is_swapped) and rules.missing(names)
    return values if is_pair else dict(zip(names, values, strict=True))


def _cleaned(item: Any, reader: LabelReader, rules: ColumnRules) -> Document:
    if isinstance(item, tuple | list) and len(item) == 2:
        item = Document(*item)
    elif isinstance(item, str) or (not isinstance(item, Document) and plain_value(item) is None):
        return Document(clean_text(plain_value(item) or ""))
    if not isinstance(item, Document):
        raise InputError(f"a document is a Document, a mapping or a (text, labels) pair, not {item!r:.60}")
    text = clean_text(as_text(plain_value(item.text), "text"))
    labels = clean_labels(reader.of_value(item.labels, literal=rules.options.literal_labels))
    labels = rules.named_labels(labels or clean_labels([rules.options.unlabelled_as or ""]))
    return replace(item, text=text, labels=labels, id=name_of(item.id) or None, metadata=plain(item.metadata))

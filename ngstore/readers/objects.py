"""A program's own values as documents, by the rules for a file's rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from ngstore.documents import Document, clean_id, clean_labels, clean_text
from ngstore.errors import InputError
from ngstore.metadata import plain
from ngstore.readers.columns import ColumnRules, matching
from ngstore.readers.conversion import Converter
from ngstore.readers.labels import LabelReader
from ngstore.readers.report import ReadReport
from ngstore.readers.tables import distinct
from ngstore.readers.values import as_text, plain_value

_ROWS_AT_A_TIME = 1_000


def items_of(given: Any, rules: ColumnRules) -> Iterable[Any]:
    """A single item is one row. Tables iterate over their columns, where their rows are meant."""
    if hasattr(given, "collect_schema") and not hasattr(given, "iter_rows"):  # a lazy Polars frame
        given = given.collect()
    if hasattr(given, "iter_rows"):  # Polars
        return given.iter_rows(named=True)  # type: ignore[no-any-return]
    if type(given).__module__.startswith("pyarrow"):
        batches = given.to_batches(_ROWS_AT_A_TIME) if hasattr(given, "to_batches") else given
        return (
            row
            for batch in ([given] if hasattr(batches, "to_pylist") else batches)
            for row in batch.to_pylist()
        )
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        return [given]
    if hasattr(given, "fetchone") and (columns := getattr(given, "description", None)):  # a cursor
        names = distinct([column[0] for column in columns])
        return (_named(names, row, rules) if isinstance(row, tuple) else row for row in given)
    return _pandas_rows(given, rules) if hasattr(given, "itertuples") else given


def _pandas_rows(frame: Any, rules: ColumnRules) -> Iterator[dict[str, Any]]:
    """Its index is a column only if that is asked for by name."""
    asked = filter(None, [*rules.options.named_columns, rules.mapping.id_column])
    if matching([str(name) for name in frame.index.names if name not in frame.columns], asked):
        frame = frame.reset_index()
    names = distinct(list(map(str, frame.columns)))
    return (dict(zip(names, row, strict=True)) for row in frame.itertuples(index=False, name=None))


def documents_of(items: Iterable[Any], rules: ColumnRules, report: ReadReport) -> Iterator[Document]:
    """An item is a `Document`, a text, a (text, labels) pair, a mapping, a dataclass or a row with names."""
    converter = Converter(rules, rules, report)
    for number, item in enumerate(items, 1):
        try:
            row = _as_row(item, rules)
            is_row = isinstance(row, Mapping)
            yield (
                converter.convert({str(k): v for k, v in row.items()})
                if is_row
                else _cleaned(row, converter.labels, rules)
            )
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

"""The columns that a store reads its inputs by."""

from dataclasses import dataclass

from ngstore.results.base import Result


@dataclass(frozen=True)
class ColumnMapping(Result):
    """The reading options that a store remembers from `train`.

    Where a field names no column, the column is found by its usual names, such as `text` or `label`.
    """

    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    id_column: str | None = None
    keep_columns: tuple[str, ...] = ()
    label_separator: str | None = None
    unlabelled_as: str | None = None
    literal_labels: bool = False
    level_columns: tuple[str, ...] = ()
    #: The string between the parts of a label, or None if the labels are not paths.
    path_separator: str | None = None
    html_columns: tuple[str, ...] = ()
    #: Each pair is a label as inputs write it, such as a number, and the name that it is given.
    label_names: tuple[tuple[str, str], ...] = ()
    #: The encoding that the user gave for a file whose columns were `encoding_columns`.
    encoding: str | None = None
    encoding_columns: tuple[str, ...] = ()
    #: The columns whose values are evidence, and the column that dates a row. Both are kept as metadata.
    feature_columns: tuple[str, ...] = ()
    time_column: str | None = None
    #: "day-first" or "month-first", once an option or a date such as 31/12/2024 has settled it.
    date_order: str | None = None
    #: The columns of the tables that were read with `keep_all`, in order, each with its role. That is "text",
    #: "label", "id", "kept", "ignored", or "title" for a text column that comes before the last one.
    table: tuple[tuple[str, str], ...] = ()

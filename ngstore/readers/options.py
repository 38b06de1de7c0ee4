"""The user's options for reading an input, and the caller's requirements of it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ngstore.core.column_names import feature_key
from ngstore.core.documents import clean_id
from ngstore.core.times import DATE_ORDERS
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.readers.label_names import GivenNames, as_pairs

_LISTS_OF_COLUMNS = (
    "text_columns",
    "keep_columns",
    "columns",
    "level_columns",
    "html_columns",
    "ignore_columns",
)


@dataclass(frozen=True)
class ReadOptions:
    """Options for reading an input. docs/formats.md describes them in full.

    Args:
        text_columns: The columns that are joined to make the text.
        label_column: The column that holds the labels, or several such columns.
        id_column: The column that holds each document's id.
        label_separator: The text between several labels in one cell.
        keep_columns: The columns to keep as metadata.
        encoding: The encoding of the text, which is detected by default.
        input_format: The name of the reader to use, which is detected by default.
        sheet: The worksheet to read from a workbook.
        skip_bad: Whether to skip and report unreadable rows and files, instead of raising an error.
        columns: The names of the columns, for a table that has no header.
        unlabelled_as: The label to give to rows that have none.
        literal_labels: Whether to take labels as they are typed, without interpreting numbers or brackets.
        backslash_escapes: Whether a CSV file escapes a quote with a backslash.
        table: The table to read from a database.
        query: The SELECT statement to run on a database.
        forget_mapping: Whether to ignore the options that the store remembers from earlier inputs.
        level_columns: The columns that hold the levels of a hierarchical label, with the top level first.
        path_separator: The text between the levels of a hierarchical label.
        upload_name: The original name of an uploaded file, which becomes its source. An upload is read only
            as rows. It is never taken for an export, whose settings name models, or for a database.
        html_columns: The text columns that hold HTML.
        rows: The dotted path to the array of rows in a JSON object.
        label_names: The names of labels that are numbers or URIs, as a file, a list or a mapping.
        label_from_name: A regular expression whose first group takes a file's label from its name.
        feature_columns: The columns whose values are evidence beside the text.
        time_column: The column that dates each row.
        date_order: "day-first" or "month-first", for dates such as 01/02/2024 that do not show which.
        header_row: The number of a table's header row, counted from 1, or 0 if it has none. By default, it is
            searched for.
        keep_all: Whether to keep every row and column of a table, so that a download can give them back.
        ignore_columns: The columns that are neither kept nor given a role.
    """

    text_columns: tuple[str, ...] = ()
    label_column: str | Sequence[str] | None = None
    id_column: str | None = None
    label_separator: str | None = None
    keep_columns: tuple[str, ...] = ()
    encoding: str | None = None
    input_format: str | None = None
    sheet: str | None = None
    skip_bad: bool = False
    columns: tuple[str, ...] = ()
    unlabelled_as: str | None = None
    literal_labels: bool = False
    backslash_escapes: bool = False
    table: str | None = None
    query: str | None = None
    forget_mapping: bool = False
    level_columns: tuple[str, ...] = ()
    path_separator: str | None = None
    upload_name: str | None = None
    html_columns: tuple[str, ...] = ()
    rows: str | None = None
    label_names: GivenNames | None = None
    label_from_name: str | None = None
    feature_columns: tuple[str, ...] = ()
    time_column: str | None = None
    date_order: str | None = None
    header_row: int | None = None
    keep_all: bool = False
    ignore_columns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # A single name would otherwise be treated as a sequence of letters.
        for name in _LISTS_OF_COLUMNS:
            object.__setattr__(self, name, _names(getattr(self, name)))
        if self.header_row is not None and self.header_row < 0:
            raise InputError(Message("{option.header_row} is 0 or more"), parameter="header_row")
        if self.header_row and self.columns:
            message = Message("give {option.header_row} or {option.columns}, not both")
            raise InputError(message, parameter="header_row")
        object.__setattr__(self, "feature_columns", distinct_columns(_names(self.feature_columns)))
        if self.date_order not in (None, *DATE_ORDERS):
            message = Message("{option.date_order} is day-first or month-first")
            raise InputError(message, parameter="date_order")
        object.__setattr__(self, "label_names", as_pairs(self.label_names))
        if self.label_from_name is not None:
            _check_pattern(self.label_from_name)
        if self.level_columns and self.label_column:
            message = Message("give {option.label_column} or {option.level_columns}, not both")
            raise InputError(message, parameter="level_columns")

    @property
    def label_columns(self) -> tuple[str, ...]:
        """The columns that labels are read from, whichever option names them."""
        return self.level_columns or _names(self.label_column)

    @property
    def columns_with_roles(self) -> tuple[str, ...]:
        """The columns that these options name as texts, labels, ids, features or times."""
        main_columns = self.text_columns + self.label_columns + _names(self.id_column)
        return main_columns + self.html_columns + self.feature_columns + _names(self.time_column)

    @property
    def named_columns(self) -> tuple[str, ...]:
        """Every column that these options ask to read."""
        return self.columns_with_roles + self.keep_columns

    @property
    def columns_without_roles(self) -> tuple[str, ...]:
        """The columns that get no role from their names or from the store's mapping."""
        named = self.ignore_columns + (self.keep_columns if self.keep_all else ())
        return tuple(name for name in named if name not in self.columns_with_roles)


def distinct_columns(names: Iterable[str]) -> tuple[str, ...]:
    """Validate the names of feature columns, and return each column once, under its first spelling."""
    by_key: dict[str, str] = {}
    for name in map(clean_id, names):
        by_key.setdefault(feature_key(name), name)
    return tuple(filter(None, by_key.values()))


def _check_pattern(pattern: str) -> None:
    """Raise `InputError` unless `label_from_name` is a valid regular expression with a group."""
    try:
        problem = None if re.compile(pattern).groups else "it has no group"
    except re.error as error:
        problem = str(error)
    if problem:
        rule = Message("{option.label_from_name} must be a regular expression with a group")
        message = Message("{rule}, such as '^(.*?)_': {problem}", rule=rule, problem=problem)
        raise InputError(message, parameter="label_from_name")


def _names(given: str | Sequence[str] | None) -> tuple[str, ...]:
    """Return None, one name or several names as a tuple without empty ones."""
    return tuple(filter(None, [given] if isinstance(given, str) else given or ()))


@dataclass(frozen=True)
class Needs:
    """What the caller requires of an input. An optional column is read only if it is unambiguous."""

    #: Whether there must be a column of texts. If not, a column of ids will do.
    text: bool = True
    #: Whether there must be labels. If not, any text is a document, even a blank line.
    labels: bool = True
    #: Whether each labelled row must have an id.
    id: bool = False
    #: Whether a table's rows must have ids if the store remembers a column of them.
    remembered_id: bool = False
    #: Whether to yield the rows that have no label, and those that have no text, rather than count them.
    unlabelled_rows: bool = False
    empty_rows: bool = False
    #: Whether to read a folder's files that are in no category's subfolder, although there must be labels.
    unfiled_files: bool = False
    #: The names of label columns that take precedence over the usual ones, in order of preference.
    preferred_labels: tuple[str, ...] = ()
    #: The names of label columns that are used if there is no usual one.
    other_labels: tuple[str, ...] = ()
    #: Whether the rows are read for a model to answer, and so cannot give the store new feature columns.
    to_answer: bool = False
    #: Whether the rows are only to be shown, so that no column is required or has a role.
    preview: bool = False

    @property
    def times(self) -> bool:
        """Whether the time of a labelled row must be readable, which it must if the row is to be stored."""
        return self.text and self.labels and not self.to_answer


#: This reads every text, with or without labels.
TEXTS = Needs(labels=False, unlabelled_rows=True, empty_rows=True, to_answer=True)
TEXTS_TO_SAVE = replace(TEXTS, remembered_id=True)
PREVIEW = replace(TEXTS, preview=True)
UNLABELLED = Needs(labels=False, unlabelled_rows=True)
LABELLED = Needs()
#: A sync must know every row that its source still has, and `train --inbox` keeps them all.
SYNCED = Needs(unlabelled_rows=True)
PART_LABELLED = Needs(unlabelled_rows=True, unfiled_files=True)
#: A test document with no text still counts in the evaluation.
TEST_SET = Needs(empty_rows=True, to_answer=True)
NEW_LABELS = Needs(text=False, id=True, empty_rows=True, other_labels=("decision",))
IDS = Needs(text=False, labels=False, id=True, unlabelled_rows=True, empty_rows=True)

#: A review sheet's `decision` column may hold one of these in place of a label.
KEEP, ACCEPT = "(keep)", "(accept)"

"""How an input is read: what the user says about it, and what the caller needs of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ngstore.errors import InputError
from ngstore.readers.label_names import GivenNames, as_pairs


@dataclass(frozen=True)
class ReadOptions:
    """Each field is as the option of the same name in docs/formats.md."""

    text_columns: tuple[str, ...] = ()
    #: One column, or several.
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
    #: For a temporary copy of someone else's file: the name that they gave it. That is then its source, and
    #: it is only rows: never an export, whose settings name models, and never a database.
    upload_name: str | None = None
    html_columns: tuple[str, ...] = ()
    rows: str | None = None
    #: A file, a list or a mapping. It is read at once, and held as pairs.
    label_names: GivenNames | None = None
    label_from_name: str | None = None

    def __post_init__(self) -> None:
        # One name would otherwise be taken for its letters.
        for name in ("text_columns", "keep_columns", "columns", "level_columns", "html_columns"):
            object.__setattr__(self, name, _names(getattr(self, name)))
        object.__setattr__(self, "label_names", as_pairs(self.label_names))
        if self.label_from_name is not None:
            _check_pattern(self.label_from_name)
        if self.level_columns and self.label_column:
            raise InputError("give `label_column` or `level_columns`, not both", parameter="level_columns")

    @property
    def label_columns(self) -> tuple[str, ...]:
        return self.level_columns or _names(self.label_column)

    @property
    def named_columns(self) -> tuple[str, ...]:
        return (
            self.text_columns
            + self.label_columns
            + _names(self.id_column)
            + self.keep_columns
            + self.html_columns
        )


def _check_pattern(pattern: str) -> None:
    try:
        problem = None if re.compile(pattern).groups else "it has no group"
    except re.error as error:
        problem = str(error)
    if problem:
        message = f"`label_from_name` must be a regular expression with a group, such as '^(.*?)_': {problem}"
        raise InputError(message, parameter="label_from_name")


def _names(given: str | Sequence[str] | None) -> tuple[str, ...]:
    return tuple(filter(None, [given] if isinstance(given, str) else given or ()))


@dataclass(frozen=True)
class Needs:
    """What the caller needs of an input. A part that it does not need is read only where it is clear."""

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
    #: Label columns that are taken before the usual ones, the first first.
    preferred_labels: tuple[str, ...] = ()
    #: Label columns that are taken if there is no usual one.
    other_labels: tuple[str, ...] = ()


#: Every text, with or without labels.
TEXTS = Needs(labels=False, unlabelled_rows=True, empty_rows=True)
TEXTS_TO_SAVE = replace(TEXTS, remembered_id=True)
UNLABELLED = Needs(labels=False, unlabelled_rows=True)
LABELLED = Needs()
#: A sync must know every row that its source still has, and `train --inbox` keeps them all.
SYNCED = Needs(unlabelled_rows=True)
PART_LABELLED = Needs(unlabelled_rows=True, unfiled_files=True)
#: A test document with no text is still one that should have got its label.
TEST_SET = Needs(empty_rows=True)
NEW_LABELS = Needs(text=False, id=True, empty_rows=True, other_labels=("decision",))
IDS = Needs(text=False, labels=False, id=True, unlabelled_rows=True, empty_rows=True)

#: What a review sheet's `decision` may say in place of a label.
KEEP, ACCEPT = "(keep)", "(accept)"

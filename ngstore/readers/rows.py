"""What a reader plugin yields and raises: rows of named values, and reports of what it could not read."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ngstore.core.documents import clean_text, id_for
from ngstore.errors import InputError


class Row(NamedTuple):
    """The values of one document, by column name."""

    values: Mapping[str, Any]
    #: The row's position, such as "line 7". It is empty if the row is the whole file.
    at: str
    #: The ids that earlier versions of the reader gave this row. See `Document.former_ids`.
    former_ids: tuple[str, ...] = ()
    #: Columns that the file keeps outside its rows, such as a pandas index. They never replace `values`.
    extra_values: Mapping[str, Any] | None = None


def former_ids_for(text: str) -> tuple[str, ...]:
    """Return the `Row.former_ids` of a row that has no id, and that used to be read as `text`."""
    try:
        return (id_for(clean_text(text)),)
    except InputError:  # An invalid text was never stored.
        return ()


class LeftOut(NamedTuple):
    """A row that the file itself marks as no longer valid. The summary counts these."""

    #: A phrase that completes "Left out 3 rows that are ...", such as "marked as deleted".
    reason: str


class BadRow(NamedTuple):
    """A row that cannot be read, in a file that can be read further."""

    cause: str
    at: str


class Preamble:
    """A marker that the file holds something besides its rows, such as a title above the header."""


class FirstRows(Preamble):
    """The top of a table whose header is not known yet. A reader yields only these when it `shows_top`."""

    def __init__(self, rows: Iterable[tuple[int, list[str]]], sheet: str | None = None) -> None:
        #: The cells of each row that is not blank, by the number that `header_row` would give it.
        self.rows = {number: cells for number, cells in rows if "".join(cells).strip()}
        self.sheet = sheet


Rows = Iterator[Row | BadRow | LeftOut | Preamble]


class BadFileError(InputError):
    """The file cannot be read past this point."""

    def __init__(
        self, cause: str, where: str = "", *, code: str | None = None, parameter: str | None = None
    ) -> None:
        super().__init__(cause, code=code, parameter=parameter)
        self.where = where


class ColumnError(BadFileError):
    """The options do not fit the file. Skipping would hide the mistake, so `skip_bad` does not apply."""

    code = "bad_columns"

    def found_at(self, where: str) -> "ColumnError":
        """Return a copy of this error with a position in the file."""
        return ColumnError(self.message, where, parameter=self.parameter)

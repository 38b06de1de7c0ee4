"""What every format hands to the reader: rows of named values, and word of the rows it could not read."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ngstore.errors import InputError


class Row(NamedTuple):
    values: Mapping[str, Any]
    #: Where in the file: "line 7". Empty when the row is the whole file.
    at: str
    #: See `Document.former_ids`.
    former_ids: tuple[str, ...] = ()


class LeftOut(NamedTuple):
    """A row that the file itself marks as no longer valid. The summary counts these."""

    #: Completes "Left out 3 rows that are ...", as "marked as deleted" does.
    reason: str


class BadRow(NamedTuple):
    """A row that cannot be read, in a file that can be read further."""

    cause: str
    at: str


class Preamble:
    """Stands for what a file holds besides its rows, such as a title above the header."""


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
        return ColumnError(str(self), where, parameter=self.parameter)

"""The user's own tables, on their way into a store and out of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from ngstore.results.base import Result, Tabular
from ngstore.results.contents import Rows

#: "answer" is a column that a download added, which is never read.
ColumnRole = Literal["text", "label", "id", "feature", "time", "kept", "ignored", "answer"]


@dataclass(frozen=True)
class PreviewColumn(Result):
    """A column of a file, with the role that it probably has and the beginnings of its first cells."""

    name: str
    role: ColumnRole
    values: list[str]


@dataclass(frozen=True)
class Preview(Tabular):
    """The top of a file, as an import would read it."""

    _main_table = "columns"

    columns: list[PreviewColumn]
    #: The columns whose role is "text", in the order in which they are joined.
    text_columns: list[str]
    #: Whether the format has no columns to choose from, as a mailbox or a folder of texts has none.
    fixed: bool = False
    #: A workbook's sheets that are not empty, and the one that is shown.
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    #: The beginning of each row that could be the header, by its number, and the one that is taken for it.
    first_rows: dict[int, str] = field(default_factory=dict)
    header_row: int | None = None
    #: These two are the given options, or else those that the store remembers.
    label_separator: str | None = None
    date_order: str | None = None
    #: Whether the label column was chosen for its values, because no column is named as one.
    labels_guessed: bool = False


@dataclass(frozen=True)
class Download(Tabular):
    """A store's records as a table. An empty cell is None, and two columns may have the same header."""

    columns: list[str]
    rows: list[list[str | int | float | None]]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Yield each row as a dictionary. A repeated header is numbered, as in `Rows`."""
        return iter(Rows(self.columns, self.rows))

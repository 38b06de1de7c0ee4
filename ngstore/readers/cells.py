"""Handles cells that Python cannot represent. Such a cell makes its row bad only if its column is used."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

ToList = Callable[[Any], list[Any]]
Errors = tuple[type[BaseException], ...]


# This is not a dataclass, because JSON output would then show its fields.
class UnreadableCell:
    """A placeholder for a value that could not be converted."""

    def __init__(self, cause: str, shown: str = "\ufffd") -> None:
        self.cause = cause
        self._shown = shown

    def __str__(self) -> str:
        """Return the text to show when the user's own columns are written back out."""
        return self._shown


def decoded_cell(data: bytes, encoding: str = "utf-8") -> str | UnreadableCell:
    """Decode a cell that should hold text, or return an `UnreadableCell` if its bytes are invalid."""
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        shown = data.decode(encoding, "replace")
        return UnreadableCell(f"the value {shown[:40]!r} is not valid {encoding.upper()}", shown)


def rows_from_columns(
    names: Sequence[str], columns: Iterable[Any], to_list: ToList, errors: Errors
) -> Iterator[dict[str, Any]]:
    """Yield the rows of a table that is stored by column, as Arrow and Polars store theirs.

    `to_list` converts a column to Python values. A value for which it raises one of `errors` becomes an
    `UnreadableCell`.
    """
    lists = [
        _convert_column(name, column, to_list, errors) for name, column in zip(names, columns, strict=True)
    ]
    for cells in zip(*lists, strict=True):
        yield dict(zip(names, cells, strict=True))


def _convert_column(name: str, column: Any, to_list: ToList, errors: Errors) -> list[Any]:
    """Convert a whole column at once, or one value at a time if that fails."""
    try:
        return to_list(column)
    except errors as error:
        if len(column) <= 1:
            return [UnreadableCell(f"the value in the column {name!r} cannot be read ({error})")]
    slices = (column[index : index + 1] for index in range(len(column)))
    return [_convert_column(name, one_value, to_list, errors)[0] for one_value in slices]

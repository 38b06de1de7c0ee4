"""Cells that Python cannot represent. One makes its row bad only if its column is used."""

from collections.abc import Callable
from typing import Any


# This is no dataclass, because JSON output would give the fields of one.
class UnreadableCell:
    """Stands in for a value that could not be converted."""

    def __init__(self, cause: str, shown: str = "\ufffd") -> None:
        self.cause = cause
        self._shown = shown

    def __str__(self) -> str:
        """Return what to write where the user's own columns are given back."""
        return self._shown


def decoded_cell(data: bytes, encoding: str = "utf-8") -> str | UnreadableCell:
    """Decode a cell that should hold text."""
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        shown = data.decode(encoding, "replace")
        return UnreadableCell(f"the value {shown[:40]!r} is not valid {encoding.upper()}", shown)


def converted_column(
    name: str, column: Any, to_list: Callable[[Any], list[Any]], errors: tuple[type[BaseException], ...]
) -> list[Any]:
    """Convert a column that can be sliced, with an `UnreadableCell` for each value that raises an error."""
    try:
        return to_list(column)
    except errors as error:
        if len(column) <= 1:
            return [UnreadableCell(f"the value in the column {name!r} cannot be read ({error})")]
    return [
        cell
        for index in range(len(column))
        for cell in converted_column(name, column[index : index + 1], to_list, errors)
    ]

"""Formatting rows as an aligned text table."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from ngstore.report.text import visible

#: Rows are laid out this many at a time, so that a long result can stream. Columns only ever get wider.
PAGE = 1_000
_WIDEST_PADDING = 60


def lines(rows: Iterable[Mapping[str, Any]], columns: Sequence[str], page: int = PAGE) -> Iterator[str]:
    """Yield the header, a rule and the rows of a table. Columns of numbers are aligned to the right."""
    rows, headers = iter(rows), list(map(visible, columns))
    widths, numeric = list(map(display_width, headers)), None
    while True:
        values = [[row.get(column) for column in columns] for row in islice(rows, page)]
        cells = [list(map(shown, row)) for row in values]
        for index, column in enumerate(zip(*cells, strict=True)):
            widths[index] = max(widths[index], min(max(map(display_width, column)), _WIDEST_PADDING))
        if numeric is None:
            numeric = [any(_is_number(row[index]) for row in values) for index in range(len(columns))]
            yield "  ".join(map(_padded, headers, widths, numeric)).rstrip()
            yield "  ".join("─" * width for width in widths).rstrip()
        yield from ("  ".join(map(_padded, row, widths, numeric)).rstrip() for row in cells)
        if len(values) < page:
            return


def shown(value: Any) -> str:
    """Format a value for a table cell."""
    if type(value) is str:
        return visible(value)
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4f}" if value == 0 or 1e-3 <= abs(value) < 1e9 else f"{value:.2e}"
    if isinstance(value, list | tuple):
        return ", ".join(map(shown, value))
    return visible(json.dumps(value, ensure_ascii=False) if isinstance(value, Mapping) else str(value))


def bar(value: float, largest: float, width: int = 30) -> str:
    """Draw a horizontal bar, which is `width` characters long for the largest value."""
    return "█" * max(round(width * value / largest), 1) if value else ""


def sparkline(values: Sequence[float | None]) -> str:
    """Draw each value as one character: a space for None, a dot for 0, and a full block for the largest."""
    largest = max(filter(None, values), default=1)
    return "".join(" " if x is None else "·▁▂▃▄▅▆▇█"[math.ceil(8 * x / largest)] for x in values)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _padded(cell: str, width: int, right: bool) -> str:
    space = " " * (width - display_width(cell))
    return space + cell if right else cell + space


def display_width(text: str) -> int:
    """Return the number of terminal cells that a text takes up."""
    if text.isascii() or text.removesuffix("…").isascii():  # An excerpt ends with an ellipsis.
        return len(text)
    # This is imported late, so that a command which prints only ASCII does not load rich.
    from rich.cells import cell_len

    return cell_len(text)

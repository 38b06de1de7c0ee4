"""LaTeX tables that need no package, and in which users' text is never run as a command."""

import re
from collections.abc import Iterator, Sequence

_COMMANDS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the \\ that ends a row, these two would be read as its options.
    "[": "{[}",
    "*": "{*}",
    "-": "-{}",
} | {character: f"\\{character}" for character in "&%$#_{}"}
_SPECIAL = re.compile(r"[\\~^<>|\[*&%$#_{}]|-(?=-)")
_NUMBER = re.compile(r"([-+]?)([\d,.]+%?)(\*{0,3})")


def tabular(columns: Sequence[str], rows: Sequence[Sequence[str]], note: str = "") -> Iterator[str]:
    """Yield the lines of a `tabular` environment, from formatted cells that have no control characters."""
    numeric = [any(_NUMBER.fullmatch(row[place]) for row in rows) for place in range(len(columns))]
    alignment = "".join("r" if is_numeric else "l" for is_numeric in numeric)
    yield rf"\begin{{tabular}}{{{alignment}}}"
    yield r"\hline"
    yield " & ".join(map(_escaped, columns)) + r" \\"
    yield r"\hline"
    for row in rows:
        yield " & ".join(map(_cell, row)) + r" \\"
    yield r"\hline"
    yield r"\end{tabular}"
    if note:
        yield rf"\par\smallskip{{\footnotesize {_escaped(note)}}}"


def _cell(text: str) -> str:
    """Escape a cell. A number gets a true minus sign, and its significance stars become a superscript."""
    low, _, high = text.partition(" to ")
    if _NUMBER.fullmatch(low) and _NUMBER.fullmatch(high):
        return f"{_cell(low)} to {_cell(high)}"
    if not (number := _NUMBER.fullmatch(text)):
        return _escaped(text)
    sign, digits, stars = number.groups()
    return (sign and f"${sign}$") + _escaped(digits) + (stars and rf"\rlap{{$^{{{stars}}}$}}")


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda match: _COMMANDS[match[0]], text)

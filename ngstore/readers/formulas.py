"""Escapes CSV cells that a spreadsheet would run as formulas, in a way that can be undone."""

import re

# Apostrophes already in front of a formula get one more, which is what makes the guard reversible.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@])")
_NUMBER = re.compile(r"'*[+-](?:[0-9]+(?:[.,][0-9]*)*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")


def guard(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    return "'" + cell if _looks_like_formula(cell) else cell


def unguard(cell: str) -> str:
    """Remove the apostrophe that `guard` added to a cell, if it added one."""
    return cell[1:] if cell.startswith("'") and _looks_like_formula(cell) else cell


def _looks_like_formula(cell: str) -> bool:
    """Return whether a cell starts as a formula does, after any apostrophes. A signed number does not."""
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)

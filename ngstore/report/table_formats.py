"""A table as CSV, Markdown or LaTeX."""

import csv
import io
import re

from ngstore.readers.formulas import guard
from ngstore.report import latex
from ngstore.report.tables import Table, Value
from ngstore.report.text import isolated, visible

#: The characters that Markdown, or GitHub's dialect of it, would read as markup, maths, a link or an emoji.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$@:]|(?<=www)\.", re.IGNORECASE)


def as_csv(table: Table) -> str:
    """Format a table as CSV, with any cell that a spreadsheet would run as a formula disarmed."""
    out = io.StringIO()
    rows = (table.columns, *table.rows)
    csv.writer(out).writerows([guard(v) if isinstance(v, str) else v for v in row] for row in rows)
    return out.getvalue()


def as_markdown(table: Table) -> str:
    rule = ["---:" if numeric else "---" for numeric in numeric_columns(table)]
    header, *rows = (list(map(_markdown_cell, row)) for row in (table.columns, *table.rows))
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    return "\n".join([*lines, *(["", _markdown_cell(table.note)] if table.note else []), ""])


def as_latex(table: Table) -> str:
    header, *rows = (list(map(shown, row)) for row in (table.columns, *table.rows))
    return "".join(f"{line}\n" for line in latex.tabular(header, rows, visible(table.note)))


def numeric_columns(table: Table) -> list[bool]:
    """Return for each column whether it holds any number, and so should be aligned to the right."""
    return [any(isinstance(row[i], int | float) for row in table.rows) for i in range(len(table.columns))]


def shown(value: Value) -> str:
    """Format a value for people: text with control characters escaped, and a float to four decimals."""
    if isinstance(value, str):
        return visible(value)
    if value is None:
        return ""
    return f"{value:.4f}" if isinstance(value, float) else f"{value:,}"


def _markdown_cell(value: Value) -> str:
    return isolated(_MARKDOWN.sub(lambda match: "\\" + match[0], shown(value)))

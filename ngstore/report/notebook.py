"""The HTML by which a notebook shows a result. Users' text is always escaped."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from html import escape
from itertools import islice
from typing import Any

from ngstore.report.text import metrics_of, visible
from ngstore.results import (
    Distances,
    Download,
    Experiment,
    Explanation,
    LiveReport,
    Matrix,
    Prediction,
    Report,
    Rule,
    Run,
    Score,
    Update,
)
from ngstore.results.answers import Answers
from ngstore.results.base import Result, Results

_ROWS, _COLUMNS, _CHARACTERS, _ITEMS = 25, 20, 200, 8
_SPANS = 2_000
#: The fields by which answers are listed. The model and the revision are the same for all of them.
_ANSWER_FIELDS = ("id", "label", "labels", "confidence", "abstained", "best_guess", "rule", "scores")
#: These classes stop Jupyter from typesetting the text between two dollar signs as a formula.
_NO_FORMULAS = "tex2jax_ignore mathjax_ignore"


def as_html(result: Any) -> str:
    """Render a result, or a list of them."""
    if isinstance(result, Report | Experiment | LiveReport):
        return _page(result)
    if isinstance(result, Answers):
        body = _records(result, result.row_names())
    elif isinstance(result, Results):
        body = _records(result)
    elif isinstance(result, Matrix):
        body = _table(["labels", *result.ngrams], _matrix_rows(result), len(result.ids), result.ids)
    elif isinstance(result, Distances):
        body = _table(result.names, result.values[:_ROWS].tolist(), len(result.names), result.names)
    elif isinstance(result, Download):
        body = _table(result.columns, result.rows, len(result.rows))
    else:
        body = _fields(result)
    return f'<div class="{_NO_FORMULAS}">{body}</div>'


def _page(subject: Report | Experiment | LiveReport) -> str:
    """Embed a report's page in a frame, which keeps its styles and its script apart from the notebook's."""
    from ngstore.report.files import page_of  # Only a page needs matplotlib.

    # A link to a section would otherwise lead to the notebook's own address.
    page = page_of(subject).replace("<head>", '<head><base href="about:srcdoc">', 1)
    style = "width: 100%; height: 720px; border: 1px solid #8884; resize: vertical"
    return f'<iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'


def _matrix_rows(matrix: Matrix) -> list[list[Any]]:
    first = zip(matrix.labels, matrix.values[:_ROWS, :_COLUMNS].tolist(), strict=False)
    return [[labels, *values] for labels, values in first]


def _fields(result: Result) -> str:
    """Render a result's filled fields, and then a table for each of its lists of results."""
    values = {x.name: getattr(result, x.name) for x in fields(result) if x.repr}
    lines, tables = [], []
    if isinstance(result, Update):  # Most of its many counts are 0.
        values = {name: value for name, value in values.items() if value or name in ("added", "revised")}
    if isinstance(result, Explanation):
        del values["spans"]
        tables.append(_highlighted(result))
    for name, value in values.items():
        if isinstance(value, list) and value and isinstance(value[0], Result):
            tables.append(f"<p><b>{name}</b></p>{_records(value)}")
        elif not _is_empty(value):
            lines.append(f"<tr>{_cell(name, 'th')}{_cell(value, align='left')}</tr>")
    return f"<p><b>{type(result).__name__}</b></p><table>{''.join(lines)}</table>{''.join(tables)}"


def _highlighted(explanation: Explanation) -> str:
    """Render the text, in blue where it speaks for the label and in red where it speaks against it."""
    strongest = max((abs(span.weight) for span in explanation.spans), default=0) or 1
    pieces = []
    for span in explanation.spans[:_SPANS]:
        colour = "33, 102, 172" if span.weight > 0 else "196, 62, 28"
        text = "<br>".join(escape(visible(line)) for line in span.text.expandtabs().split("\n"))
        opacity = 0.5 * abs(span.weight) / strongest
        pieces.append(f'<span style="background: rgba({colour}, {opacity:.2f})">{text}</span>')
    return f'<p dir="auto">{"".join(pieces)}{"…" if len(explanation.spans) > _SPANS else ""}</p>'


def _records(records: Sequence[Any], names: Sequence[Any] = ()) -> str:
    """Render results or dictionaries as a table. A field that is empty in all the rows shown is left out."""
    first = records[:_ROWS]
    columns = getattr(records, "columns", None)
    if columns is not None:
        return _table(columns, [list(map(row.get, columns)) for row in first], len(records))
    if not first or not all(type(x) is type(first[0]) and isinstance(x, Result) for x in first):
        return _table(["value"] if first else [], [[x] for x in first], len(records))
    columns = first[0].key_fields or [x.name for x in fields(first[0]) if x.repr]
    if isinstance(first[0], Prediction):
        columns = _ANSWER_FIELDS
    columns = [name for name in columns if not all(_says_nothing(x, name) for x in first)]
    return _table(columns, [[getattr(x, name) for name in columns] for x in first], len(records), names)


def _says_nothing(record: Result, name: str) -> bool:
    """Tell whether a field is empty, or only repeats another."""
    value = getattr(record, name)
    if isinstance(record, Run) and name == "micro_f1":
        return name not in metrics_of([record])
    if isinstance(record, Prediction):
        if name == "label":
            return False
        if name in ("labels", "best_guess") and value in (record.label, [record.label]):
            return True
    return _is_empty(value)


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | tuple | Mapping) and not value)


def _table(
    columns: Sequence[str], rows: Sequence[Sequence[Any]], total: int, names: Sequence[Any] = ()
) -> str:
    """Render the first rows and columns of a table, and say how many there are. `names` head the rows."""
    corner = [""] if len(names) else []
    head = "".join(_cell(name, "th") for name in corner)
    for place, column in enumerate(columns[:_COLUMNS]):
        is_numeric = any(isinstance(row[place], int | float) for row in rows[:_ROWS])
        head += _cell(column, "th", "right" if is_numeric else "left")
    lines = []
    for number, row in enumerate(rows[:_ROWS]):
        name = _cell(names[number], "th") if corner else ""
        lines.append(f"<tr>{name}{''.join(map(_cell, row[:_COLUMNS]))}</tr>")
    size = f"{total:,} row{'' if total == 1 else 's'}"
    if total > _ROWS:
        size = f"The first {_ROWS} of {size}"
    if len(columns) > _COLUMNS:
        size += f", and the first {_COLUMNS} of {len(columns):,} columns"
    return f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(lines)}</tbody></table><p>{size}.</p>"


def _cell(value: Any, tag: str = "td", align: str | None = None) -> str:
    text = _text(value)
    if len(text) > _CHARACTERS:
        text = text[:_CHARACTERS] + "…"
    align = align or ("right" if isinstance(value, int | float) else "left")
    style = f"text-align: {align}; white-space: pre-wrap"
    return f'<{tag} dir="auto" style="{style}">{escape(visible(text))}</{tag}>'


def _text(value: Any) -> str:
    """Return a value as short, plain text."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.1e}" if 1e-12 < abs(value) < 0.0001 else f"{value:z.4f}"
    if isinstance(value, Score):
        return f"{value.label} {_text(value.score if value.confidence is None else value.confidence)}"
    if isinstance(value, Run):
        return f"run {value.id}: {value.name or value.model}"
    if isinstance(value, Result) and not isinstance(value, Rule):
        value = {name: item for name, item in vars(value).items() if not _is_empty(item)}
    if isinstance(value, Mapping):
        items = [f"{key}: {_text(item)}" for key, item in islice(value.items(), _ITEMS)]
    elif isinstance(value, list | tuple):
        items = list(map(_text, value[:_ITEMS]))
    else:
        return str(value).replace("\n", " ")
    return ", ".join(items) + (f" and {len(value) - _ITEMS:,} more" if len(value) > _ITEMS else "")

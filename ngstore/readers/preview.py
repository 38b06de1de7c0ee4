"""Shows the top of a file, and guesses its sheet, its header row and the role of each column."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from ngstore.core.column_names import normalised
from ngstore.core.documents import Document, excerpt, label_keys
from ngstore.core.metadata import plain
from ngstore.errors import InputError
from ngstore.readers.columns import (
    DOWNLOAD_COLUMNS,
    LABEL_NAMES,
    OTHER_LABELS,
    TITLE_NAMES,
    ColumnRules,
    Layout,
    matching,
)
from ngstore.readers.files import Reader
from ngstore.readers.locations import Location
from ngstore.readers.options import LABELLED, PREVIEW, TEXTS, ReadOptions
from ngstore.readers.report import ReadReport
from ngstore.readers.rows import ColumnError, FirstRows
from ngstore.results import ColumnMapping, Preview, PreviewColumn
from ngstore.results.tables import ColumnRole

_ROWS_SHOWN, _ROWS_SAMPLED, _HEADERS_OFFERED = 5, 200, 31
_MOST_LABELS, _LONGEST_LABEL = 50, 40
#: A header with one of these words is too vague for an import to rely on, but it settles a guess.
_LABEL_WORDS = {
    *LABEL_NAMES,
    "team",
    "department",
    "queue",
    "group",
    "type",
    "tag",
    "tags",
    "intent",
    "reason",
}

#: The sampled cells of each column, by its name.
Cells = dict[str, list[str]]


def preview(path: str | os.PathLike[str], options: ReadOptions, mapping: ColumnMapping) -> Preview:
    """Return the top of a file. `options` and the store's `mapping` take precedence over any guess."""
    if Location.of(os.fspath(path), options).is_pipe:
        raise InputError("a preview reads its input twice, so it needs a file and not a pipe")
    options = replace(options, keep_all=True, skip_bad=True)
    if options.forget_mapping:
        mapping = ColumnMapping()
    rules = ColumnRules(options, LABELLED, mapping)
    rows, report = _read(path, replace(options, header_row=None, sheet=None), mapping)
    if report.formats == {"text"} and (options.upload_name or "").lower().endswith(".txt"):
        # An uploaded text file is a table as Excel saves one, or else has a text on each line.
        is_table = any("\t" in row.text.partition("\n")[0] for row in rows)
        options = replace(options, input_format="csv" if is_table else "lines")
        rows, report = _read(path, replace(options, header_row=None), mapping)
    tops = [top for top in report.first_rows if top.rows]
    first_rows = {}
    if tops:
        top = _chosen_top(path, tops, rules)
        header_row = options.header_row
        if header_row is None:
            header_row = _guess_header(top, rules)
        options = replace(options, sheet=top.sheet, header_row=header_row)
        for number, cells in islice(top.rows.items(), _HEADERS_OFFERED):
            first_rows[number] = excerpt(", ".join(cell for cell in cells if cell.strip()), 60)
        rows, report = _read(path, options, mapping)
    if not rows and not tops:
        raise InputError("the file has no rows")

    is_fixed = not (tops or report.has_columns)
    columns, texts = _fixed_columns(rows) if is_fixed else _guess_columns(rows, rules)
    names = [column.name for column in columns]
    has_labels = any(column.role == "label" for column in columns)
    return Preview(
        columns,
        texts,
        fixed=is_fixed,
        sheets=[top.sheet for top in tops if top.sheet is not None],
        sheet=options.sheet,
        first_rows=first_rows,
        header_row=options.header_row,
        label_separator=rules.effective_options(names).label_separator,
        date_order=rules.evidence.date_order,
        labels_guessed=has_labels and not is_fixed and not _layout(names, rules).labels,
    )


def _read(
    path: str | os.PathLike[str], options: ReadOptions, mapping: ColumnMapping
) -> tuple[list[Document], ReadReport]:
    """Read a sample of rows. A bad row is left for the import to report, unless no row can be read."""
    reader = Reader([path], options, PREVIEW, mapping)
    rows = list(islice(reader, _ROWS_SAMPLED))
    if reader.report.skipped and not rows and options.header_row is None:
        raise InputError(reader.report.skipped[0])
    return rows, reader.report


def _chosen_top(path: str | os.PathLike[str], tops: Sequence[FirstRows], rules: ColumnRules) -> FirstRows:
    """Return the sheet that the options name, or else the one that looks most like a table of texts."""
    if rules.options.sheet is not None and tops[0].sheet is not None:
        # The reader finds hidden sheets too, and explains a name that it does not find.
        return _read(path, replace(rules.options, header_row=None), rules.mapping)[1].first_rows[0]

    def likelihood(top: FirstRows) -> tuple[int, int]:
        characters = sum(len(cell) for cells in top.rows.values() for cell in cells)
        return _roles_in(top.rows[_guess_header(top, rules)], rules), characters

    return max(tops, key=likelihood)


def _roles_in(cells: Sequence[str], rules: ColumnRules) -> int:
    """Count the roles that have a column, if this row is the header."""
    return rules.count_roles([cell.strip() for cell in cells])


def _guess_header(top: FirstRows, rules: ColumnRules) -> int:
    """Return the number of the header row.

    It is no lower than the first of the fullest rows. Among those, usual names count most. After that, a
    title is told from a header by having few cells, or a blank row below it.
    """
    filled = {number: sum(bool(cell.strip()) for cell in cells) for number, cells in top.rows.items()}
    fullest = max(filled, key=filled.__getitem__, default=1)

    def likelihood(number: int) -> tuple[int, bool, bool]:
        is_wide = 2 * filled[number] > filled[fullest]
        return _roles_in(top.rows[number], rules), is_wide, number + 1 in top.rows

    return max((number for number in filled if number <= fullest), key=likelihood, default=1)


def _fixed_columns(rows: Sequence[Document]) -> tuple[list[PreviewColumn], list[str]]:
    """Return the texts and any labels of a format that has no columns to choose from."""
    shown = [row for row in rows if row.text.strip()][:_ROWS_SHOWN]
    columns = [PreviewColumn("text", "text", [excerpt(row.text) for row in shown])]
    if any(row.labels for row in rows):
        columns.append(PreviewColumn("label", "label", [", ".join(row.labels) for row in shown]))
    return columns, ["text"]


def _guess_columns(rows: Sequence[Document], rules: ColumnRules) -> tuple[list[PreviewColumn], list[str]]:
    """Return each column with its probable role, and the text columns in their order."""
    tables = [row.columns or {} for row in rows if any(map(_shown, (row.columns or {}).values()))]
    names = list(dict.fromkeys(name for row in tables for name in row))
    cells = {name: [_shown(row.get(name)) for row in tables] for name in names}
    layout = _layout(names, rules)
    roles: dict[str, ColumnRole] = dict.fromkeys(names, "kept")
    roles |= dict.fromkeys(matching(names, (*layout.options.ignore_columns, "ngstore")), "ignored")
    for name, column in layout.evidence:
        roles[column] = "time" if matching([name], [rules.evidence.time_column or ""]) else "feature"
    roles |= dict.fromkeys([*layout.labels, *layout.repeated_labels], "label")
    if layout.labels:
        roles |= dict.fromkeys(matching(names, [OTHER_LABELS]), "label")
    roles |= dict.fromkeys(matching(names, DOWNLOAD_COLUMNS), "answer")
    if id_column := _guess_id(layout, cells, rules):
        roles[id_column] = "id"
    texts = list(layout.texts)
    if not matching(texts, rules.text_names):
        texts = _guess_texts({name: cells[name] for name in names if roles[name] == "kept"})
    roles |= dict.fromkeys(texts, "text")
    # In a store that knows its label column, a table without that column has no labels yet.
    earlier = dict(rules.mapping.table)
    if not (layout.labels or rules.mapping.label_columns or "label" in earlier.values()):
        settled = [*earlier, *rules.options.named_columns]
        free = [name for name in names if roles[name] == "kept" and not matching([name], settled)]
        if label_column := _guess_labels({name: cells[name] for name in free}):
            roles[label_column] = "label"
    return [PreviewColumn(name, roles[name], cells[name][:_ROWS_SHOWN]) for name in names], texts


def _layout(names: Sequence[str], rules: ColumnRules) -> Layout:
    """Return the roles that an import would give, without any that it would find unclear."""
    first_text = replace(rules.options, text_columns=tuple(matching(names, rules.text_names)[:1]))
    for options in (rules.options, first_text):
        for needs in (LABELLED, TEXTS):
            with suppress(ColumnError):
                return replace(rules, options=options, needs=needs).layout(names)
    return Layout(rules.options)


def _guess_id(layout: Layout, cells: Cells, rules: ColumnRules) -> str | None:
    """Return the id column. Unless the user has named it, its values must all differ."""
    column = layout.id
    if column and matching([column], [rules.options.id_column or rules.mapping.id_column or ""]):
        return column
    first = next(iter(cells), "")
    is_like_id = normalised(first).endswith("_id") or normalised(first) in ("ref", "reference")
    if not column and is_like_id and first not in dict(rules.mapping.table):
        column = first
    values = [value for value in cells.get(column or "", ()) if value]
    return column if len(set(values)) == len(values) else None


def _guess_texts(cells: Cells) -> list[str]:
    """Return the column with the most words, after any column that is named as a title."""
    if not cells:
        return []

    def size(name: str) -> tuple[int, int]:
        text = "".join(cells[name])
        return sum(map(str.isalpha, text)), len(text)

    longest = max(cells, key=size)
    titles = [name for name in matching(cells, TITLE_NAMES) if name != longest]
    return [*titles[:1], longest]


def _guess_labels(cells: Cells) -> str | None:
    """Return the column that most probably holds labels, if any has a few short names that repeat.

    A telling header counts most, then being only partly filled in, and then having more names.
    """

    def likelihood(name: str) -> tuple[bool, bool, int]:
        is_telling = not _LABEL_WORDS.isdisjoint(normalised(name).split("_"))
        return is_telling, not all(cells[name]), len(label_keys(filter(None, cells[name])))

    return max((name for name in cells if _are_like_labels(cells[name])), key=likelihood, default=None)


def _are_like_labels(cells: Sequence[str]) -> bool:
    """Return whether cells hold at least two short names, each used twice on average."""
    values = [cell for cell in cells if cell]
    if not 2 <= len(label_keys(values)) <= min(len(values) // 2, _MOST_LABELS):
        return False
    # Numbers, dates and mail addresses repeat too. A few odd cells, such as "?", are to be expected.
    names = [x for x in values if len(x) <= _LONGEST_LABEL and x[0].isalpha() and "@" not in x]
    return 4 * len(names) >= 3 * len(values)


def _shown(value: Any) -> str:
    """Return the beginning of a cell, as text on one line."""
    if (value := plain(value)) is None:
        return ""
    return excerpt(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))

"""Converts a row of named values into a cleaned document."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ngstore.core.column_names import normalised
from ngstore.core.documents import Document, clean_id, clean_labels, clean_text, id_for
from ngstore.core.metadata import MISSING_MARKS, plain, value_of
from ngstore.errors import InputError
from ngstore.readers.annotations import Annotations
from ngstore.readers.columns import (
    ANSWER_COLUMNS,
    DOWNLOAD_VERSION,
    ColumnRules,
    Layout,
    first_named,
    listed,
    matching,
)
from ngstore.readers.dates import require_readable
from ngstore.readers.labels import LabelReader, path_of
from ngstore.readers.mapping import features_and_time
from ngstore.readers.markup import visible_text
from ngstore.readers.options import Needs
from ngstore.readers.report import ReadReport
from ngstore.readers.values import are_names, as_list, as_object, as_text, from_json, is_blank, plain_value
from ngstore.runtime.progress import note

_MAX_NAMES_KEPT = 1000
_ROWS_SAMPLED = 200
_MAX_CELLS_KEPT, _LONGEST_CELL_KEPT = 10_000, 1_000
_HTML = re.compile(r"</(?:p|div|span|a|b|i|li|td|body|strong|em|h[1-6])>|<br ?/?>", re.IGNORECASE)
_ABSENT = object()


class RowIds:
    """Makes the ids of rows that have none, so that rows with the same text stay apart."""

    def __init__(self) -> None:
        self._copies: Counter[str] = Counter()

    def next_for(self, text: str) -> str | None:
        """Return the id of the next row with this text. The first gets None, which means the default id."""
        default = id_for(text)
        self._copies[default] += 1
        return f"{default}-{self._copies[default]}" if self._copies[default] > 1 else None


class Converter:
    """A converter for the rows of one input. In JSON and XML, each row may have different columns."""

    def __init__(
        self, rules: ColumnRules, required: ColumnRules, report: ReadReport, label: str | None = None
    ) -> None:
        """Prepare to convert rows by `rules`.

        `required` says which columns must appear in at least one row. `label` is given to rows that have
        none.
        """
        self._rules, self._required, self._report, self._label = rules, required, report, label
        self._names: dict[str, None] = {}
        self._rows = 0
        #: For each text column, the number of sampled rows that have HTML tags in it.
        self._html_rows: Counter[str] = Counter()
        self._layout = lru_cache(maxsize=256)(self._new_layout)
        self._row_ids = RowIds()
        #: The columns and layout of the last converted row, if its cells were read just as they were given.
        self._plain: tuple[tuple[str, ...], Layout] | None = None
        self._annotations = Annotations(rules)
        #: The labels of the cells seen so far, by the row's columns and the cell. Most rows repeat one.
        self._known_labels: dict[Hashable, tuple[str, ...]] = {}
        self.labels = LabelReader(rules.options.path_separator or rules.mapping.path_separator)

    def convert(
        self, row: Mapping[str, Any], source: str | None = None, place: str | None = None
    ) -> Document:
        """Return the document for one row. `place` is the row's position, for messages."""
        flat, withheld, outvoted, all_answers = self._annotations.flatten(row)
        self._report.outvoted += outvoted
        values = flat
        for path in self._rules.paths:
            if not matching(flat, [path]) and (value := _value_at_path(flat, path.split("."))) is not _ABSENT:
                values = {**values, path: value}
        names = tuple(values)
        layout = self._layout(names)
        self._plain = (names, layout) if names == tuple(row) else None
        if self._rules.needs.preview:
            return Document("", columns=values)
        text, raw_text = self._texts(values, layout)
        exported = _exported(values, layout)
        labels = () if withheld else self._labels(values, names, layout)
        former_labels = labels
        if all_answers:
            former_labels = clean_labels(self.labels.parse_value(all_answers, literal=True))
        if exported is None and not withheld:
            if layout.label_name and labels and all(label.isdecimal() for label in labels):
                labels = clean_labels(self.labels.parse_cell(values[layout.label_name])) or labels
            if not labels and (default := self._label or layout.options.unlabelled_as):
                labels = clean_labels([default])
            labels = self._rules.named_labels(labels)
            if not labels and any(_has_value(values[column]) for column in layout.labels):
                self._report.without_any_label += 1

        given_id = clean_id(as_text(plain_value(values[layout.id]), "id")) if layout.id else ""
        document_id = given_id
        if exported is None and not layout.options.literal_labels:
            document_id = id_in_table(given_id)
        former_ids = [given_id] if document_id != given_id else []
        if not given_id and raw_text != text and raw_text.strip():
            former_ids.append(id_for(clean_text(raw_text)))
        text = clean_text(text)
        if layout.options.keep_all and not document_id and text.strip():
            document_id = self._row_ids.next_for(text) or ""
        document = Document(
            text=text,
            labels=labels,
            id=document_id or None,
            metadata=_metadata(values, layout, self._rules.needs),
            source=source,
            exported=exported,
            place=place,
            former_ids=tuple(former_ids),
            former_labels=former_labels if former_labels != labels else (),
            columns=row,
        )
        return with_features_and_time(document, self._rules)

    def id_and_text(self, row: Mapping[str, Any]) -> tuple[str, str] | None:
        """Return a row's id and text, much sooner than `convert` would, or None if that is not so simple."""
        if not self._plain:
            return None
        names, layout = self._plain
        if not layout.id or names != tuple(row) or not (given_id := row[layout.id]):
            return None
        name = str(given_id) if type(given_id) is int else clean_id(as_text(plain_value(given_id), "id"))
        return (name, clean_text(self._texts(row, layout)[0])) if name == id_in_table(name) else None

    def _texts(self, values: Mapping[str, Any], layout: Layout) -> tuple[str, str]:
        """Return a row's text, and also its raw text, which keeps its HTML tags and has no title."""
        cells = {}
        for column in layout.texts:
            cells[column] = as_text(plain_value(values[column]), "text")
        text = raw_text = _joined(cells.values())
        if layout.html:
            text = _joined(visible_text(x) if column in layout.html else x for column, x in cells.items())
        self._rows += 1
        if self._rows <= _ROWS_SAMPLED:
            self._html_rows.update(x for x in cells if x not in layout.html and _HTML.search(cells[x]))
        title = plain_value(values[layout.title]) if layout.title else None
        # The mail and XML readers have already put the title at the start of the text.
        if isinstance(title, str) and title.strip() and not f"{text}\n".startswith(f"{title}\n"):
            text = _joined([title, text])
        return text, raw_text

    def finish(self, name: str = "The input") -> None:
        """Check the input as a whole, after its last row. `name` names it in messages.

        A required column that no row had is an error. Columns that look like HTML are added to the report,
        and the user is told if a column that is part of the store's texts is missing.
        """
        if not (names := list(self._names)):
            return
        self._required.require(names)
        for column, rows in self._html_rows.items():
            if 4 * rows >= min(self._rows, _ROWS_SAMPLED) and column not in self._report.html_columns:
                self._report.html_columns.append(column)
        remembered = () if self._rules.options.text_columns else self._rules.mapping.text_columns
        lacking = [column for column in remembered if not matching(names, [column])]
        if lacking and self._rules.effective_options(names).text_columns:
            note(f"{name} has no column {listed(lacking)}, which is part of this store's texts.")

    def _new_layout(self, names: tuple[str, ...]) -> Layout:
        """Work out the layout for a set of columns that has not been seen yet, and add it to the report."""
        if len(self._names) < _MAX_NAMES_KEPT:
            self._names.update(dict.fromkeys(names))
        layout = self._rules.layout(names)
        # Check now, or a row with no text column would be answered as an empty text before `finish` runs.
        if not self._rules.needs.labels and not layout.texts and len(names) > self._rules.count_roles(names):
            self._required.require(list(self._names))
        self._report.has_columns = True
        self._report.columns = self._report.columns or tuple(
            x for x in names if x not in self._rules.paths and not re.fullmatch(r"column \d+", x)
        )
        if layout.options.keep_all:
            self._report.table |= layout.roles(names)
            self._report.is_download |= set(ANSWER_COLUMNS) <= set(names)
        self._report.is_download |= DOWNLOAD_VERSION in names
        self._report.label_columns.update(map(normalised, layout.labels))
        return layout

    def _labels(self, values: Mapping[str, Any], names: tuple[str, ...], layout: Layout) -> tuple[str, ...]:
        """Return a row's labels. Those of a single cell of names are parsed only the first time."""
        columns = layout.labels + layout.repeated_labels
        if len(columns) != 1 or not are_names(cell := values[columns[0]]):
            return self._parse_labels(values, layout)
        key = names, cell if isinstance(cell, str) else tuple(cell)
        labels = self._known_labels.get(key)
        if labels is None:
            labels = self._parse_labels(values, layout)
            if len(self._known_labels) < _MAX_CELLS_KEPT and len(str(cell)) <= _LONGEST_CELL_KEPT:
                self._known_labels[key] = labels
        return labels

    def _parse_labels(self, values: Mapping[str, Any], layout: Layout) -> tuple[str, ...]:
        """Return the labels in a row's label columns, which may hold names, flags or the levels of a path."""
        options, found = layout.options, []
        literal, has_several_columns = options.literal_labels, len(options.label_columns) > 1
        try:
            if options.level_columns:
                columns = [first_named(layout.labels, [name]) for name in options.level_columns]
                levels = [self.labels.parse_cell(values[x], x, literal=literal) if x else [] for x in columns]
                return clean_labels([path_of(levels, options.path_separator or "/")])
            for column in layout.labels + layout.repeated_labels:
                cell = values[column]
                names = self.labels.parse_flag(cell, column) if has_several_columns else None
                if names is None:
                    names = self.labels.parse_cell(cell, column, options.label_separator, literal=literal)
                    if has_several_columns and column in layout.labels:
                        self._report.labels_by_column.setdefault(column, set()).update(filter(None, names))
                found += names
            return clean_labels(found)
        except InputError:
            if not self._rules.needs.labels:  # Labels that are not needed cannot make a row bad.
                return ()
            raise


def with_features_and_time(document: Document, rules: ColumnRules) -> Document:
    """Return a document with the feature values and the time that its metadata holds."""
    if not rules.evidence_names:
        return document
    column = rules.evidence.time_column
    is_stored = rules.needs.times and document.labels and not is_blank(document.text)
    if column and is_stored and document.exported is None:
        require_readable(value_of(document.metadata, column), column)
    features, time = features_and_time(document.metadata, rules.evidence)
    return replace(document, features=features, time=time)


def id_in_table(cell: str) -> str:
    """Return the id that a table's cell stands for. pandas writes 103.0 once a column has a missing value."""
    return cell[:-2] if cell.endswith(".0") and cell[:-2].isdecimal() else cell


def _joined(parts: Iterable[str]) -> str:
    """Join the parts of a text with line feeds, leaving out blank ones if there are several."""
    parts = list(parts)
    return parts[0] if len(parts) == 1 else "\n".join(part for part in parts if part.strip())


def _has_value(cell: Any) -> bool:
    """Return whether a label cell has a value, even one that gives no label."""
    value = plain(cell)
    return not is_blank(value) and str(value).strip() not in MISSING_MARKS


def _value_at_path(value: Any, path: Sequence[str]) -> Any:
    """Return the value at a dotted path, or `_ABSENT` if there is none.

    In a list, a number picks one item, and a name is looked up in every item.
    """
    if not path or is_blank(value):
        return value
    value = from_json(value) if isinstance(value, str) else value
    if isinstance(value, Mapping):
        name = path[0] if path[0] in value else first_named(map(str, value), path[:1])
        return _value_at_path(value[name], path[1:]) if name in value else _ABSENT
    if not isinstance(value := plain_value(value), list):
        return _ABSENT
    if path[0].isdecimal():
        return _value_at_path(value[int(path[0])], path[1:]) if int(path[0]) < len(value) else None
    found = [x for item in value if (x := _value_at_path(item, path)) is not _ABSENT]
    if value and not found:
        return _ABSENT
    return [x for item in found for x in as_list(item)]


def _metadata(values: Mapping[str, Any], layout: Layout, needs: Needs) -> Mapping[str, Any] | None:
    """Return a row's metadata: the object in its `metadata` column, with the kept columns added."""
    if not (layout.metadata or layout.kept or layout.evidence):
        return None
    own = as_object(values[layout.metadata]) if layout.metadata else None
    added = {name: plain_value(values[column]) for name, column in layout.kept}
    if layout.options.keep_all and layout.metadata and own is None and not is_blank(values[layout.metadata]):
        added[layout.metadata] = plain_value(values[layout.metadata])
    for name, column in layout.evidence:
        try:
            added[name] = plain_value(values[column])
        except InputError:
            if not needs.to_answer:  # A row can be answered without this value.
                raise
    metadata: Mapping[str, Any] | None = plain({**(own or {}), **added} if added else own)
    return metadata


def _exported(values: Mapping[str, Any], layout: Layout) -> Mapping[str, Any] | None:
    """Return the object that an export wrote into a row's `ngstore` column, or None if there is none."""
    if layout.exported is None or is_blank(value := plain(values[layout.exported])) or value == "null":
        return None
    if (exported := as_object(value)) is None:
        raise InputError("the 'ngstore' column must hold the JSON object that export wrote, or nothing")
    return exported

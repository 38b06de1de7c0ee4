"""Stores, updates and describes the column mapping, which is a store's memory of its reading options."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ngstore.core.column_names import column_key, feature_key, metadata_key
from ngstore.core.documents import clean_id
from ngstore.core.features import features_of
from ngstore.core.metadata import value_of
from ngstore.core.times import time_of
from ngstore.readers.columns import ColumnRules, matching, without_evidence_in
from ngstore.readers.options import Needs, ReadOptions, distinct_columns
from ngstore.results import ColumnMapping

#: The fields of a mapping that are shown to the user, with their display names.
_FIELDS = {
    "text_columns": "text",
    "label_columns": "labels",
    "id_column": "id",
    "keep_columns": "kept columns",
    "label_separator": "label separator",
    "unlabelled_as": "rows with no label",
    "literal_labels": "labels as typed",
    "level_columns": "levels",
    "path_separator": "path separator",
    "html_columns": "HTML columns",
    "label_names": "label names",
    "encoding": "encoding",
}
#: These fields decide answers, and apply to inputs that have no columns too.
_EVIDENCE_FIELDS = {
    "feature_columns": "feature columns",
    "time_column": "time",
    "date_order": "order of dates",
}


def features_and_time(
    metadata: Mapping[str, Any] | None, mapping: ColumnMapping
) -> tuple[dict[str, tuple[str, ...]], float | None]:
    """Return a record's feature values, and its time if it has a readable one, from its metadata."""
    return features_of(metadata, mapping.feature_columns), time_in(metadata, mapping)


def time_in(metadata: Mapping[str, Any] | None, mapping: ColumnMapping) -> float | None:
    """Return the time in a record's metadata, or None if it has none that can be read."""
    if not mapping.time_column:
        return None
    return time_of(value_of(metadata, mapping.time_column), mapping.date_order)


def packed(mapping: ColumnMapping) -> str | None:
    """Serialise a mapping as JSON for the store. An empty mapping is None."""
    return json.dumps(vars(mapping), ensure_ascii=False) if mapping != ColumnMapping() else None


@lru_cache(maxsize=8)
def unpacked(text: str | None) -> ColumnMapping:
    """Parse a mapping that `packed` has serialised."""
    return from_fields(json.loads(text or "{}"))


def separator_of(text: str | None) -> str | None:
    """Return the path separator in a serialised mapping, or None if the store's labels are not paths."""
    return unpacked(text).path_separator if text else None


def from_fields(given: Mapping[str, Any]) -> ColumnMapping:
    """Build a mapping from JSON fields.

    Each value is coerced to its type, as an export may have been edited.
    """
    fields: dict[str, Any] = {}
    for name, default in vars(ColumnMapping()).items():
        if not (value := given.get(name)):
            continue
        if name in ("label_names", "table"):
            fields[name] = tuple((str(first), str(second)) for first, second in value)
        elif default == ():
            fields[name] = tuple(map(str, value))
        else:
            fields[name] = True if default is False else str(value)
    fields["feature_columns"] = distinct_columns(fields.get("feature_columns", ()))
    return ColumnMapping(**fields)


def updated(mapping: ColumnMapping, options: ReadOptions) -> ColumnMapping:
    """Return a mapping in which each option that is given replaces the remembered one.

    Kept columns accumulate instead, because an erasure may depend on one. A new label column resets the
    options that describe labels.
    """
    if options.label_columns and not _same_names(options.label_columns, mapping.label_columns):
        mapping = replace(
            mapping, label_separator=None, unlabelled_as=None, literal_labels=False, label_names=()
        )
    if options.label_columns:
        mapping = replace(mapping, level_columns=options.level_columns)
    changed: dict[str, Any] = {}
    for name in _FIELDS:
        value, names_columns = getattr(options, name), name.endswith(("column", "columns"))
        # Another spelling of the same columns is not a change.
        if value and not (names_columns and _same_names(value, getattr(mapping, name))):
            changed[name] = value
    added = [name for name in options.keep_columns if not matching(mapping.keep_columns, [name])]
    changed["keep_columns"] = (*mapping.keep_columns, *added)
    return replace(mapping, **changed)


def with_table(mapping: ColumnMapping, roles: Mapping[str, str]) -> ColumnMapping:
    """Return a mapping that remembers the columns of a table which was kept whole, after those it has.

    A store has one text, one set of labels and one id for each record. So if the table has its own columns
    for one of these, they take the place of the earlier ones.
    """
    table: dict[str, str] = {}
    has_same_text = any(role == "text" and matching(roles, [name]) for name, role in mapping.table)
    for name, role in mapping.table:
        successors = [column for column in roles if roles[column] == role]
        if same := ([name] if name in roles else matching(roles, [name])):
            table[same[0]] = roles[same[0]]
        elif role in ("text", "label", "id") and successors:
            table |= dict.fromkeys(successors, role)
        elif role == "title" and not has_same_text:
            table[name] = "kept"
        else:
            table[name] = role
    kept = [name for name, role in roles.items() if role in ("kept", "title")]
    added = tuple(
        name for name in kept if not matching(mapping.keep_columns + evidence_names(mapping), [name])
    )
    return replace(
        mapping, table=tuple((table | dict(roles)).items()), keep_columns=mapping.keep_columns + added
    )


def evidence_names(mapping: ColumnMapping) -> tuple[str, ...]:
    """Return the names of a mapping's feature columns and time column."""
    return ColumnRules(ReadOptions(), Needs(), mapping).evidence_names


def with_evidence(mapping: ColumnMapping, options: ReadOptions) -> ColumnMapping:
    """Return a mapping with the feature columns, the time column and the order of dates that are given.

    A column that they replace becomes a kept column, so that the next import does not erase its values.
    """
    new, options = without_evidence_in(mapping, options.columns_without_roles), spelt_as_in(mapping, options)
    if options.feature_columns and set(options.feature_columns) != set(new.feature_columns):
        new = replace(new, feature_columns=options.feature_columns)
    if options.time_column and options.time_column != mapping.time_column:
        new = replace(new, time_column=options.time_column, date_order=None)
    replaced = [metadata_key(name) for name in evidence_names(mapping) if name not in evidence_names(new)]
    kept = distinct_columns(name for name in replaced if not matching(new.keep_columns, [name]))
    return replace(new, keep_columns=new.keep_columns + kept, date_order=options.date_order or new.date_order)


def with_evidence_of(mapping: ColumnMapping, other: ColumnMapping) -> ColumnMapping:
    """Return a mapping with the feature columns, the time column and the order of dates of another."""
    return replace(mapping, **{name: getattr(other, name) for name in _EVIDENCE_FIELDS})


def spelt_as_in(mapping: ColumnMapping, options: ReadOptions) -> ReadOptions:
    """Return options that spell their feature columns and time column as the mapping does, if it has them."""
    if not (options.feature_columns or options.time_column):
        return options
    known = {feature_key(name): name for name in evidence_names(mapping)}

    def spelt(name: str) -> str:
        return known.get(feature_key(name)) or clean_id(name)

    time_column = spelt(options.time_column) if options.time_column else None
    return replace(
        options, feature_columns=tuple(map(spelt, options.feature_columns)), time_column=time_column
    )


def reverted(
    before: ColumnMapping, after: ColumnMapping, present: ColumnMapping, named_since: Sequence[ColumnMapping]
) -> ColumnMapping:
    """Undo the change from `before` to `after` in the `present` mapping.

    A field stays as it is if it has changed since, or if a later import in `named_since` gave it explicitly.
    """
    restored: dict[str, Any] = {
        name: getattr(before, name)
        for name in vars(present)
        if getattr(present, name) == getattr(after, name) and not any(getattr(x, name) for x in named_since)
    }
    kept_since = [name for named in named_since for name in named.keep_columns]
    added = [x for x in present.keep_columns if x not in after.keep_columns or matching(kept_since, [x])]
    staying = [x for x in before.keep_columns if x in present.keep_columns or x not in after.keep_columns]
    restored["keep_columns"] = tuple(dict.fromkeys([*staying, *added]))
    return replace(present, **restored)


def described(mapping: ColumnMapping) -> list[str]:
    """Describe each field of a mapping that is set, as in "text: 'body'"."""
    return differences(ColumnMapping(), mapping)


def differences(old: ColumnMapping, new: ColumnMapping) -> list[str]:
    """Describe each field that differs between two mappings, with its new value and its old one."""
    lines = []
    for name, title in (_FIELDS | _EVIDENCE_FIELDS).items():
        was, now = getattr(old, name), getattr(new, name)
        if was != now:
            lines.append(f"{title}: {_display(now)}" + (f" (was {_display(was)})" if was else ""))
    return lines


def _same_names(first: Any, second: Any) -> bool:
    """Return whether two column names, or two sequences of them, are equal apart from case and spacing."""
    keys = [[column_key(name) for name in ([x] if isinstance(x, str) else x or ())] for x in (first, second)]
    return keys[0] == keys[1]


def _display(value: object) -> str:
    """Format the value of a mapping's field for the user."""
    if not value:
        return "not set"
    if isinstance(value, tuple) and isinstance(value[0], tuple):
        return f"{len(value):,} names"
    if value is True:
        return "yes"
    return ", ".join(map(repr, value if isinstance(value, tuple) else [value]))

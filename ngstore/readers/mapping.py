"""How a store remembers the options that its input was read with."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ngstore.readers.columns import column_key, matching
from ngstore.readers.options import ReadOptions
from ngstore.results import ColumnMapping

_PARTS = {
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


def packed(mapping: ColumnMapping) -> str | None:
    return json.dumps(vars(mapping), ensure_ascii=False) if mapping != ColumnMapping() else None


@lru_cache(maxsize=8)
def unpacked(text: str | None) -> ColumnMapping:
    return from_fields(json.loads(text or "{}"))


def separator_of(text: str | None) -> str | None:
    """What stands between the parts of a label, if the store's labels are paths."""
    return unpacked(text).path_separator if text else None


def from_fields(given: Mapping[str, Any]) -> ColumnMapping:
    """Each value is brought to its type, since an export may have been edited."""
    fields: dict[str, Any] = {}
    for name, default in vars(ColumnMapping()).items():
        if not (value := given.get(name)):
            continue
        if name == "label_names":
            fields[name] = tuple((str(label), str(label_name)) for label, label_name in value)
        elif default == ():
            fields[name] = tuple(map(str, value))
        else:
            fields[name] = True if default is False else str(value)
    return ColumnMapping(**fields)


def updated(mapping: ColumnMapping, options: ReadOptions) -> ColumnMapping:
    """Each option that is given replaces its part. Kept columns add up, since erasure may rest on one."""
    if options.label_columns and not _same(options.label_columns, mapping.label_columns):
        mapping = replace(
            mapping, label_separator=None, unlabelled_as=None, literal_labels=False, label_names=()
        )
    if options.label_columns:
        mapping = replace(mapping, level_columns=options.level_columns)
    given = {name: value for name in _PARTS if (value := getattr(options, name))}
    added = [name for name in options.keep_columns if not matching(mapping.keep_columns, [name])]
    changed: dict[str, Any] = {
        name: x
        for name, x in given.items()
        if not (name.endswith(("column", "columns")) and _same(x, getattr(mapping, name)))
    }
    changed["keep_columns"] = (*mapping.keep_columns, *added)
    return replace(mapping, **changed)


def reverted(
    before: ColumnMapping, after: ColumnMapping, present: ColumnMapping, named_since: Sequence[ColumnMapping]
) -> ColumnMapping:
    """Take the change from `before` to `after` out of `present`, except for the parts set or named since."""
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


def described(mapping: ColumnMapping) -> Iterator[str]:
    return (f"{part}: {_shown(value)}" for name, part in _PARTS.items() if (value := getattr(mapping, name)))


def differences(old: ColumnMapping, new: ColumnMapping) -> list[str]:
    pairs = ((part, getattr(old, name), getattr(new, name)) for name, part in _PARTS.items())
    return [
        f"{part}: {_shown(now)}" + (f" (was {_shown(was)})" if was else "")
        for part, was, now in pairs
        if was != now
    ]


def _same(first: Any, second: Any) -> bool:
    keys = [[column_key(name) for name in ([x] if isinstance(x, str) else x or ())] for x in (first, second)]
    return keys[0] == keys[1]


def _shown(value: object) -> str:
    if not value:
        return "not set"
    if isinstance(value, tuple) and isinstance(value[0], tuple):
        return f"{len(value):,} names"
    return "yes" if value is True else ", ".join(map(repr, value if isinstance(value, tuple) else [value]))

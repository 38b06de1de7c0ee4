"""A document's metadata: converting it to plain JSON values, and finding a column's value in it."""

import json
import math
from collections.abc import Mapping, Set
from decimal import Decimal
from numbers import Real
from typing import Any

from ngstore.core.column_names import column_key, metadata_key
from ngstore.errors import InputError

MAX_DEPTH = 100

#: Databases, spreadsheets and pandas write these for a missing value. Nobody would give a category such a
#: name.
MISSING_MARKS = frozenset({"\\N", "NULL", "<NA>", "#N/A", "#NULL!", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!"})
#: These mean a missing value too, outside a column of labels. NA is not one, since it may be North America.
_BLANKS = {"", "n/a", "nan", "nat", "none", "-", "--", "–", "—", "?", *map(str.lower, MISSING_MARKS)}

_MISSING_TYPES = {"NAType", "NaTType", "NoneType"}


def plain(value: Any, depth: int = 0) -> Any:
    """Convert a value to JSON types.

    Numbers stay numbers, collections become lists, and missing values become None. A type that JSON lacks,
    such as a date, becomes a string.
    """
    if value is None or isinstance(value, (str, int)):
        return value
    if depth > MAX_DEPTH:
        raise InputError(f"a value is nested deeper than the limit of {MAX_DEPTH} levels")
    if isinstance(value, Mapping):
        return {str(key): plain(member, depth + 1) for key, member in value.items()}
    if isinstance(value, list | tuple | Set):
        members = sorted(value, key=str) if isinstance(value, Set) else value
        return [plain(member, depth + 1) for member in members]
    if type(value).__name__ in _MISSING_TYPES:
        return None
    if hasattr(value, "tolist"):  # This is a numpy or pandas value.
        return _from_array(value, depth)
    if isinstance(value, Decimal) and value.is_finite() and value == value.to_integral_value():
        return int(value) if value.adjusted() < 1_000 else None
    if isinstance(value, Real | Decimal):
        return float(value) if math.isfinite(value) else None
    return str(value)


def _from_array(value: Any, depth: int) -> Any:
    """Convert a numpy or pandas array or scalar to JSON types."""
    if getattr(value, "ndim", 0):
        return plain(list(value), depth)
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if kind in ("M", "m"):  # `tolist` may turn times and durations into nanoseconds.
        return None if str(value) == "NaT" else str(value)
    # A float goes through its shortest decimal form, so that a 32-bit 0.1 stays 0.1.
    return plain(float(str(value)) if kind == "f" else value.tolist(), depth)


def canonical_json(value: object) -> str:
    """Serialise a value with the key order of Postgres's `jsonb`, so that both databases show it alike."""

    def ordered(item: Any, column: str | None = None) -> Any:
        if isinstance(item, dict):
            keys = sorted(item, key=lambda key: (len(key.encode()), key))
            return {ordered(key, column): ordered(item[key], column or key) for key in keys}
        if isinstance(item, str) and "\0" in item:
            where = "" if column is None else f" in {column!r}"
            raise InputError(f"the metadata holds a NUL character{where}, which cannot be stored")
        return [ordered(member, column) for member in item] if isinstance(item, list) else item

    try:
        return json.dumps(ordered(plain(value)), ensure_ascii=False).encode().decode()
    except UnicodeEncodeError:
        raise InputError("the metadata holds half of a character (a lone surrogate)") from None


def loses_a_value(old: str | None, new: str | None) -> bool:
    """Return whether replacing one JSON object by another overwrites or drops any of its values."""
    if not old or old == new:
        return False
    kept = json.loads(new or "{}")
    return any(as_value(value) and kept.get(key) != value for key, value in json.loads(old).items())


def as_value(value: Any) -> str | None:
    """Return a metadata value as the string by which documents are grouped, or None if it is blank."""
    if isinstance(value := plain(value), str):
        return value.replace("\0", "\ufffd") if value.strip() else None
    return None if value is None else canonical_json(value)


def is_missing(text: str) -> bool:
    """Return whether a cell of text is blank, or is one of the usual marks for a missing value."""
    return text.strip().lower() in _BLANKS


def value_of(metadata: Mapping[str, Any] | None, column: str) -> Any:
    """Return a column's value in metadata, or None. The name is matched loosely, and may be a dotted path."""
    found = _find(metadata, metadata_key(column))
    return found[1] if found else None


def key_holding(metadata: Mapping[str, Any] | None, column: str) -> str | None:
    """Return the key of the metadata under which `value_of` finds a column, or None if it has no such one."""
    found = _find(metadata, metadata_key(column))
    return found[0] if found else None


def _find(container: Any, path: str) -> tuple[str, Any] | None:
    """Return the first key on a path and the value at its end. In a list, every item is searched."""
    if isinstance(container, list):
        found = [inner for item in container if (inner := _find(item, path))]
        return (path, [value for _, value in found]) if found else None
    if not isinstance(container, Mapping):
        return None
    if (key := _key_like(container, path)) is not None:
        return key, container[key]
    head, _, rest = path.partition(".")
    if rest and (key := _key_like(container, head)) is not None and (inner := _find(container[key], rest)):
        return key, inner[1]
    return None


def _key_like(container: Mapping[str, Any], name: str) -> str | None:
    """Return the key that is spelt as `name`, or else the least one that matches it, in whatever order."""
    if name in container:
        return name
    wanted = column_key(name)
    return min((key for key in container if column_key(str(key)) == wanted), default=None)

"""The functions that give SQLite the results of the Postgres expressions in `dialects`.

Each returns NULL for a NULL argument. Dates and timestamps are ISO 8601 text in UTC, and JSON is text.
"""

import calendar
import json
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from ngstore.core import unicode
from ngstore.errors import InputError
from ngstore.storage.conditions.values import (
    INTEGER_LIMIT,
    nearest_number,
    read_boolean,
    read_moment,
    read_number,
)

_EXACT = Context(prec=1_000, rounding=ROUND_HALF_UP)
_OPERATORS = {
    "+": _EXACT.add,
    "-": _EXACT.subtract,
    "*": _EXACT.multiply,
    "/": _EXACT.divide,
    "div": _EXACT.divide_int,
    "%": _EXACT.remainder,
}
_JSON = json.JSONDecoder(parse_float=Decimal)


def register(connection: Any, failures: list[BaseException]) -> None:
    """Define the functions on a connection. sqlite3 hides what they raise, so that goes to `failures`."""

    def strict(function: Callable[..., object]) -> Callable[..., object]:
        def call(*arguments: object) -> object:
            try:
                return None if None in arguments else function(*arguments)
            except (InputError, KeyboardInterrupt) as error:
                failures.append(error)
                raise

        return call

    for name, function in _FUNCTIONS.items():
        connection.create_function(f"ngstore_{name}", -1, strict(function), deterministic=True)


def _json_member(document: object, key: str | int, is_path_step: bool, as_text: bool) -> str | None:
    """Apply -> or ->>. One step of a #> path is a key in an object and an index in an array."""
    try:
        value = _JSON.decode(str(document))
    except ValueError:  # a string that SQLite's json_each has already unquoted
        return None
    if is_path_step and isinstance(value, list):
        with suppress(ValueError):
            key = int(key)
    if isinstance(key, str):
        if not isinstance(value, dict) or key not in value:
            return None
        member = value[key]
    else:
        items = value if isinstance(value, list) else [value]  # jsonb indexes a scalar as an array of one
        if isinstance(value, dict) or not -len(items) <= key < len(items):
            return None
        member = items[key]
    return _unquoted(member) if as_text else _jsonb(member)


def _unquoted(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else _jsonb(value)


def _jsonb(value: Any, *, normalize: bool = False) -> str:
    """Print a value as Postgres prints jsonb. With `normalize`, equal values print alike."""
    if isinstance(value, Decimal):
        number = _EXACT.normalize(value) if normalize else value
        return format(number or abs(number), "f")
    if isinstance(value, list):
        return "[" + ", ".join(_jsonb(item, normalize=normalize) for item in value) + "]"
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: (len(key.encode()), key))
        return "{" + ", ".join(f"{_jsonb(x)}: {_jsonb(value[x], normalize=normalize)}" for x in keys) + "}"
    return json.dumps(value, ensure_ascii=False)


def _checked_json(text: str) -> str:
    try:
        return _jsonb(_JSON.decode(text))
    except ValueError:
        raise InputError("invalid input syntax for type json") from None


def _calculate(operator: str, left: float, right: float) -> Decimal | None:
    if operator in ("/", "div", "%") and right == 0:
        return None
    return _OPERATORS[operator](Decimal(str(left)), Decimal(str(right)))


def _integer_arithmetic(operator: str, left: int, right: int) -> int | None:
    result = _calculate(operator, left, right)
    return None if result is None else _integer(result)


def _number_arithmetic(operator: str, left: float, right: float) -> float | int | None:
    result = _calculate(operator, left, right)
    return None if result is None else _double(result)


def _double(exact: Decimal) -> float | int:
    """Round to a double, and take that for its shortest decimal, as Postgres does when it prints one."""
    return nearest_number(Decimal(str(float(exact))))


def _rounded(number: float | Decimal, places: int) -> Decimal:
    return _EXACT.quantize(Decimal(str(number)), Decimal(1).scaleb(-places))


def _integer(number: float | Decimal) -> int | None:
    whole = int(_rounded(number, 0))
    return whole if abs(whole) < INTEGER_LIMIT else None


def _timestamp(text: object, to_utc: bool) -> str | None:
    moment = read_moment(str(text), to_utc=to_utc)
    return None if moment is None else str(moment)


def _shift(timestamp: str, months: int, seconds: int) -> str:
    moment = datetime.fromisoformat(timestamp)
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    try:
        day = min(moment.day, calendar.monthrange(year, month + 1)[1])
        return str(moment.replace(year, month + 1, day) + timedelta(seconds=seconds))
    except (ValueError, OverflowError):
        raise InputError("timestamp out of range") from None


def _substring(text: str, start: int, length: int | None = None) -> str | None:
    if length is None:
        return text[max(start - 1, 0) :]
    return None if length < 0 else text[max(start - 1, 0) : max(start - 1 + length, 0)]


def _right(text: str, length: int) -> str:
    return text[-length:] if length else ""


def like_as_glob(pattern: str, escape: str) -> str:
    """Translate a LIKE pattern for SQLite's GLOB, which respects case."""
    parts = []
    characters = iter(pattern)
    for character in characters:
        if character == escape:
            character = next(characters, "")
            if not character:
                raise InputError("a LIKE pattern must not end with its escape character")
        elif character in "%_":
            parts.append("*" if character == "%" else "?")
            continue
        parts.append(f"[{character}]" if character in "*?[" else character)
    return "".join(parts)


def _comparable(text: str, other: object) -> object:
    """Convert a text to a number if SQLite's own function gave a number to compare it with."""
    return read_number(text) if isinstance(other, int | float) else text


def _at_most_one(rows: int) -> bool:
    if rows > 1:
        raise InputError("more than one row returned by a subquery used as an expression")
    return True


_FUNCTIONS: dict[str, Callable[..., object]] = {
    "json_member": _json_member,
    "json_text": _checked_json,
    "json_scalar": lambda document: _unquoted(_JSON.decode(document)),
    "json_key": lambda document: _jsonb(_JSON.decode(document), normalize=True),
    "number": lambda value: read_number(str(value)),
    "boolean": lambda value: read_boolean(str(value)),
    "integer": _integer,
    "round": lambda number, places: _double(_rounded(number, places)),
    "integer_arithmetic": _integer_arithmetic,
    "number_arithmetic": _number_arithmetic,
    "timestamp": _timestamp,
    "shift": _shift,
    "lower": lambda text: unicode.lower(text.replace("İ", "i")),
    "upper": str.upper,
    "substring": _substring,
    "left": lambda text, length: text[:length],
    "right": _right,
    "glob": like_as_glob,
    "comparable": _comparable,
    "at_most_one": _at_most_one,
}

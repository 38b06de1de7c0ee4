"""The operators and functions that give the same result on both databases, on translated operands."""

from collections.abc import Sequence
from contextlib import suppress

from ngstore.errors import InputError
from ngstore.storage.conditions import conversions
from ngstore.storage.conditions.conversions import NULL, convert
from ngstore.storage.conditions.dialects import Dialect
from ngstore.storage.conditions.sqlite_functions import like_as_glob
from ngstore.storage.conditions.values import NUMERIC, TEMPORAL, Kind, Value

_DAY = 86_400
#: The months and the seconds in each unit of an interval.
_UNITS = {
    "year": (12, 0),
    "month": (1, 0),
    "week": (0, 7 * _DAY),
    "day": (0, _DAY),
    "hour": (0, 3_600),
    "minute": (0, 60),
    "second": (0, 1),
}
_SYNONYMS = {
    "char_length": "length",
    "character_length": "length",
    "ifnull": "coalesce",
    "instr": "strpos",
    "substring": "substr",
    "trim": "btrim",
}


def call(dialect: Dialect, name: str, arguments: Sequence[Value]) -> Value | None:
    """Translate a call of a portable function. Return None for any other function."""

    def text(value: Value) -> Value:
        return convert(dialect, value, Kind.TEXT)

    def integer(value: Value) -> Value:
        return convert(dialect, value, Kind.INTEGER)

    def native(function: str, kind: Kind, *values: Value) -> Value:
        return Value(f"{function}({', '.join(value.sql for value in values)})", kind)

    name = _SYNONYMS.get(name, name)
    match name, arguments:
        case (("lower" | "upper"), [value]):
            return dialect.apply(name, Kind.TEXT, text(value))
        case "length", [value]:
            return native(name, Kind.INTEGER, text(value))
        case "replace", [_, _, _]:
            return native(name, Kind.TEXT, *map(text, arguments))
        case (("ltrim" | "rtrim"), [_] | [_, _]):
            return native(name, Kind.TEXT, *map(text, arguments))
        case "btrim", [value]:
            return native("trim", Kind.TEXT, text(value))
        case "btrim", [value, characters]:
            return dialect.apply(name, Kind.TEXT, text(value), text(characters))
        case "strpos", [value, part]:
            return dialect.apply(name, Kind.INTEGER, text(value), text(part))
        case (("left" | "right"), [value, length]):
            return dialect.apply(name, Kind.TEXT, text(value), integer(length))
        case "substr", [value, start] | [value, start, _] if not start.is_string_literal:
            if (start.literal or "").startswith("-"):
                raise InputError("the databases read a negative start of substr differently: use right()")
            operation = "suffix" if len(arguments) == 2 else "substring"
            return dialect.apply(operation, Kind.TEXT, text(value), *map(integer, arguments[1:]))
        case "coalesce", [_, _, *_]:
            values, kind = conversions.alternatives(dialect, arguments)
            return native(name, kind, *values)
        case "nullif", [value, other]:
            return case(dialect, [conversions.compare(dialect, "=", value, other)], [NULL, value])
        case "iif", [condition, chosen, otherwise]:
            return case(dialect, [condition], [chosen, otherwise])
        case "abs", [value] if value.kind != Kind.UNKNOWN:
            value = _numeric(dialect, value)
            return native(name, value.kind, value)
        case "round", [value] | [value, _]:
            places = integer(arguments[1]) if len(arguments) == 2 else "0"
            return dialect.apply(name, Kind.NUMBER, convert(dialect, value, Kind.NUMBER), places)
        case "date", [value] if value.kind != Kind.UNKNOWN:
            return convert(dialect, value, Kind.DATE)
        case "now", []:
            return conversions.now(dialect)
        case (("min" | "max"), [value]):
            return native(name, value.kind, conversions.in_order(dialect, value))
        case (("min" | "max"), [_, _, *_]) if any(value.kind in NUMERIC for value in arguments):
            # Only SQLite has these, and it would rank a number that is text above every other number.
            return native(name, Kind.NUMBER, *(_numeric(dialect, value) for value in arguments))
        case "sum", [value] if value.kind != Kind.UNKNOWN:
            value = _numeric(dialect, value)
            return native(name, value.kind, value)
        case "avg", [value] if value.kind != Kind.UNKNOWN:
            return dialect.apply(name, Kind.NUMBER, _numeric(dialect, value))
    return None


def case(dialect: Dialect, conditions: Sequence[Value], results: Sequence[Value]) -> Value:
    """Translate a CASE. The last of `results` is that of its ELSE."""
    results, kind = conversions.alternatives(dialect, results)
    branches = " ".join(
        f"WHEN {conversions.as_condition(dialect, condition).sql} THEN {result.sql}"
        for condition, result in zip(conditions, results[:-1], strict=True)
    )
    return Value(f"(CASE {branches} ELSE {results[-1].sql} END)", kind)


def like(dialect: Dialect, text: Value, pattern: Value, escape: str, *, ignore_case: bool) -> Value:
    if len(escape) > 1 or (ignore_case and escape.isalpha()):
        raise InputError("ESCAPE takes one character, which for ILIKE must not be a letter")
    operands = [convert(dialect, value, Kind.TEXT) for value in (text, pattern)]
    if pattern.literal is not None:
        like_as_glob(pattern.literal, escape)  # Postgres would refuse a bad pattern only for some texts
    if ignore_case:
        # The lower case of a sigma depends on its place in the word, which a pattern may not show.
        lowered = (dialect.apply("lower", Kind.TEXT, operand) for operand in operands)
        operands = [Value(f"replace({operand.sql}, 'ς', 'σ')", Kind.TEXT) for operand in lowered]
    return dialect.apply("like", Kind.BOOLEAN, *operands, dialect.string(escape))


def _numeric(dialect: Dialect, value: Value) -> Value:
    if value.kind in NUMERIC:
        return value
    if value.is_string_literal:
        return conversions.number(value.literal or "")
    return convert(dialect, value, Kind.INTEGER if value.kind in (Kind.BOOLEAN, Kind.NULL) else Kind.NUMBER)


def arithmetic(dialect: Dialect, operator: str, left: Value, right: Value) -> Value:
    kinds = (left.kind, right.kind)
    if kinds == (Kind.DATE, Kind.INTEGER) and operator in "+-":
        seconds = arithmetic(dialect, "*", right, conversions.number(f"{operator}{_DAY}"))
        start = convert(dialect, left, Kind.TIMESTAMP)
        return convert(dialect, dialect.apply("shift", Kind.TIMESTAMP, start, "0", seconds), Kind.DATE)
    has_time = left.kind in TEMPORAL or right.kind in TEMPORAL
    if has_time and dialect.is_sqlite:
        raise InputError("on SQLite, a time can only be moved by an interval such as INTERVAL '30 days'")
    if has_time or Kind.UNKNOWN in kinds:
        return Value(f"({left.sql} {operator} {right.sql})", Kind.UNKNOWN)
    is_uncast = any(x.kind in (Kind.TEXT, Kind.JSON) and x.literal is None for x in (left, right))
    if operator == "/" and is_uncast and Kind.NUMBER not in kinds:
        raise InputError("cast the text in a division to integer or to numeric, to say if it drops fractions")
    left, right = _numeric(dialect, left), _numeric(dialect, right)
    kind = Kind.INTEGER if left.kind == right.kind == Kind.INTEGER else Kind.NUMBER
    return dialect.apply(f"{kind} {operator}", kind, left, right)


def shift(dialect: Dialect, moment: Value, interval: str, sign: int) -> Value | None:
    """Add an interval such as '1 day 2 hours'. Return None for a form that only Postgres reads."""
    words = interval.lower().split()
    months = seconds = 0
    with suppress(KeyError, ValueError):
        for count, unit in zip(words[::2], words[1::2], strict=True):
            unit_months, unit_seconds = _UNITS[unit.removesuffix("s")]
            months += sign * int(count) * unit_months
            seconds += sign * int(count) * unit_seconds
        if words:
            start = convert(dialect, moment, Kind.TIMESTAMP)
            return dialect.apply("shift", Kind.TIMESTAMP, start, f"({months})", f"({seconds})")
    return None

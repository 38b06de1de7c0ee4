"""Converting translated values from one kind to another, and comparing them."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation

from ngstore.errors import InputError
from ngstore.storage.conditions.dialects import Dialect
from ngstore.storage.conditions.values import (
    NUMERIC,
    TEMPORAL,
    Kind,
    Value,
    read_boolean,
    read_moment,
    read_number,
)

ORDERINGS = ("<", "<=", ">", ">=")
NULL = Value("NULL", Kind.NULL)

_POSTGRES_TYPES = {Kind.NUMBER: "numeric", Kind.JSON: "jsonb", Kind.TIMESTAMP: "timestamptz"}


def boolean(truth: bool) -> Value:
    return Value(str(truth).lower(), Kind.BOOLEAN)


def number(text: str) -> Value:
    """Translate a number literal. Refuse one that SQLite would round, since it could match a neighbour."""
    value = read_number(text)
    if value is None:
        raise InputError(f"'{text}' is not a number")
    try:
        if Decimal(str(value)) != Decimal(text):
            raise InputError(f"{text} has too many digits for a number: compare it as text, in quotes")
    except InvalidOperation:
        raise InputError(f"'{text}' is not a number") from None
    is_integer = isinstance(value, int) and text.strip().lstrip("+-").isdigit()
    sql = str(value) if is_integer or isinstance(value, float) or abs(value) > 2**53 else f"{value}.0"
    return Value(f"({sql})" if value < 0 else sql, Kind.INTEGER if is_integer else Kind.NUMBER, text)


def now(dialect: Dialect) -> Value:
    return convert(dialect, dialect.string(datetime.now(UTC).isoformat()), Kind.TIMESTAMP)


def convert(dialect: Dialect, value: Value, kind: Kind, *, to_utc: bool = True) -> Value:
    """Convert a value. A stored value that does not convert gives NULL, and such a literal is refused."""
    source = value.kind
    if source == kind or kind in (Kind.UNKNOWN, Kind.NULL):
        return value
    if source == Kind.NULL:
        return dialect.apply("null", kind, _POSTGRES_TYPES.get(kind, kind.value))
    if kind == Kind.TEXT:
        return _to_text(dialect, value)
    if value.is_string_literal:
        return _from_literal(dialect, value.literal or "", kind, to_utc)
    if source == Kind.JSON:
        return _from_text(dialect, dialect.apply("json scalar", Kind.TEXT, value), kind, to_utc)
    if source == Kind.UNKNOWN:
        return _from_text(dialect, dialect.apply("unknown for reading", Kind.TEXT, value), kind, to_utc)
    if source == Kind.TEXT:
        return _from_text(dialect, value, kind, to_utc)
    if source == Kind.INTEGER and kind == Kind.NUMBER:
        return Value(value.sql, kind)
    if source == Kind.INTEGER and kind == Kind.BOOLEAN:
        return Value(f"({value.sql} <> 0)", kind)
    if source == Kind.BOOLEAN and kind in NUMERIC:
        return dialect.apply("boolean to integer", kind, value)
    if (source, kind) == (Kind.NUMBER, Kind.INTEGER) or (source in TEMPORAL and kind in TEMPORAL):
        return dialect.apply(f"{source} to {kind}", kind, value)
    raise InputError(f"a value of type {source} cannot be used as type {kind}")


def _to_text(dialect: Dialect, value: Value) -> Value:
    if value.literal is not None:
        return dialect.string(format(Decimal(value.literal), "f"))
    if value.kind == Kind.JSON:
        return dialect.apply("json as text", Kind.TEXT, value)
    if value.kind == Kind.BOOLEAN:
        return Value(f"(CASE {value.sql} WHEN true THEN 'true' WHEN false THEN 'false' END)", Kind.TEXT)
    if value.kind in (Kind.NUMBER, Kind.TIMESTAMP):
        instead = "an integer" if value.kind == Kind.NUMBER else "a date"
        raise InputError(f"the databases print a {value.kind} differently: cast it to {instead} first")
    return Value(f"CAST({value.sql} AS text)", Kind.TEXT)


def _from_text(dialect: Dialect, text: Value, kind: Kind, to_utc: bool) -> Value:
    if kind in NUMERIC:
        return convert(dialect, dialect.apply("text to number", Kind.NUMBER, text), kind)
    if kind in TEMPORAL:
        operation = "text to timestamp" if to_utc and kind == Kind.TIMESTAMP else "text to local timestamp"
        return convert(dialect, dialect.apply(operation, Kind.TIMESTAMP, text), kind)
    return dialect.apply(f"text to {kind.lower()}", kind, text)


def _from_literal(dialect: Dialect, text: str, kind: Kind, to_utc: bool) -> Value:
    if kind in NUMERIC:
        return convert(dialect, number(text), kind)
    if kind in TEMPORAL:
        if text == "now":
            return convert(dialect, now(dialect), kind)
        moment = read_moment(text, to_utc=to_utc and kind == Kind.TIMESTAMP)
        if moment is None:
            raise InputError(f"'{text}' is not a date such as '2026-10-31' or '2026-10-31T12:00:00Z'")
        timestamp = dialect.apply("timestamp literal", Kind.TIMESTAMP, dialect.string(str(moment)))
        return convert(dialect, timestamp, kind)
    if kind == Kind.BOOLEAN:
        truth = read_boolean(text)
        if truth is None:
            raise InputError(f"'{text}' is neither true nor false")
        return boolean(truth)
    try:
        json.loads(text, parse_constant=int)  # `int` rejects NaN and Infinity, which are not JSON
    except ValueError:
        raise InputError(f"'{text}' is not JSON: use ->> to get a value as text") from None
    return dialect.apply("text to json", kind, dialect.string(text))


def as_condition(dialect: Dialect, value: Value) -> Value:
    return value if value.kind == Kind.UNKNOWN else convert(dialect, value, Kind.BOOLEAN)


def in_order(dialect: Dialect, value: Value) -> Value:
    """Prepare a value for sorting, whatever collation the database has."""
    if value.kind == Kind.JSON:
        raise InputError("JSON values have no order: use ->> to get a value as text")
    return dialect.apply("in code point order", Kind.TEXT, value) if value.kind == Kind.TEXT else value


def _common_kind(values: Sequence[Value]) -> Kind:
    return min((value.kind for value in values), key=list(Kind).index)


def alternatives(dialect: Dialect, values: Sequence[Value]) -> tuple[list[Value], Kind]:
    """Convert the possible results of a CASE or a COALESCE to one kind."""
    kind = _common_kind(values)
    # Converting the text in coalesce(metadata ->> 'n', 0) would make 'abc' count as 0.
    has_stored_text = any(x.kind == Kind.TEXT and x.literal is None for x in values)
    if has_stored_text and kind in (*NUMERIC, Kind.BOOLEAN):
        kind = Kind.TEXT
    return [convert(dialect, value, kind) for value in values], kind


def comparable(dialect: Dialect, left: Value, right: Value, *, ordered: bool) -> tuple[Value, Value]:
    """Convert the two operands of a comparison to one kind."""
    kind = _comparison_kind(left, right, ordered)
    left, right = convert(dialect, left, kind), convert(dialect, right, kind)
    if ordered:
        return in_order(dialect, left), in_order(dialect, right)
    if kind == Kind.JSON:
        return dialect.apply("json for equality", kind, left), dialect.apply("json for equality", kind, right)
    return left, right


def _comparison_kind(left: Value, right: Value, ordered: bool) -> Kind:
    kind = _common_kind([left, right])
    for one, other in ((left, right), (right, left)):
        if one.kind == Kind.JSON and other.kind == Kind.TEXT and other.literal is None:
            raise InputError("JSON cannot be compared with text: use ->> to get a value as text")
        if one.kind != Kind.TEXT or one.column is None:
            continue
        if one.column.endswith("_at"):
            if other.kind in NUMERIC:
                raise InputError(f"{one.column} is a time: compare it with a date in quotes, as '2026-10-31'")
            # As text, '2026-10-31 12:00' would sort before every time of that day.
            if other.is_string_literal and ":" in other.sql and read_moment(other.literal or ""):
                return Kind.TIMESTAMP
        elif other.kind == Kind.INTEGER and not ordered:
            return Kind.TEXT  # id = 7 names one record, and not also '007'
    if kind in TEMPORAL:
        return Kind.TIMESTAMP
    return Kind.NUMBER if kind == Kind.INTEGER else kind


def compare(dialect: Dialect, operator: str, left: Value, right: Value) -> Value:
    if left.kind == Kind.TEXT and left.literal is None and right.kind == Kind.UNKNOWN:
        left = dialect.apply("text beside unknown", Kind.UNKNOWN, left, right)
    elif right.kind == Kind.TEXT and right.literal is None and left.kind == Kind.UNKNOWN:
        right = dialect.apply("text beside unknown", Kind.UNKNOWN, right, left)
    left, right = comparable(dialect, left, right, ordered=operator in ORDERINGS)
    return Value(f"({left.sql} {operator} {right.sql})", Kind.BOOLEAN)


def connect(dialect: Dialect, connective: str, operands: Sequence[Value]) -> Value:
    """Join conditions by AND or OR."""
    joined = f" {connective} ".join(as_condition(dialect, operand).sql for operand in operands)
    return Value(f"({joined})", Kind.BOOLEAN)


def logical_not(dialect: Dialect, value: Value) -> Value:
    """Return SQL's NOT of a value, which is read as a condition."""
    return Value(f"(NOT {as_condition(dialect, value).sql})", Kind.BOOLEAN)

"""The parameters of a user's query, which are written as :name or as ? on both databases."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any

from ngstore.core.metadata import plain
from ngstore.errors import InputError

Parameters = Mapping[str, Any] | Sequence[Any]

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,17})(?:\.\d*[1-9])?")
# Strings, quoted names, comments and casts are matched too, so that a ? or a : inside them is left alone.
_SQL_TOKENS = re.compile(
    r"""'(?:[^']|'')*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\$(\w*)\$.*?\$\1\$|::|:(?P<name>[^\W\d]\w*)|(?P<mark>\?)""",
    re.DOTALL,
)


class Untyped(str):
    """A value from the command line, whose type is unknown.

    Postgres infers the type from the query. On SQLite, a value that looks like a number is passed as one.
    """


def bound(parameters: Parameters, *, infers_types: bool) -> Any:
    """Convert parameters to values that the driver can bind. `infers_types` is true for Postgres."""

    def converted(value: Any) -> Any:
        if isinstance(value, Untyped) and not infers_types and _NUMBER.fullmatch(value):
            return json.loads(value)
        return _to_sql_value(value)

    if isinstance(parameters, str):
        raise InputError("the parameters are a mapping or a list, not one text", parameter="parameters")
    if isinstance(parameters, Mapping):
        return {name: converted(value) for name, value in parameters.items()}
    return list(map(converted, parameters))


def for_psycopg(statement: str, parameters: Parameters) -> str:
    """Rewrite a statement's :name or ? placeholders in psycopg's %(name)s or %s style."""

    def placeholder(piece: re.Match[str]) -> str:
        if isinstance(parameters, Mapping):
            return f"%({piece['name']})s" if piece["name"] else piece[0]
        return "%s" if piece["mark"] else piece[0]

    return _SQL_TOKENS.sub(placeholder, statement.replace("%", "%%"))


def _to_sql_value(value: Any) -> Any:
    """Convert one parameter. Dates become the text that the views show, and collections become JSON."""
    if isinstance(value, str):
        if re.search(r"[\0\ud800-\udfff]", value):
            raise InputError("a parameter holds a NUL, or half of a character", parameter="parameters")
        return str(value)
    if isinstance(value, datetime):
        return (value.astimezone(UTC) if value.tzinfo else value).strftime("%Y-%m-%dT%H:%M:%SZ")
    value = value.isoformat() if isinstance(value, date) else plain(value)
    return json.dumps(value) if isinstance(value, list | dict) else value

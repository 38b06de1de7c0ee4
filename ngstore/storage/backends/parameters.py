"""A query's parameters, written in one way for both databases: as :name, or as ?."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any

from ngstore.core.metadata import plain
from ngstore.errors import InputError

Parameters = Mapping[str, Any] | Sequence[Any]

_PIECES = re.compile(
    r"""'(?:[^']|'')*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\$(\w*)\$.*?\$\1\$|::|:(?P<name>[^\W\d]\w*)|(?P<mark>\?)""",
    re.DOTALL,
)


class Untyped(str):
    """A value from the command line. Postgres finds its type from the query; for SQLite, its looks decide."""


def bound(parameters: Parameters, *, infers_types: bool) -> Any:
    """Dates become the text that the views have for them."""

    def converted(value: Any) -> Any:
        if (
            isinstance(value, Untyped)
            and not infers_types
            and re.fullmatch(r"-?(?:0|[1-9]\d{0,17})(?:\.\d*[1-9])?", value)
        ):
            return json.loads(value)
        return _value(value)

    if isinstance(parameters, str):
        raise InputError("the parameters are a mapping or a list, not one text", parameter="parameters")
    if isinstance(parameters, Mapping):
        return {name: converted(value) for name, value in parameters.items()}
    return list(map(converted, parameters))


def for_psycopg(statement: str, parameters: Parameters) -> str:
    def placeholder(piece: re.Match[str]) -> str:
        if isinstance(parameters, Mapping):
            return f"%({piece['name']})s" if piece["name"] else piece[0]
        return "%s" if piece["mark"] else piece[0]

    return _PIECES.sub(placeholder, statement.replace("%", "%%"))


def _value(value: Any) -> Any:
    if isinstance(value, str):
        if re.search(r"[\0\ud800-\udfff]", value):
            raise InputError("a parameter holds a NUL, or half of a character", parameter="parameters")
        return str(value)
    if isinstance(value, datetime):
        return (value.astimezone(UTC) if value.tzinfo else value).strftime("%Y-%m-%dT%H:%M:%SZ")
    value = value.isoformat() if isinstance(value, date) else plain(value)
    return json.dumps(value) if isinstance(value, list | dict) else value

"""A query's parameters, written in one way for both databases: as :name, or as ?."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any

from ngstore.errors import InputError
from ngstore.metadata import plain

Parameters = Mapping[str, Any] | Sequence[Any]

_PIECES = re.compile(
    r"""'(?:[^']|'')*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\$(\w*)\$.*?\$\1\$|::|:(?P<name>[^\W\d]\w*)|(?P<mark>\?)""",
    re.DOTALL,
)


def bound(parameters: Parameters) -> Any:
    """Dates become the text that the views have for them."""
    if isinstance(parameters, str):
        raise InputError("`parameters` is a mapping or a list, not one text", parameter="parameters")
    if isinstance(parameters, Mapping):
        return {name: _value(value) for name, value in parameters.items()}
    return list(map(_value, parameters))


def for_psycopg(statement: str, parameters: Parameters) -> str:
    def placeholder(piece: re.Match[str]) -> str:
        if isinstance(parameters, Mapping):
            return f"%({piece['name']})s" if piece["name"] else piece[0]
        return "%s" if piece["mark"] else piece[0]

    return _PIECES.sub(placeholder, statement.replace("%", "%%"))


def _value(value: Any) -> Any:
    if isinstance(value, datetime):
        return (value.astimezone(UTC) if value.tzinfo else value).strftime("%Y-%m-%dT%H:%M:%SZ")
    value = value.isoformat() if isinstance(value, date) else plain(value)
    return json.dumps(value) if isinstance(value, list | dict) else value

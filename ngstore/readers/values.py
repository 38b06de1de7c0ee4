"""Converts a cell or a JSON value into text, an object or a confidence."""

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

from ngstore.core.metadata import plain
from ngstore.errors import InputError
from ngstore.readers.cells import UnreadableCell


def plain_value(value: Any) -> Any:
    """Convert a cell to JSON's types, with a list for any other iterable, such as a generator.

    Bytes and unreadable cells raise `InputError`.
    """
    if type(value) is str or type(value) is int or value is None:
        return value
    if isinstance(value, UnreadableCell):
        raise InputError(value.cause)
    if isinstance(value, bytes | memoryview):
        raise InputError("a value is bytes, not text: decode it first")
    is_collection = isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0
    return plain(list(value) if is_collection and not isinstance(value, str | Mapping) else value)


def as_text(value: object, what: str) -> str:
    """Convert a scalar to text, with "" for None and "3" for 3.0. `what` names the value in an error."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list | Mapping):
        raise InputError(f"the {what} is {'a list' if isinstance(value, list) else 'an object'}, not text")
    return str(value)


def as_list(value: Any) -> list[Any]:
    """Return a list as it is, and any other value in a list of its own."""
    return value if isinstance(value, list) else [value]


def as_object(value: object) -> Mapping[str, Any] | None:
    """Return a value as a mapping if it is a JSON object or the text of one, and otherwise return None."""
    if isinstance(value, UnreadableCell):
        raise InputError(value.cause)
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = from_json(value)
    return value if isinstance(value, Mapping) else None


def as_confidence(value: object) -> float | None:
    """Parse a confidence such as 0.9, "0,9" or "90%". Return None for a blank cell."""
    if not (text := as_text(value, "confidence").strip()):
        return None
    try:
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        number = math.nan
    if text.endswith("%"):
        number /= 100
    if not 0 <= number <= 1.001:  # fastText's probabilities reach 1.00001.
        raise InputError(f"the confidence {text[:40]!r} is not a number from 0 to 1")
    return min(number, 1.0)


def is_blank(value: object) -> bool:
    """Return whether a value is None, or a string of nothing but white space."""
    return value is None or (isinstance(value, str) and (not value or value.isspace()))


def are_names(value: object) -> bool:
    """Return whether a value is a string or a list of strings, as most label cells are."""
    return type(value) is str or (type(value) is list and {str}.issuperset(map(type, value)))


def is_chat(row: Mapping[str, Any]) -> bool:
    """Return whether a row is a conversation, in the format that is used to fine-tune chat models."""
    turns = row.get("messages")
    if not isinstance(turns, list) or not turns:
        return False
    return all(isinstance(turn, Mapping) and "role" in turn for turn in turns)


#: Parses JSON leniently. NaN, which Python writes for a missing value, is None, and a string may hold a tab.
parse_json = json.JSONDecoder(parse_constant=lambda _: None, strict=False).decode


def from_json(text: str) -> object:
    """Parse a text as JSON, or return None if it is not valid."""
    try:
        return parse_json(text)
    except (ValueError, RecursionError):
        return None

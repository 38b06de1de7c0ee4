"""A cell or a JSON value as text, an object or a confidence."""

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

from ngstore.core.metadata import plain
from ngstore.errors import InputError
from ngstore.readers.cells import UnreadableCell


def plain_value(value: Any) -> Any:
    """As JSON would have it. Labels may also come from a generator or a dictionary's keys."""
    if type(value) is str:
        return value
    if isinstance(value, UnreadableCell):
        raise InputError(value.cause)
    if isinstance(value, bytes | memoryview):
        raise InputError("a value is bytes, not text: decode it first")
    is_collection = isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0
    return plain(list(value) if is_collection and not isinstance(value, str | Mapping) else value)


def as_text(value: object, what: str) -> str:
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


def as_object(value: object) -> Mapping[str, Any] | None:
    """None for anything but a JSON object, or the text of one."""
    if isinstance(value, UnreadableCell):
        raise InputError(value.cause)
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = from_json(value)
    return value if isinstance(value, Mapping) else None


def as_confidence(value: object) -> float | None:
    if not (text := as_text(value, "confidence").strip()):
        return None
    try:
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        number = math.nan
    number /= 100 if text.endswith("%") else 1
    if not 0 <= number <= 1.001:  # fastText's probabilities reach 1.00001
        raise InputError(f"the confidence {text[:40]!r} is not a number from 0 to 1")
    return min(number, 1.0)


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and (not value or value.isspace()))


def is_chat(row: Mapping[str, Any]) -> bool:
    """Return whether a row is a conversation, in the format that is used to fine-tune chat models."""
    turns = row.get("messages")
    if not isinstance(turns, list) or not turns:
        return False
    return all(isinstance(turn, Mapping) and "role" in turn for turn in turns)


#: Parses JSON leniently. NaN, which Python writes for a missing value, is None, and a string may hold a tab.
parse_json = json.JSONDecoder(parse_constant=lambda _: None, strict=False).decode


def from_json(text: str) -> object:
    try:
        return parse_json(text)
    except (ValueError, RecursionError):
        return None

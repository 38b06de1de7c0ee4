"""Taking the values of a record's feature columns from its metadata.

The values are counted, so raise the version in `Scheme.of_column` with any change that can alter one.
"""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from ngstore.core.documents import label_key
from ngstore.core.metadata import is_missing, plain, value_of

#: Only this many characters of a cell are read.
_MAX_LENGTH = 2_000
#: Three zeros are left alone, since they may be thousands.
_ZERO_DECIMALS = re.compile(r"(-?[0-9]+)[.,]00?")
_INVISIBLE = re.compile(r"[\0\u200b\u200e\u200f\ufeff\ud800-\udfff]")
_ADDRESS = re.compile(r"[^\s@]+@[^\s@]+")
_LAST_IN_BRACKETS = re.compile(r"[^<>@]*<([^\s<>@]+@[^\s<>@]+)>")


def features_of(metadata: Mapping[str, Any] | None, columns: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Return a record's values by feature column. A column in which it has no value is left out."""
    found = {name: values_in(value_of(metadata, name)) for name in columns}
    return {name: values for name, values in found.items() if values}


def values_in(cell: Any) -> tuple[str, ...]:
    """Return the distinct values in a cell, sorted, and each in the one spelling that is counted."""
    if isinstance(cell, str):
        return _values_in_text(cell[:_MAX_LENGTH])
    return tuple(sorted({value for text in _texts(plain(cell)) for value in values_in(text)}))


def _texts(value: Any) -> Iterator[str]:
    """Yield each scalar in a JSON value as text. A member of an object is written as key=value."""
    if isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from (f"{key}={text}" for text in values_in(member))
    elif isinstance(value, float) and value.is_integer():
        yield str(int(value))
    elif value is not None:
        yield str(value)


@lru_cache(maxsize=4096)
def _values_in_text(cell: str) -> tuple[str, ...]:
    """Return the values in a cell of text, which may be a written-out list or a list of mail addresses."""
    text = " ".join(_INVISIBLE.sub("", cell).split())
    if is_missing(text):
        return ()
    if (items := _written_list(text)) is not None:
        return values_in(items)
    if number := _ZERO_DECIMALS.fullmatch(text):
        return (number[1],)
    return tuple(sorted(set(map(label_key, _addresses(text) or [text]))))


def _written_list(text: str) -> list[Any] | None:
    """Parse a list as JSON or pandas writes it into a cell, or return None if the text is not one."""
    if not (text.startswith("[") and text.endswith("]")):
        return None
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python warns of escapes that it does not know.
        items = ast.literal_eval(text)
        if isinstance(items, list) and all(isinstance(item, str | int | float | None) for item in items):
            return items
    return None


def _addresses(text: str) -> list[str]:
    """Return the mail addresses in a text without their owners' names, if it holds nothing else."""
    if "@" not in text:
        return []
    # A decoded header may have lost the quotes around a name with a comma.
    if single := _LAST_IN_BRACKETS.fullmatch(text):
        return [single[1]]
    if "<" not in text and not all(_ADDRESS.fullmatch(part) for part in re.split(r" ?[,;] ?", text)):
        return []
    from email.utils import getaddresses  # Importing it takes a while, and few stores get here.

    with suppress(RecursionError):
        found = [address for _, address in getaddresses([text.replace(";", ",")])]
        if all(map(_ADDRESS.fullmatch, found)):
            return found
    return []

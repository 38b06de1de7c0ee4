"""Reads and applies the names of labels that a data set gives as numbers or URIs."""

import csv
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.readers.decoding import decode_bytes
from ngstore.readers.values import from_json

#: Each pair is a label as an input gives it, and that label's name.
LabelNames = tuple[tuple[str, str], ...]
#: The user may give a file of names, a list of the names of 0, 1, 2 and so on, or a mapping.
GivenNames = str | os.PathLike[str] | Sequence[str] | Mapping[object, str] | LabelNames

_CODE = re.compile(r"\d+|\w+://\S+")


def as_pairs(given: GivenNames | None) -> LabelNames:
    """Convert any form of `ReadOptions.label_names` to (label, name) pairs. A path is read at once."""
    names: Iterable[object] = (
        _read_names(Path(given)) if isinstance(given, str | os.PathLike) else given or ()
    )
    pairs = names.items() if isinstance(names, Mapping) else names
    numbered = (x if isinstance(x, tuple | list) else (place, x) for place, x in enumerate(pairs))
    return tuple((_stripped(str(code)), str(name).strip()) for code, name, *_ in numbered)


def name_for_label(label: str, names: Mapping[str, str], *, is_complete: bool) -> str:
    """Return a label's name. If the names should be complete, a number or a URI that has none is an error."""
    if (code := _stripped(label)) in names:
        return names[code]
    if is_complete and _CODE.fullmatch(code) and code not in names.values():
        message = Message(
            "{option.label_names} has no name for the label {label!r}. A plain list names 0, 1, 2 and so on: "
            "for other numbers, give two columns",
            label=label,
        )
        raise InputError(message, parameter="label_names")
    return label


def _stripped(label: str) -> str:
    """Strip the white space from a label, and the angle brackets from a URI."""
    return label.strip().removeprefix("<").removesuffix(">") if "://" in label else label.strip()


def _read_names(path: Path) -> Iterable[object]:
    """Read a file of label names, which holds JSON, two delimited columns, or one name on each line."""
    try:
        text = decode_bytes(path.read_bytes()).rstrip()
    except OSError as error:
        raise InputError(f"{path}: it cannot be read ({error.strerror})", parameter="label_names") from None
    except InputError as error:
        raise InputError(f"{path}: its encoding is unclear, so save it as UTF-8") from error
    if isinstance(parsed := from_json(text), list | dict):
        return parsed
    lines = text.split("\n")
    for delimiter in "\t,;":
        rows = [row[:2] for row in csv.reader(lines, delimiter=delimiter) if row]
        if not rows or any(len(row) < 2 for row in rows):
            continue
        # The first row may be a header, so the last one shows which column has the numbers.
        first_is_code, second_is_code = (_CODE.fullmatch(_stripped(cell)) for cell in rows[-1])
        if second_is_code and not first_is_code:
            return [row[::-1] for row in rows]
        if first_is_code or delimiter == "\t":
            return rows
    return lines

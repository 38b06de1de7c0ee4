"""Parses labels from the many forms in which a cell or a JSON value may hold them."""

import ast
import codecs
import csv
import json
import re
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from ngstore.core.column_names import column_key
from ngstore.core.metadata import MISSING_MARKS
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.readers.columns import SPACY_LABELS
from ngstore.readers.rows import ColumnError
from ngstore.readers.values import as_list, as_text, from_json, plain_value

#: These often mean a missing value but may be real labels, as NA is for Namibia, so the user is asked.
_PLACEHOLDER = re.compile(
    r"NA|N/A|n/a|nan|NaN|None|null|[-–—?]+|(?i:un(?:categori[sz]ed|labell?ed|classified|assigned)|tbd"
    r"|[(<\[](?:none|blank|empty|null|not set)[)>\]])"
)
#: A label with at least this score counts as given.
THRESHOLD = 0.5

_FLAGS = dict.fromkeys(["true", "t", "yes", "y", "x"], 1.0) | dict.fromkeys(["false", "f", "no", "n"], 0.0)
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]*))(?:\.0+(?:[eE]\+0+)?|,0)")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]*)?(?:e-[0-9]+)?|True|False")
_BRACKETED = re.compile(r"(?:array\()?\[(.*)\](?:,\s*dtype=[^()]*\)|\))?|\{(.*)\}|c?\((.*)\)", re.DOTALL)
_QUOTED = re.compile(r"""\s*u?(?:'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)")\s*,?\s*""")
_NUMPY_SCALAR = re.compile(r"""np\.\w+\(([-\w.+]+|'[^']*'|"[^"]*")\)|np\.(True|False)_""")
_NAME_FIELDS = ("name", "title", "slug")
_LONGEST_LITERAL = 100_000


Choice = TypeVar("Choice", bound=Hashable)


class LabelReader:
    """A parser for the label cells of one input.

    Every cell of a column must be of the same kind as its first.
    """

    def __init__(self, path_separator: str | None = None) -> None:
        self._path_separator = path_separator or "/"
        #: Whether each column holds flags such as 0 and 1, rather than names.
        self._holds_flags: dict[str, bool] = {}
        #: The length of each column's indicator vectors, or 0 if it holds lists of numbered labels.
        self._widths: dict[str, int] = {}

    def parse_cell(
        self, value: object, column: str = "", separator: str | None = None, *, literal: bool = False
    ) -> list[str]:
        """Return the labels in a cell, whose text may be one name, separated names, or a written-out list.

        If `literal` is set, only a list of quoted names is parsed, and any other text is taken as it is
        typed.
        """
        if isinstance(value, str):
            parsed = _parse_collection(value.strip())
            holds_names = isinstance(parsed, list) and all(isinstance(x, str) for x in parsed)
            is_quoted_list = holds_names and value.lstrip().startswith(("['", '["', "[]"))
            if parsed is None or (literal and not is_quoted_list):
                parts = value.split(separator) if separator else [value]
                return parts if literal else [_tidy_label(part.strip()) for part in parts]
            value = parsed
        return self.parse_value(value, column, literal=literal)

    def parse_value(self, value: object, column: str = "", *, literal: bool = False) -> list[str]:
        """Return the labels in a scalar, a list or an object. A string is always exactly one label."""
        value = plain_value(value)
        if isinstance(value, Mapping):
            return self._parse_object(value, column)
        if not isinstance(value, list):
            return [as_text(value, "label")]
        if value and not literal and all(isinstance(item, int | float) for item in value):
            return self._parse_numbers(value, column)
        objects = [
            label for item in value if isinstance(item, Mapping) for label in self._parse_object(item, column)
        ]
        return objects + [as_text(item, "label") for item in value if not isinstance(item, Mapping)]

    def parse_flag(self, value: object, column: str) -> list[str] | None:
        """Read a cell of an indicator column, which is one of several label columns.

        Return the column's name in a list if the cell is set, and an empty list if it is not. Return None if
        the column holds the names of labels instead.
        """
        value = plain_value(value)
        if isinstance(value, list | Mapping):
            return None
        if not (text := _tidy_label(as_text(value, "label").strip())):
            return []
        score = _FLAGS.get(text.lower())
        with suppress(ValueError):
            score = float(text.replace(",", "."))
        is_flag = score is not None and 0 <= score <= 1
        if self._holds_flags.setdefault(column, is_flag) != is_flag:
            raise ColumnError(
                f"the column {column!r} has {text[:40]!r}, unlike the cells above it. Each of several label "
                "columns must hold either 0 and 1, or the names of labels",
                parameter="label_column",
            )
        if not is_flag:
            return None
        return [column] if (score or 0) >= THRESHOLD else []

    def _parse_object(self, value: Mapping[str, Any], column: str) -> list[str]:
        """Return the labels in an object that holds an annotation, a name, or a score for each label."""
        # Label Studio writes "taxonomy" and "choices".
        if isinstance(paths := value.get("taxonomy"), list):
            return [self._path_separator.join(as_text(x, "label") for x in as_list(path)) for path in paths]
        for key in ("choices", SPACY_LABELS):
            if isinstance(inner := value.get(key), list | Mapping):
                return self.parse_value(inner, key, literal=True)
        if name := next((value[key] for key in _NAME_FIELDS if isinstance(value.get(key), str)), None):
            return [name]
        # An integer "id" marks a record rather than scores, except in spaCy's, where it may be Indonesian.
        has_own_id = type(value.get("id")) is int and column_key(column) != SPACY_LABELS
        are_scores = all(x is None or (isinstance(x, int | float) and 0 <= x <= 1) for x in value.values())
        if are_scores and not has_own_id:
            return [name for name, score in value.items() if (score or 0) >= THRESHOLD]
        cause = f"the label is an object with the fields {', '.join(list(value)[:8])}"
        template = "{cause}. Name one with {option.label_column}, as in {column}.{field}"
        message = Message(template, cause=cause, column=column or "label", field=next(iter(value)))
        raise InputError(message, parameter="label_column")

    def _parse_numbers(self, numbers: Sequence[float], column: str) -> list[str]:
        """Return the labels in a list of numbers, which is an indicator vector or a list of numbered labels.

        [0, 1] could be either. A column holds vectors if its first list could be one.
        """
        may_be_vector = len(numbers) > 1 and all(0 <= number <= 1 for number in numbers)
        may_be_list = len(set(numbers)) == len(numbers) and all(number % 1 == 0 for number in numbers)
        width = self._widths.setdefault(column, len(numbers) if may_be_vector else 0)
        if width and may_be_vector and len(numbers) == width:
            return [str(position) for position, number in enumerate(numbers) if number >= THRESHOLD]
        if not width and (may_be_list or not may_be_vector):
            return [as_text(number, "label") for number in numbers]
        above = f"vectors of {width} zeros and ones" if width else "lists of numbered labels"
        cause = f"the labels {str(list(numbers))[:60]} do not fit the rows above, which hold {above}"
        message = Message("{cause}. If each number is a label, give {option.literal_labels}", cause=cause)
        raise ColumnError(message, parameter="literal_labels")


def majority(ballots: Mapping[frozenset[Choice], int]) -> tuple[set[Choice], int]:
    """Return the labels that most voters gave, and how many voters gave another. A tie keeps all.

    `ballots` says how many voters gave each set of labels.
    """
    votes: Counter[Choice] = Counter()
    for labels, voters in ballots.items():
        votes.update(dict.fromkeys(labels, voters))
    enough = min(max(votes.values(), default=0), sum(ballots.values()) / 2)
    winners = {label for label, count in votes.items() if count >= enough}
    return winners, sum(voters for labels, voters in ballots.items() if not labels <= winners)


def may_be_placeholder(label: str, labels: Collection[str]) -> bool:
    """Return whether a label often stands for a missing value, given all the labels beside it."""
    if label == "-1":
        return not set(labels) <= {"-1", "1", "+1"} and "-2" not in labels
    if label == "-" and "+" in labels:
        return False
    return any(_PLACEHOLDER.fullmatch(name) for name in (label, re.split(r"[/>|]", label)[-1]))


def path_of(levels: Sequence[Sequence[str]], separator: str) -> str:
    """Join the labels from the columns of a taxonomy's levels, with the top level first, into one path."""
    names = ["".join(level).strip() for level in levels]
    while names and not names[-1]:
        names.pop()
    if "" in names or any(len(level) > 1 for level in levels):
        raise InputError("each level must hold one name, and only the last ones may be empty")
    if odd := next((name for name in names if separator in name), None):
        cause = f"the name {odd!r} holds {separator!r}, the separator"
        message = Message("{cause}: choose another {option.path_separator}", cause=cause)
        raise ColumnError(message, parameter="path_separator")
    return separator.join(names)


def as_labels(value: object) -> list[str]:
    """Return the labels in one cell, by the default rules."""
    return LabelReader().parse_cell(value)


def as_cell(labels: Sequence[str]) -> str:
    """Format labels as the plainest cell that `as_labels` reads back: a bare name, or else a JSON list."""
    with suppress(InputError):
        if len(labels) == 1 and as_labels(labels[0]) == [labels[0]]:
            return labels[0]
    return json.dumps(list(labels), ensure_ascii=False)


def _tidy_label(label: str) -> str:
    """Return "" for a mark of a missing value, and "1" for "1.0". Other labels are unchanged."""
    if label in MISSING_MARKS:
        return ""
    return _without_zero_decimals(label)


def _without_zero_decimals(name: str) -> str:
    """Return "1" for "1.0", which pandas writes once a column of whole numbers has a missing value."""
    whole_number = _WHOLE_NUMBER.fullmatch(name)
    return whole_number[1] if whole_number else name


def _parse_collection(text: str) -> list[Any] | dict[str, Any] | None:
    """Parse a list or an object as JSON, Python, numpy, R or Postgres writes it.

    Return None for other text.
    """
    if not text.endswith(("]", "}", ")")):
        return None
    if isinstance(value := from_json(text), list | dict):
        return value
    text = _NUMPY_SCALAR.sub(lambda scalar: scalar[1] or scalar[2], text)
    if text in ("set()", "character(0)", "()"):
        return []
    if not (match := _BRACKETED.fullmatch(text)) or len(text) > _LONGEST_LITERAL:
        return None
    inner = match[match.lastindex or 0]
    if not _QUOTED.sub("", inner):
        return [_unescaped(single or double) for single, double in _QUOTED.findall(inner)]
    words = inner.replace(",", " ").split()
    if all(_NUMBER.fullmatch(word) or word == "..." for word in words) and (match[3] is None or "," in inner):
        if "..." in words:
            raise InputError(
                "the list of labels was shortened with '...' when it was written: export it as JSON"
            )
        numbers = [ast.literal_eval(word) for word in words]
        # Larger numbers are labels, and stay as text so that 1.10 does not become 1.1.
        return numbers if max(numbers) <= 1 else list(map(_tidy_label, words))
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if "{'" in text and isinstance(value := ast.literal_eval(text), list | dict):
            return value
    if match[3] is not None or text.endswith(")") or re.search(r"[\[\]{}\n]", inner):
        return None
    return [_tidy_label(x.strip()) for x in next(csv.reader([inner], skipinitialspace=True, escapechar="\\"))]


def _unescaped(text: str) -> str:
    """Replace the backslash escapes of a Python string literal by their characters."""

    def character(escape: re.Match[str]) -> str:
        return codecs.decode(escape[0], "unicode_escape")

    return re.sub(r"""\\(?:[\\'"nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U000[0-9a-f]{5})""", character, text)

"""Reads JSON Lines, and JSON arrays one element at a time."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, dropwhile
from typing import Any

from ngstore.api import (
    BadFileError,
    BadRow,
    ColumnError,
    ColumnRules,
    InputFile,
    Message,
    Preamble,
    Row,
    Rows,
    reader,
    reading,
)

_MAX_ARRAY_DEPTH = 10
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_WHOLE_STRINGS = re.compile(rf'(?:[^"]*+{_STRING})*+')
_NOT_STRICT = re.compile(rf"({_STRING})|NaN|-?Infinity")


@reader(suffixes=(".jsonl", ".ndjson"), opening=r'\{[^\S\n]*(?:"[^"\n]*"[^\S\n]*:|\})', line_by_line=True)
def json_lines(file: InputFile) -> Rows:
    """Read a JSON object from each line."""
    for number, line in file.lines(strict=False):
        at = f"line {number}"
        # Concatenated files have a byte-order mark at the start of each.
        line = line.lstrip("\ufeff")
        if reading.UNDECODABLE in line:
            yield BadRow(reading.UNDECODABLE_CAUSE, at)
        elif line and not line.isspace():
            try:
                value = reading.parse_json(line)
            except (ValueError, RecursionError) as error:
                yield BadRow(_describe_error(error), at)
            else:
                yield from _pandas_rows(value, file.rules) or [_row(value, at, file.rules)]


@reader(suffixes=(".json",), opening=r'\[\s*(?:\{\s*(?:["}]|\Z)|\]\s*\Z|\Z)|\{[ \t]*\n\s*(?:"|\Z)')
def json_array(file: InputFile) -> Rows:
    """Read an array of objects, a series of objects with any indentation, or a pandas table."""
    import ijson

    rules = file.rules
    lines = dropwhile(lambda line: not line[1].strip(), _strict_lines(file.text()))
    if not (first := next(lines, None)):
        return
    in_array, values = first[1].lstrip().startswith("["), ijson.sendable_list()
    # The C backends turn a lone surrogate into "?", and refuse integers of more than 64 bits.
    backend = ijson.get_backend("python")
    parser = backend.items_coro(values, "item" if in_array else "", multiple_values=True, use_float=True)
    if in_array and rules.options.rows:
        message = Message("{option.rows} picks an array inside an object, and this file is one array")
        raise ColumnError(message, parameter="rows")
    number, undecodable, is_first = first[0], False, True
    try:
        for number, line in chain([first], lines):
            undecodable |= reading.UNDECODABLE in line
            parser.send(line.replace(reading.UNDECODABLE, r"\udfff").encode())
            for row in (_row(value, f"line {number}", rules) for value in values):
                if undecodable and reading.UNDECODABLE in json.dumps(row, ensure_ascii=False):
                    yield BadRow(reading.UNDECODABLE_CAUSE, row.at)
                elif in_array:
                    yield row
                else:
                    yield from _unwrap_rows(row, rules, is_first=is_first)
                is_first = False
            values.clear()
        parser.close()
    except (ijson.JSONError, ValueError) as error:
        raise BadFileError(f"not valid JSON: {str(error)[:100]}", f"line {number}") from None


def _strict_lines(chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield numbered lines as strict JSON, with null for NaN and Infinity and with tabs escaped.

    A long line is yielded in several pieces that have the same number.
    """
    number, rest = 1, ""
    for chunk in chain(chunks, [""]):
        text = rest + chunk
        if len(text) > reading.MAX_ROW_LENGTH:
            raise BadFileError(reading.ROW_TOO_LONG, f"line {number}")
        end = _WHOLE_STRINGS.match(text).end() if chunk else len(text)  # type: ignore[union-attr]
        strict = _NOT_STRICT.sub(lambda m: m[1].replace("\t", r"\t") if m[1] else "null", text[:end])
        rest = text[end:]
        for line in io.StringIO(strict, newline="\n"):
            yield number, line
            number += line.endswith("\n")


def _unwrap_rows(row: Row | BadRow, rules: ColumnRules, *, is_first: bool) -> Rows:
    """Yield the rows that an object wraps, as in {"count": 2, "tickets": [...]}, or else the object."""
    values, wanted = row.values if isinstance(row, Row) else {}, rules.options.rows
    if not wanted and (table := _pandas_rows(values, rules)):
        yield from table
        return
    arrays = dict(_arrays_of_rows(values))
    lists = [name for name, value in values.items() if _is_list_of_objects(value)]
    beside = [name for name in values if name not in lists]
    is_task = "annotations" in lists and "data" in beside  # This is how Label Studio exports a task.
    has_columns = reading.matching(rules.with_paths(beside), rules.text_names + rules.label_names)
    if not wanted and (is_task or has_columns or reading.is_chat(values) or not any(arrays.values())):
        yield row
    elif (name := wanted or (lists[0] if len(lists) == 1 else "")) in arrays:
        yield Preamble()
        for number, value in enumerate(arrays[name], 1):
            yield _row(value, f"item {number} of {name!r}", rules)
    elif wanted or is_first:
        problem = "it is not clear which array has the rows"
        if wanted:
            problem = f"it has no array of rows at {wanted!r}"
        template = "{problem}. Arrays found: {found}. Choose with {option.rows}"
        message = Message(template, problem=problem, found=reading.listed(list(arrays)))
        raise ColumnError(message, parameter="rows")
    else:
        yield row


def _arrays_of_rows(values: Mapping[str, Any], above: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Yield each array of objects or of arrays in an object, with its dotted path."""
    for name, value in values.items():
        if isinstance(value, dict) and above.count(".") < _MAX_ARRAY_DEPTH:
            yield from _arrays_of_rows(value, f"{above}{name}.")
        elif isinstance(value, list) and all(isinstance(item, dict | list) for item in value[:1]):
            yield above + name, value


def _pandas_rows(value: Any, rules: ColumnRules) -> list[Row | BadRow | Preamble] | None:
    """Return the rows of a table that pandas wrote as one object, or None for any other value.

    The table may have any of the orientations "split", "columns" and "index".
    """
    if not isinstance(value, dict) or not value:
        return None
    parts = value.values()
    first = next(iter(parts))
    kind = type(first)
    if isinstance(names := value.get("columns"), list) and isinstance(value.get("data"), list):
        columns = tuple(reading.distinct_names(map(str, names)))
        rules = replace(rules, options=replace(rules.options, columns=columns))
        rows = value["data"]
    elif kind not in (dict, list) or not all(type(x) is kind and len(x) == len(first) for x in parts):
        return None
    elif reading.matching(value, rules.text_names):
        if kind is dict and not all(column.keys() == first.keys() for column in parts):
            return None
        keys = first if kind is dict else range(len(first))
        rows = [{name: column[key] for name, column in value.items()} for key in keys]
    elif kind is dict and not rules.paths and all(reading.matching(row, rules.text_names) for row in parts):
        rows = list(parts)
    else:
        return None
    return [Preamble(), *(_row(row, f"row {number}", rules) for number, row in enumerate(rows, 1))]


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _row(value: object, at: str, rules: ColumnRules) -> Row | BadRow:
    """Convert one JSON value to a row. It may be an object, a string, or an array of a known shape."""
    if isinstance(value, dict):
        return Row(value, at)
    if isinstance(value, str):
        return Row({"text": value}, at)
    if isinstance(value, list) and value and len(value) == len(rules.options.columns):
        return Row(dict(zip(rules.options.columns, value, strict=True)), at)
    if isinstance(value, list) and len(value) == 2 and isinstance(value[1], dict) and "cats" in value[1]:
        return Row({"text": value[0], **value[1]}, at)  # This is a spaCy training pair.
    if rules.options.rows and isinstance(value, list) and _is_text_and_label(value):
        return Row({"text": value[0], "label": value[1]}, at)
    cause = 'a row must be a JSON object, such as {"text": "...", "label": "..."}'
    if isinstance(value, list):
        cause = Message("{cause}; for an array, name its items with {option.columns}", cause=cause)
    return BadRow(cause, at)


def _is_text_and_label(pair: list[Any]) -> bool:
    """Return whether an array is a text followed by a label that has no more words than the text."""
    if len(pair) != 2 or not isinstance(pair[0], str):
        return False
    return not isinstance(pair[1], str) or len(pair[1].split()) <= len(pair[0].split())


def _describe_error(error: Exception) -> str:
    """Describe why a line could not be parsed as JSON."""
    if isinstance(error, json.JSONDecodeError):
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        return f"not valid JSON: {problem} at column {error.colno}"
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    return "a number in the JSON has too many digits"

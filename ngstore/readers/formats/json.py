"""JSON Lines, and JSON arrays read an element at a time."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, dropwhile
from typing import Any

from ngstore.readers.annotations import is_chat
from ngstore.readers.columns import ColumnRules, listed, matching
from ngstore.readers.decoding import (
    MAX_ROW_LENGTH,
    ROW_TOO_LONG,
    UNDECODABLE,
    UNDECODABLE_CAUSE,
    numbered_lines,
)
from ngstore.readers.plugin import InputFile, reader
from ngstore.readers.rows import BadFileError, BadRow, ColumnError, Preamble, Row, Rows
from ngstore.readers.tables import distinct
from ngstore.readers.values import JSON_DECODER

_DEEPEST_ARRAY = 10
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_WHOLE_STRINGS = re.compile(rf'(?:[^"]*+{_STRING})*+')
_NOT_STRICT = re.compile(rf"({_STRING})|NaN|-?Infinity")


@reader(suffixes=(".jsonl", ".ndjson"), opening=r'\{[^\S\n]*(?:"[^"\n]*"[^\S\n]*:|\})', line_by_line=True)
def json_lines(file: InputFile) -> Rows:
    """A JSON object on each line."""
    for number, line in numbered_lines(file.text()):
        at = f"line {number}"
        # Files that are joined end to end bring their byte-order marks along.
        line = line.lstrip("\ufeff")
        if UNDECODABLE in line:
            yield BadRow(UNDECODABLE_CAUSE, at)
        elif line and not line.isspace():
            try:
                value = JSON_DECODER.decode(line)
            except (ValueError, RecursionError) as error:
                yield BadRow(_cause(error), at)
            else:
                yield from _from_pandas(value, file.rules) or [_row(value, at, file.rules)]


@reader(suffixes=(".json",), opening=r'\[\s*(?:\{\s*(?:["}]|\Z)|\]\s*\Z|\Z)|\{[ \t]*\n\s*(?:"|\Z)')
def json_array(file: InputFile) -> Rows:
    """An array of objects, objects one after another however they are indented, or a pandas table."""
    import ijson

    rules = file.rules
    lines = dropwhile(lambda line: not line[1].strip(), _strict_lines(file.text()))
    if not (first := next(lines, None)):
        return
    in_array, values = first[1].lstrip().startswith("["), ijson.sendable_list()
    # The C backends turn half of a character into "?", and refuse integers of over 64 bits.
    backend = ijson.get_backend("python")
    parser = backend.items_coro(values, "item" if in_array else "", multiple_values=True, use_float=True)
    if in_array and rules.options.rows:
        raise ColumnError(
            "`rows` picks an array inside an object, and this file is one array", parameter="rows"
        )
    number, undecodable, is_first = first[0], False, True
    try:
        for number, line in chain([first], lines):
            undecodable |= UNDECODABLE in line
            parser.send(line.replace(UNDECODABLE, r"\udfff").encode())
            for row in (_row(value, f"line {number}", rules) for value in values):
                if undecodable and UNDECODABLE in json.dumps(row, ensure_ascii=False):
                    yield BadRow(UNDECODABLE_CAUSE, row.at)
                else:
                    yield from [row] if in_array else _unwrapped(row, rules, is_first=is_first)
                is_first = False
            values.clear()
        parser.close()
    except (ijson.JSONError, ValueError) as error:
        raise BadFileError(f"not valid JSON: {str(error)[:100]}", f"line {number}") from None


def _strict_lines(chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Numbered lines, or parts of long ones, without the NaN and raw tabs that Python and others write."""
    number, rest = 1, ""
    for chunk in chain(chunks, [""]):
        text = rest + chunk
        if len(text) > MAX_ROW_LENGTH:
            raise BadFileError(ROW_TOO_LONG, f"line {number}")
        end = _WHOLE_STRINGS.match(text).end() if chunk else len(text)  # type: ignore[union-attr]
        strict = _NOT_STRICT.sub(lambda m: m[1].replace("\t", r"\t") if m[1] else "null", text[:end])
        rest = text[end:]
        for line in io.StringIO(strict, newline="\n"):
            yield number, line
            number += line.endswith("\n")


def _unwrapped(row: Row | BadRow, rules: ColumnRules, *, is_first: bool) -> Rows:
    """Yield the rows that an object wraps, as in {"count": 2, "tickets": [...]}, or else the object."""
    values, wanted = row.values if isinstance(row, Row) else {}, rules.options.rows
    if not wanted and (table := _from_pandas(values, rules)):
        yield from table
        return
    arrays = dict(_arrays_of_rows(values))
    lists = [name for name, value in values.items() if _is_list_of_objects(value)]
    beside = [name for name in values if name not in lists]
    is_task = "annotations" in lists and "data" in beside  # of Label Studio
    has_columns = matching(rules.with_paths(beside), rules.text_names + rules.label_names)
    if not wanted and (is_task or has_columns or is_chat(values) or not any(arrays.values())):
        yield row
    elif (name := wanted or (lists[0] if len(lists) == 1 else "")) in arrays:
        yield Preamble()
        for number, value in enumerate(arrays[name], 1):
            yield _row(value, f"item {number} of {name!r}", rules)
    elif wanted or is_first:
        problem = (
            f"it has no array of rows at {wanted!r}" if wanted else "it is not clear which array has the rows"
        )
        raise ColumnError(
            f"{problem}. Arrays found: {listed(list(arrays))}. Choose with `rows`", parameter="rows"
        )
    else:
        yield row


def _arrays_of_rows(values: Mapping[str, Any], above: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Yield each array of objects or of arrays in an object, with its dotted path."""
    for name, value in values.items():
        if isinstance(value, dict) and above.count(".") < _DEEPEST_ARRAY:
            yield from _arrays_of_rows(value, f"{above}{name}.")
        elif isinstance(value, list) and all(isinstance(item, dict | list) for item in value[:1]):
            yield above + name, value


def _from_pandas(value: Any, rules: ColumnRules) -> list[Row | BadRow | Preamble] | None:
    """A whole table in one object: as `split`, by columns, or by index."""
    if not isinstance(value, dict) or not value:
        return None
    if isinstance(names := value.get("columns"), list) and isinstance(value.get("data"), list):
        rules = replace(rules, options=replace(rules.options, columns=tuple(distinct(list(map(str, names))))))
        rows = value["data"]
    elif (kind := type(first := next(iter(value.values())))) not in (dict, list) or not all(
        type(x) is kind and len(x) == len(first) for x in value.values()
    ):
        return None
    elif matching(value, rules.text_names):
        keys = first if kind is dict else range(len(first))
        if kind is dict and not all(x.keys() == first.keys() for x in value.values()):
            return None
        rows = [{name: column[key] for name, column in value.items()} for key in keys]
    elif kind is dict and not rules.paths and all(matching(row, rules.text_names) for row in value.values()):
        rows = list(value.values())
    else:
        return None
    return [Preamble(), *(_row(row, f"row {number}", rules) for number, row in enumerate(rows, 1))]


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _row(value: object, at: str, rules: ColumnRules) -> Row | BadRow:
    if isinstance(value, dict):
        return Row(value, at)
    if isinstance(value, str):
        return Row({"text": value}, at)
    if isinstance(value, list) and value and len(value) == len(rules.options.columns):
        return Row(dict(zip(rules.options.columns, value, strict=True)), at)
    if isinstance(value, list) and len(value) == 2 and isinstance(value[1], dict) and "cats" in value[1]:
        return Row({"text": value[0], **value[1]}, at)  # spaCy's training pairs
    if rules.options.rows and isinstance(value, list) and _is_text_and_label(value):
        return Row({"text": value[0], "label": value[1]}, at)
    arrays = "; for an array, name its items with `columns`" * isinstance(value, list)
    return BadRow(f'a row must be a JSON object, such as {{"text": "...", "label": "..."}}{arrays}', at)


def _is_text_and_label(pair: list[Any]) -> bool:
    """Return whether an array is a pair that cannot well be the other way round, a label and its text."""
    if len(pair) != 2 or not isinstance(pair[0], str):
        return False
    return not isinstance(pair[1], str) or len(pair[1].split()) <= len(pair[0].split())


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        return f"not valid JSON: {problem} at column {error.colno}"
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    return "a number in the JSON has too many digits"

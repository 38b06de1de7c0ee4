"""JSON Lines, and JSON arrays read an element at a time."""

import json
import re
from collections.abc import Iterable

from ngstore.readers.columns import ColumnRules, matching
from ngstore.readers.decoding import (
    MAX_ROW_LENGTH,
    ROW_TOO_LONG,
    UNDECODABLE,
    UNDECODABLE_CAUSE,
    numbered_lines,
)
from ngstore.readers.rows import BadFileError, BadRow, Preamble, Row, Rows
from ngstore.readers.values import JSON_DECODER

_NOT_SPACE = re.compile(r"[^\s\ufeff]")
# An error this near the end of what has been read may only be a word or an escape cut in two.
_LONGEST_TOKEN = 16


def json_lines_rows(chunks: Iterable[str]) -> Rows:
    for number, line in numbered_lines(chunks):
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
                yield _row(value, at)


def json_rows(chunks: Iterable[str], rules: ColumnRules) -> Rows:
    """Reads arrays of objects, and objects one after another however they are indented."""
    scanner = _Scanner(chunks)
    while character := scanner.peek():
        if character != "[":
            yield from _unwrapped(scanner.row(), rules)
            continue
        scanner.step()
        while scanner.peek() != "]":
            yield scanner.row()
            if scanner.peek() == ",":
                scanner.step()
            elif scanner.peek() != "]":
                cause = "expected ',' or ']'" if scanner.peek() else "the array is never closed"
                raise BadFileError(f"not valid JSON: {cause}", f"line {scanner.line}")
        scanner.step()


class _Scanner:
    def __init__(self, chunks: Iterable[str]) -> None:
        self._chunks = iter(chunks)
        self._text = ""
        self._position = 0
        self.line = 1

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end of the file."""
        while not (found := _NOT_SPACE.search(self._text, self._position)):
            self._move_to(len(self._text))
            if not self._read_more():
                return ""
        self._move_to(found.start())
        return found.group()

    def step(self) -> None:
        self._position += 1

    def row(self) -> Row | BadRow:
        at = f"line {self.line}"
        while True:
            try:
                value, end = JSON_DECODER.raw_decode(self._text, self._position)
                break
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _LONGEST_TOKEN
                if len(self._text) - self._position > MAX_ROW_LENGTH:
                    raise BadFileError(ROW_TOO_LONG, at) from None
                if not (cut and self._read_more()):
                    self._move_to(error.pos)
                    raise BadFileError(_cause(error, column=False), f"line {self.line}") from None
            except (ValueError, RecursionError) as error:
                raise BadFileError(_cause(error), at) from None
        undecodable = self._text.find(UNDECODABLE, self._position, end) >= 0
        self._move_to(end)
        return BadRow(UNDECODABLE_CAUSE, at) if undecodable else _row(value, at)

    def _move_to(self, position: int) -> None:
        self.line += self._text.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        """Doubles what is waiting, so that a long value is parsed only a few times."""
        parts = [self._text[self._position :]]
        wanted = min(len(parts[0]), MAX_ROW_LENGTH - len(parts[0]))
        for chunk in self._chunks:
            parts.append(chunk)
            wanted -= len(chunk)
            if wanted < 0:
                break
        if len(parts) > 1:
            self._text, self._position = "".join(parts), 0
        return len(parts) > 1


def _unwrapped(row: Row | BadRow, rules: ColumnRules) -> Rows:
    """Web services wrap the rows in an object: {"count": 2, "tickets": [...]}."""
    values = row.values if isinstance(row, Row) else {}
    lists = [name for name, value in values.items() if _is_list_of_objects(value)]
    beside = [name for name in values if name not in lists]
    if len(lists) != 1 or matching(beside, rules.text_names + rules.label_names):
        yield row
        return
    yield Preamble()
    for number, value in enumerate(values[lists[0]], 1):
        yield Row(value, f"item {number} of {lists[0]!r}")


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _row(value: object, at: str) -> Row | BadRow:
    if isinstance(value, dict):
        return Row(value, at)
    if isinstance(value, str):
        return Row({"text": value}, at)
    return BadRow('a row must be a JSON object, such as {"text": "...", "label": "..."}', at)


def _cause(error: Exception, column: bool = True) -> str:
    if isinstance(error, json.JSONDecodeError):
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        return f"not valid JSON: {problem}" + (f" at column {error.colno}" if column else "")
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    return "a number in the JSON has too many digits"

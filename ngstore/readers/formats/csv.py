"""CSV and TSV."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, tee

from ngstore.readers.columns import ColumnRules
from ngstore.readers.decoding import (
    MAX_ROW_LENGTH,
    ROW_TOO_LONG,
    UNDECODABLE,
    UNDECODABLE_CAUSE,
    numbered_lines,
)
from ngstore.readers.formulas import unguard
from ngstore.readers.plugin import InputFile, reader
from ngstore.readers.rows import BadFileError, BadRow, Preamble, Rows
from ngstore.readers.tables import DELIMITERS, MAX_TITLE_ROWS, HeaderSearch, likeliest, table_rows

# A file of one column has no delimiter, and its commas are text. Decoded text never holds this character.
_NO_DELIMITER = "\udffe"
_ESCAPE = re.compile(r'\\(["\\])')
_MISPLACED_QUOTE = (
    'a quote is out of place: a quoted cell must end with its quote, and one inside it is written ""'
)
_LABEL_FIRST = (
    ". If each line is a label, a space and a text, put __label__ before each line, "
    "as sed 's/^/__label__/' does"
)


@reader(suffixes=(".csv",), line_by_line=True)
def comma_separated(file: InputFile) -> Rows:
    """A table with commas, semicolons, tabs or bars between its cells."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_LENGTH))
    lines = numbered_lines(file.text())
    if file.options.backslash_escapes:
        lines = (
            (number, _ESCAPE.sub(lambda x: '""' if x[1] == '"' else "\\", line)) for number, line in lines
        )
    if names := list(file.options.columns):
        delimiter = _delimiter_for(len(names), file.head, file.rules.filled(names).label_separator)
        return table_rows(names, "", _Records(lines, delimiter, len(names), padded=False), file.rules)
    is_named_table = (file.name or "").lower().endswith((".csv", ".tsv", ".tab"))
    return _below_header(
        lines, file.rules, "" if is_named_table or not file.rules.needs.labels else _LABEL_FIRST
    )


@reader(suffixes=(".tsv", ".tab"), line_by_line=True)
def tab_separated(file: InputFile) -> Rows:
    """Another name for csv, which finds the delimiter by itself."""
    return comma_separated(file)


def _delimiter_for(width: int, head: str, label_separator: str | None) -> str:
    """Return the delimiter that gives the most rows this width, and on a tie the rarest in texts."""

    def fitting_rows(delimiter: str) -> int:
        return sum(len(cells) == width for cells in csv.reader(io.StringIO(head), delimiter=delimiter))

    others = [delimiter for delimiter in "\t|;," if delimiter != label_separator and fitting_rows(delimiter)]
    return max(others or "\t|;,", key=lambda delimiter: (fitting_rows(delimiter), delimiter in head))


def _below_header(lines: Iterator[tuple[int, str]], rules: ColumnRules, other_layout: str) -> Rows:
    """The header is the first row that names the needed columns, under whichever delimiter makes it do so."""
    searches = {delimiter: HeaderSearch(rules) for delimiter in DELIMITERS}
    unreadable, record_ends = None, 0
    for number in range(1, MAX_TITLE_ROWS + 2):
        lines, readings = _next_record(lines)
        at = f"line {number}"
        if headers := [d for d, (cells, _) in readings.items() if searches[d].is_header(cells, at)]:
            delimiter = max(headers, key=lambda delimiter: len(readings[delimiter][0]))
            header, height = readings[delimiter]
            padded = f"{delimiter} " in "".join(line for _, line in islice(lines, height))
            if number > 1:
                yield Preamble()
            yield from table_rows(header, at, _Records(lines, delimiter, len(header), padded=padded), rules)
            return
        line = next(lines, (0, ""))[1]
        if not unreadable and (UNDECODABLE in line or (not readings and number > record_ends)):
            unreadable = BadFileError(UNDECODABLE_CAUSE if UNDECODABLE in line else _MISPLACED_QUOTE, at)
        # A line within a quoted cell need not be a valid record by itself.
        record_ends = max([record_ends, *(number + height - 1 for _, height in readings.values())])
    if unreadable or (search := likeliest(searches.values())).saw_cells:
        raise unreadable or search.failure(other_layout)
    if any(line.strip(f"{DELIMITERS} ") for _, line in lines):
        raise BadFileError(f"there is no header in the first {MAX_TITLE_ROWS + 1} rows")


def _next_record(
    lines: Iterator[tuple[int, str]],
) -> tuple[Iterator[tuple[int, str]], dict[str, tuple[list[str], int]]]:
    """The lines, none of them used up; and by delimiter, the next record's cells and its height in lines."""
    lines, *copies = tee(lines, 1 + len(DELIMITERS))
    readings = {}
    for delimiter, copy in zip(DELIMITERS, copies, strict=True):
        ahead = (f"{line}\n" for _, line in islice(copy, MAX_TITLE_ROWS))
        records = csv.reader(ahead, delimiter=delimiter, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            readings[delimiter] = next(records, []), records.line_num
    return lines, readings


class _Records:
    """The records below a header. After a broken record it goes on at the next line."""

    def __init__(self, lines: Iterator[tuple[int, str]], delimiter: str, width: int, *, padded: bool) -> None:
        self._lines = lines
        self._delimiter = delimiter if width > 1 else _NO_DELIMITER
        self._width = width
        #: Whether a space after the delimiter is padding, as it is if the header has one.
        self._padded = padded
        self._taken: list[tuple[int, str]] = []
        self._put_back: deque[tuple[int, str]] = deque()
        self._restart()

    def __iter__(self) -> "_Records":
        return self

    def __next__(self) -> tuple[list[str], str] | BadRow:
        while True:
            self._taken = []
            try:
                cells = next(self._reader)
            except csv.Error as error:
                return self._broken(error)
            # A blank line is a row only where a row can be nothing but a blank line.
            if self._width <= 1 or len(cells) > 1 or "".join(cells).strip():
                return self._record(cells)

    def _record(self, cells: list[str]) -> tuple[list[str], str] | BadRow:
        at = f"line {self._taken[0][0]}"
        if any(UNDECODABLE in line for _, line in self._taken):
            return BadRow(UNDECODABLE_CAUSE, at)
        if self._delimiter == "\t" and len(self._taken) > 1 and self._each_line_is_a_row():
            return BadRow(f"a quote joins {len(self._taken)} lines that each look like a row: remove it", at)
        return [unguard(cell) for cell in cells], at

    def _each_line_is_a_row(self) -> bool:
        return self._width > 1 and all(line.count("\t") + 1 == self._width for _, line in self._taken)

    def _broken(self, error: csv.Error) -> tuple[list[str], str] | BadRow:
        self._put_back.extendleft(reversed(self._taken[1:]))
        del self._taken[1:]
        self._restart()
        number, line = self._taken[0]
        # Most programs that write tabs quote nothing, so there a stray quote is part of the text.
        if self._delimiter == "\t" and line.count("\t") + 1 == self._width:
            return self._record(line.split("\t"))
        if '\\"' in line:
            return BadRow('a quote is written \\" here, not "": give `backslash_escapes`', f"line {number}")
        if "end of data" in str(error):
            return BadRow("a quote opens here and is never closed", f"line {number}")
        return BadRow(_MISPLACED_QUOTE, f"line {number}")

    def _restart(self) -> None:
        self._reader = csv.reader(
            self._feed(), delimiter=self._delimiter, skipinitialspace=self._padded, strict=True
        )

    def _feed(self) -> Iterator[str]:
        length = 0
        while line := (self._put_back.popleft() if self._put_back else next(self._lines, None)):
            length = (length if self._taken else 0) + len(line[1]) + 1
            self._taken.append(line)
            if length > MAX_ROW_LENGTH:
                raise BadFileError(f"{ROW_TOO_LONG}; is a quote left open?", f"line {self._taken[0][0]}")
            yield line[1] + "\n"

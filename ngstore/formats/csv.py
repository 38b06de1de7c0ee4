"""Reads CSV and TSV files."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, tee

from ngstore.api import BadFileError, BadRow, ColumnRules, InputFile, Message, Preamble, Rows, reader, reading
from ngstore.formats.tables import (
    MAX_TITLE_ROWS,
    HeaderSearch,
    closest_search,
    no_header_error,
    possible_headers,
    table_rows,
)

_DELIMITERS = ",;\t|"
# A file of one column has no delimiter, and its commas are text. Decoded text never holds this character.
_NO_DELIMITER = "\udffe"
_ESCAPE = re.compile(r'\\(["\\])')
_MISPLACED_QUOTE = (
    'a quote is out of place: a quoted cell must end with its quote, and one inside it is written ""'
)
_FASTTEXT_HINT = (
    ". If each line is a label, a space and a text, put __label__ before each line, "
    "as sed 's/^/__label__/' does"
)

#: Each line comes with its number.
Lines = Iterator[tuple[int, str]]


@reader(suffixes=(".csv",), line_by_line=True)
def comma_separated(file: InputFile) -> Rows:
    """Read a table with commas, semicolons, tabs or bars between its cells."""
    csv.field_size_limit(max(csv.field_size_limit(), reading.MAX_ROW_LENGTH))
    lines = file.lines(strict=False)
    if file.options.backslash_escapes:
        lines = (
            (number, _ESCAPE.sub(lambda x: '""' if x[1] == '"' else "\\", line)) for number, line in lines
        )
    if file.shows_top:
        return iter([reading.FirstRows(_first_records(file.head)[1])])
    if file.options.header_row == 0 and not file.options.columns:
        delimiter, first = _first_records(file.head)
        width = max((len(cells) for _, cells in first), default=1)
        names = reading.distinct_names([""] * width)
        return table_rows(names, "", _Records(lines, delimiter, width, padded=False), file.rules)
    if names := list(file.options.columns):
        delimiter = _delimiter_for(len(names), file.head, file.rules.effective_options(names).label_separator)
        return table_rows(names, "", _Records(lines, delimiter, len(names), padded=False), file.rules)
    is_named_table = (file.name or "").lower().endswith((".csv", ".tsv", ".tab"))
    layout_hint = _FASTTEXT_HINT if file.rules.needs.labels and not is_named_table else ""
    return _rows_below_header(lines, file.rules, layout_hint)


@reader(suffixes=(".tsv", ".tab"), line_by_line=True)
def tab_separated(file: InputFile) -> Rows:
    """Read a table in the same way as csv, which detects the delimiter."""
    return comma_separated(file)


def _delimiter_for(width: int, head: str, label_separator: str | None) -> str:
    """Choose the delimiter of a file that has no header: the one that gives the most rows of this width.

    A tie goes to the delimiter that is rarest in prose. The label separator is chosen only as a last resort.
    """

    def fitting_rows(delimiter: str) -> int:
        return sum(len(cells) == width for cells in csv.reader(io.StringIO(head), delimiter=delimiter))

    others = [delimiter for delimiter in "\t|;," if delimiter != label_separator and fitting_rows(delimiter)]
    return max(others or "\t|;,", key=lambda delimiter: (fitting_rows(delimiter), delimiter in head))


def _first_records(head: str) -> tuple[str, list[tuple[int, list[str]]]]:
    """Split the top of a file without knowing its header. Return the delimiter, and each record by its line.

    The delimiter is the one that gives the most cells in rows of one width. It must split nearly every row
    from the first of those on, or else the file has one column.
    """

    def records(delimiter: str) -> list[tuple[int, list[str]]]:
        found, line, parser = [], 1, csv.reader(io.StringIO(head), delimiter=delimiter)
        with suppress(csv.Error):
            for cells in islice(parser, 2 * MAX_TITLE_ROWS):
                found.append((line, cells))
                line = parser.line_num + 1
        return found

    def regular_cells(delimiter: str) -> int:
        widths = [len(cells) for _, cells in records(delimiter) if cells]
        for width, rows in Counter(width for width in widths if width > 1).most_common(1):
            below = widths[widths.index(width) :]
            if 5 * below.count(1) <= len(below) and (rows > 1 or len(widths) == 1):
                return width * rows
        return 0

    delimiter = max(_NO_DELIMITER + "\t|;,", key=regular_cells)
    return delimiter, records(delimiter)


def _rows_below_header(lines: Lines, rules: ColumnRules, layout_hint: str) -> Rows:
    """Find the header and the delimiter, and yield the rows below the header.

    The header is the first row that has the required columns when it is split by any of the delimiters.
    """
    searches = {delimiter: HeaderSearch(rules) for delimiter in _DELIMITERS}
    unreadable, record_ends = None, 0
    numbers = possible_headers(rules)
    lines = islice(lines, numbers.start - 1, None)
    for number in numbers:
        lines, parses = _peek_record(lines)
        at = f"line {number}"
        if headers := [d for d, (cells, _) in parses.items() if searches[d].is_header(cells, at)]:
            delimiter = max(headers, key=lambda delimiter: len(parses[delimiter][0]))
            header, height = parses[delimiter]
            padded = f"{delimiter} " in "".join(line for _, line in islice(lines, height))
            if number > 1:
                yield Preamble()
            yield from table_rows(header, at, _Records(lines, delimiter, len(header), padded=padded), rules)
            return
        line = next(lines, (0, ""))[1]
        if not unreadable and reading.UNDECODABLE in line:
            unreadable = BadFileError(reading.UNDECODABLE_CAUSE, at)
        if not unreadable and not parses and number > record_ends:
            unreadable = BadFileError(_MISPLACED_QUOTE, at)
        # A line within a quoted cell need not be a valid record by itself.
        record_ends = max([record_ends, *(number + height - 1 for _, height in parses.values())])
    if unreadable or (search := closest_search(searches.values())).saw_cells:
        raise unreadable or search.failure(layout_hint)
    if rules.options.header_row or any(line.strip(f"{_DELIMITERS} ") for _, line in lines):
        raise no_header_error(rules)


def _peek_record(lines: Lines) -> tuple[Lines, dict[str, tuple[list[str], int]]]:
    """Parse the next record with each delimiter, without consuming it.

    Return an iterator that replaces `lines`, and a mapping from each delimiter that works to the record's
    cells and its number of lines.
    """
    lines, *copies = tee(lines, 1 + len(_DELIMITERS))
    parses = {}
    for delimiter, copy in zip(_DELIMITERS, copies, strict=True):
        ahead = (f"{line}\n" for _, line in islice(copy, MAX_TITLE_ROWS))
        records = csv.reader(ahead, delimiter=delimiter, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            parses[delimiter] = next(records, []), records.line_num
    return lines, parses


class _Records:
    """An iterator over the records below a header. After a malformed record, it resumes at the next line."""

    def __init__(self, lines: Lines, delimiter: str, width: int, *, padded: bool) -> None:
        self._lines = lines
        self._delimiter = delimiter if width > 1 else _NO_DELIMITER
        self._width = width
        #: Whether a space after the delimiter is padding. That is so if the header has such a space.
        self._padded = padded
        self._record_lines: list[tuple[int, str]] = []
        self._put_back: deque[tuple[int, str]] = deque()
        self._restart()

    def __iter__(self) -> "_Records":
        return self

    def __next__(self) -> tuple[list[str], str] | BadRow:
        while True:
            self._record_lines = []
            try:
                cells = next(self._reader)
            except csv.Error as error:
                return self._recover(error)
            # Blank lines are skipped, except in a table of one column, where they are empty rows.
            if self._width <= 1 or len(cells) > 1 or "".join(cells).strip():
                return self._record(cells)

    def _record(self, cells: list[str]) -> tuple[list[str], str] | BadRow:
        """Return a parsed record's cells and position, or a `BadRow` if its lines cannot be trusted."""
        at = f"line {self._record_lines[0][0]}"
        for _, line in self._record_lines:
            if reading.UNDECODABLE in line:
                return BadRow(reading.UNDECODABLE_CAUSE, at)
        if self._delimiter == "\t" and len(self._record_lines) > 1 and self._each_line_is_a_row():
            count = len(self._record_lines)
            return BadRow(f"a quote joins {count} lines that each look like a row: remove it", at)
        return list(map(reading.unguard, cells)), at

    def _each_line_is_a_row(self) -> bool:
        """Return whether each line of the current record has as many tabs as a whole row."""
        return self._width > 1 and all(line.count("\t") + 1 == self._width for _, line in self._record_lines)

    def _recover(self, error: csv.Error) -> tuple[list[str], str] | BadRow:
        """Handle a record that cannot be parsed: take its first line alone, and queue the others again."""
        self._put_back.extendleft(reversed(self._record_lines[1:]))
        del self._record_lines[1:]
        self._restart()
        number, line = self._record_lines[0]
        # Most programs that write TSV quote nothing, so a stray quote there is part of the text.
        if self._delimiter == "\t" and line.count("\t") + 1 == self._width:
            return self._record(line.split("\t"))
        if '\\"' in line:
            cause = Message('a quote is written \\" here, not "": give {option.backslash_escapes}')
            return BadRow(cause, f"line {number}")
        if "end of data" in str(error):
            return BadRow("a quote opens here and is never closed", f"line {number}")
        return BadRow(_MISPLACED_QUOTE, f"line {number}")

    def _restart(self) -> None:
        """Create a new parser, which has no state left from a malformed record."""
        self._reader = csv.reader(
            self._feed_lines(), delimiter=self._delimiter, skipinitialspace=self._padded, strict=True
        )

    def _feed_lines(self) -> Iterator[str]:
        """Yield lines to the parser, and keep those of the current record."""
        length = 0
        while line := (self._put_back.popleft() if self._put_back else next(self._lines, None)):
            length = (length if self._record_lines else 0) + len(line[1]) + 1
            self._record_lines.append(line)
            if length > reading.MAX_ROW_LENGTH:
                at = f"line {self._record_lines[0][0]}"
                raise BadFileError(f"{reading.ROW_TOO_LONG}; is a quote left open?", at)
            yield line[1] + "\n"

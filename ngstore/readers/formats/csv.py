"""CSV and TSV."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import tee

from ngstore.readers.columns import ColumnRules
from ngstore.readers.decoding import (
    MAX_ROW_LENGTH,
    ROW_TOO_LONG,
    UNDECODABLE,
    UNDECODABLE_CAUSE,
    numbered_lines,
)
from ngstore.readers.formats.header import MAX_TITLE_ROWS, HeaderSearch, likeliest, table_rows
from ngstore.readers.formulas import unguard
from ngstore.readers.rows import BadFileError, BadRow, Preamble, Rows

DELIMITERS = ",;\t|"
# A file of one column has no delimiter, and its commas are text. Decoded text never holds this character.
_NO_DELIMITER = "\udffe"


def delimited_rows(chunks: Iterable[str], rules: ColumnRules) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_LENGTH))
    if found := _find_header(numbered_lines(chunks), rules):
        records, header, at = found
        if at != "line 1":
            yield Preamble()
        yield from table_rows(header, at, records, rules)


class _Records:
    """The records of a file under one delimiter. After a broken record it goes on at the next line."""

    def __init__(self, lines: Iterator[tuple[int, str]], delimiter: str) -> None:
        self._lines = lines
        self._delimiter = delimiter
        self._taken: list[tuple[int, str]] = []
        self._put_back: deque[tuple[int, str]] = deque()
        self._width = 0
        # Until the header shows otherwise, a space after the delimiter is taken for padding.
        self._padded = True
        self._restart()

    def follow_header(self, width: int) -> None:
        self._width = width
        self._padded = f"{self._delimiter} " in self._taken[0][1]
        if width == 1:
            self._delimiter = _NO_DELIMITER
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
        if "end of data" in str(error):
            return BadRow("a quote opens here and is never closed", f"line {number}")
        cure = 'a quoted cell must end with its quote, and a quote inside it is written ""'
        return BadRow(f"a quote is out of place: {cure}", f"line {number}")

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

    def close(self) -> None:
        """Lets go of this reading's place in the file, for which every later line would be kept."""
        self._lines = iter(())


def _find_header(
    lines: Iterator[tuple[int, str]], rules: ColumnRules
) -> tuple[_Records, list[str], str] | None:
    """The delimiter is the one under which a row names the columns that are needed."""
    readings = {
        _Records(copy, delimiter): HeaderSearch(rules)
        for copy, delimiter in zip(tee(lines, len(DELIMITERS)), DELIMITERS, strict=True)
    }
    first_bad = None
    for _ in range(MAX_TITLE_ROWS + 1):
        headers = []
        for records, search in readings.items():
            record = next(records, None)
            if isinstance(record, BadRow):
                first_bad = first_bad or record
            elif record and search.is_header(*record):
                headers.append((records, *record))
        if headers:
            chosen, header, at = max(headers, key=lambda found: len(found[1]))
            for records in readings.keys() - {chosen}:
                records.close()
            chosen.follow_header(len(header))
            return chosen, header, at
    search = likeliest(readings.values())
    if first_bad and (first_bad.cause == UNDECODABLE_CAUSE or not search.saw_cells):
        raise BadFileError(*first_bad)
    if search.saw_cells:
        raise search.failure()
    if any(isinstance(rest, BadRow) or "".join(rest[0]).strip() for rest in next(iter(readings))):
        raise BadFileError(f"there is no header in the first {MAX_TITLE_ROWS + 1} rows")
    return None

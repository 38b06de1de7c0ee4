"""Finds the header of a CSV file or a worksheet, which may be below a title, and reads the rows under it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ngstore.api import BadFileError, BadRow, ColumnError, ColumnRules, Message, Row, Rows, reading

MAX_TITLE_ROWS = 30


class HeaderSearch:
    """A search for a table's header, which is offered the first rows one at a time."""

    def __init__(self, rules: ColumnRules) -> None:
        self._rules = rules
        self._widest = self._filled_rows = 0
        self._widths: Counter[int] = Counter()
        #: The rejected row that came closest to being a header: its rank, its filled cells and its position.
        self._best_row: tuple[tuple[int, int], list[str], str] = ((0, 0), [], "")

    def is_header(self, cells: Sequence[str], at: str) -> bool:
        """Return whether this row is the header. If it is not, remember it for the error message."""
        names = [cell.strip() for cell in cells if cell.strip()]
        if not names:
            return False
        self._widths[len(cells)] += 1
        offered = self._rules.with_paths(reading.distinct_names([cell.strip() for cell in cells]))
        roles = self._rules.count_roles(offered)
        # A data row may contain a word such as "message" too, but it is no wider than the rows above it.
        stands_out = roles > 1 or len(names) > self._widest or self._widest == self._filled_rows == 1
        if stands_out and not self._rules.missing_column_error(offered):
            return True
        rank = (roles if stands_out else 0, min(len(names), 2))
        if rank > self._best_row[0]:
            self._best_row = (rank, names, at)
        self._widest = max(self._widest, len(names))
        self._filled_rows += 1
        return False

    @property
    def saw_cells(self) -> bool:
        """Whether any rejected row had a filled cell."""
        return self._filled_rows > 0

    @property
    def closeness(self) -> tuple[int, int]:
        """A sort key for how close this search came to finding a header.

        It is the number of column roles in the best row, then the most cells in rows of any one width.
        """
        cells = (rows * width for width, rows in self._widths.items() if width > 1)
        return self._best_row[0][0], max(cells, default=0)

    def failure(self, layout_hint: str = "") -> ColumnError:
        """Return the error that says which column the best row lacks.

        `layout_hint` is added if that row does not look like a header at all.
        """
        (roles, _), names, at = self._best_row
        error = self._rules.missing_column_error(self._rules.with_paths(names))
        message = error.message if error else "there is no header"
        if not roles:
            template = "{cause}. If this row is data, name the columns with {option.columns}{hint}"
            message = Message(template, cause=message, hint=layout_hint)
        return ColumnError(message, at, parameter=error.parameter if error else None)


def possible_headers(rules: ColumnRules) -> range:
    """Return the numbers of the rows that may be the header."""
    chosen = rules.options.header_row
    return range(chosen, chosen + 1) if chosen else range(1, MAX_TITLE_ROWS + 2)


def no_header_error(rules: ColumnRules, where: str = "") -> BadFileError:
    """Return the error for a table in which all of the possible headers are blank."""
    if not (chosen := rules.options.header_row):
        return BadFileError(f"there is no header in the first {MAX_TITLE_ROWS + 1} rows", where)
    message = Message("row {row} is empty, so it cannot be the {option.header_row}", row=chosen)
    return ColumnError(message, where, parameter="header_row")


def closest_search(searches: Iterable[HeaderSearch]) -> HeaderSearch:
    """Return the failed search that came closest to a header, since its error describes the file best."""
    return max(searches, key=lambda search: search.closeness)


def table_rows(
    header: list[str], header_at: str, records: Iterable[tuple[list[str], str] | BadRow], rules: ColumnRules
) -> Rows:
    """Check a header, and yield a row for each record below it.

    A record is a list of cells with its position. One that does not fit the header becomes a `BadRow`.
    """
    names = [cell.strip() for cell in header]
    try:
        rules.require(rules.with_paths(reading.distinct_names(names)))
        # A user who has chosen the text columns of a whole table can tell repeated headers apart.
        is_chosen = rules.options.keep_all and rules.options.text_columns
        layout = rules.layout(reading.distinct_names(names) if is_chosen else names)
    except ColumnError as error:
        raise error.found_at(header_at) from None
    names, width = reading.distinct_names(names), len(names)
    unnamed = _unnamed_positions(header, names, rules)
    needed = max((names.index(name) + 1 for name in layout.texts), default=0)
    for record in records:
        if isinstance(record, BadRow):
            yield record
            continue
        cells, at = record
        # Concatenated exports repeat their header.
        if width > 1 and cells and cells[0].lstrip("\ufeff") == header[0] and cells[1:] == header[1:]:
            continue
        if len(cells) != width:
            if "".join(cells[width:]).strip() or (len(cells) < needed and "".join(cells).strip()):
                cure = "put quotes around a cell that holds the delimiter or a line break"
                yield BadRow(f"the header has {width} cells and this row has {len(cells)}; {cure}", at)
                continue
            cells = cells[:width] + [""] * (width - len(cells))
        if unnamed and (spilled := [names[position] for position in unnamed if cells[position].strip()]):
            yield BadRow(_spilled_message(spilled), at)
        else:
            yield Row(dict(zip(names, cells, strict=True)), at)


def _unnamed_positions(header: list[str], names: list[str], rules: ColumnRules) -> list[int]:
    """Return the positions of the columns that have a blank header and that no option names.

    Those left of the first named column do not count, because pandas writes row numbers there.
    """
    if rules.options.keep_all or rules.needs.preview:
        return []
    asked = reading.matching(
        names, rules.effective_options(names).named_columns + rules.options.ignore_columns
    )
    first = next((position for position, cell in enumerate(header) if cell.strip()), 0)
    return [x for x in range(first, len(header)) if not header[x].strip() and names[x] not in asked]


def _spilled_message(names: list[str]) -> Message:
    """Describe a row that has text under a blank header."""
    return Message(
        "a cell under a blank header is filled, as when a text is split at its commas. Put quotes around the "
        "text or give the column a header; or keep {names} by naming each with {option.text_columns}, "
        "after the text's own column, or with {option.keep_columns}",
        names=reading.listed(names),
    )

"""What CSV files and worksheets share: a header, perhaps below a title, and rows of cells under it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ngstore.readers.columns import ColumnRules, listed, matching
from ngstore.readers.rows import BadRow, ColumnError, Row, Rows

MAX_TITLE_ROWS = 30
DELIMITERS = ",;\t|"


class HeaderSearch:
    """Is shown the first rows of a table one by one, and says which is the header."""

    def __init__(self, rules: ColumnRules) -> None:
        self._rules = rules
        self._widest = self._filled_rows = 0
        self._widths: Counter[int] = Counter()
        self._likeliest: tuple[tuple[int, int], list[str], str] = ((0, 0), [], "")

    def is_header(self, cells: Sequence[str], at: str) -> bool:
        names = [cell.strip() for cell in cells if cell.strip()]
        if not names:
            return False
        self._widths[len(cells)] += 1
        offered = self._rules.with_paths(distinct([cell.strip() for cell in cells]))
        parts = self._rules.parts_named(offered)
        # A row of data may hold the word "message" too, but it is no wider than the rows above it.
        stands_out = parts > 1 or len(names) > self._widest or self._widest == self._filled_rows == 1
        if stands_out and not self._rules.missing(offered):
            return True
        rank = (parts if stands_out else 0, min(len(names), 2))
        if rank > self._likeliest[0]:
            self._likeliest = (rank, names, at)
        self._widest = max(self._widest, len(names))
        self._filled_rows += 1
        return False

    @property
    def saw_cells(self) -> bool:
        return self._filled_rows > 0

    @property
    def closeness(self) -> tuple[int, int]:
        """How near the likeliest row came to being a header, and the cells in its most equally wide rows."""
        cells = (rows * width for width, rows in self._widths.items() if width > 1)
        return self._likeliest[0][0], max(cells, default=0)

    def failure(self, other_layout: str = "") -> ColumnError:
        (parts, _), names, at = self._likeliest
        hint = "" if parts else f". If this row is data, name the columns with `columns`{other_layout}"
        error = self._rules.missing(self._rules.with_paths(names))
        return ColumnError(f"{error}{hint}", at, parameter=error.parameter if error else None)


def likeliest(searches: Iterable[HeaderSearch]) -> HeaderSearch:
    """Of several readings of one file, the one whose failure describes it best."""
    return max(searches, key=lambda search: search.closeness)


def table_rows(
    header: list[str], header_at: str, records: Iterable[tuple[list[str], str] | BadRow], rules: ColumnRules
) -> Rows:
    names = [cell.strip() for cell in header]
    try:
        rules.require(rules.with_paths(distinct(names)))
        layout = rules.layout(names)
    except ColumnError as error:
        raise error.found_at(header_at) from None
    names, width = distinct(names), len(names)
    unnamed = _unnamed(header, names, rules)
    needed = max((names.index(name) + 1 for name in layout.texts), default=0)
    for record in records:
        if isinstance(record, BadRow):
            yield record
            continue
        cells, at = record
        # Exports that are joined end to end repeat their header.
        if width > 1 and cells and [cells[0].lstrip("\ufeff"), *cells[1:]] == header:
            continue
        if len(cells) != width:
            if "".join(cells[width:]).strip() or (len(cells) < needed and "".join(cells).strip()):
                cure = "put quotes around a cell that holds the delimiter or a line break"
                yield BadRow(f"the header has {width} cells and this row has {len(cells)}; {cure}", at)
                continue
            cells = cells[:width] + [""] * (width - len(cells))
        if spilled := [names[position] for position in unnamed if cells[position].strip()]:
            yield BadRow(_spilled(spilled), at)
        else:
            yield Row(dict(zip(names, cells, strict=True)), at)


def _unnamed(header: list[str], names: list[str], rules: ColumnRules) -> list[int]:
    """The columns with no name that nothing asks for. Those on the left are row numbers, as pandas writes."""
    asked = matching(names, rules.filled(names).named_columns)
    first = next((position for position, cell in enumerate(header) if cell.strip()), 0)
    return [x for x in range(first, len(header)) if not header[x].strip() and names[x] not in asked]


def _spilled(names: list[str]) -> str:
    return (
        "a cell under a blank header is filled, as when a text is split at its commas. Put quotes around the "
        f"text or give the column a header; or keep {listed(names)} by naming each with `text_columns`, "
        "after the text's own column, or with `keep_columns`"
    )


def distinct(names: list[str]) -> list[str]:
    """Nameless and repeated columns get names of their own, so that all of them can be given back."""
    taken: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = name or f"column {position}"
        while name in taken:
            name = f"{name} ({position})"
        taken[name] = None
    return list(taken)

"""The `ngstore preview` command."""

from collections.abc import Iterator
from typing import Annotated

from ngstore.cli.options import Connection, Reading
from ngstore.cli.output import Output, table
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.parameters import Argument
from ngstore.core.documents import excerpt
from ngstore.report.text import visible
from ngstore.results import Preview


def preview(
    connection: Connection,
    out: Output,
    reading: Reading,
    path: Annotated[str, Argument(metavar="PATH", help="A file that `train` can read.")],
) -> None:
    """Show a file's sheets and first rows, and guess what each column holds.

    ngstore preview tickets.csv
    """
    spare_inputs(out.output, [path])
    found = connection.store().preview(path, options=reading.options)
    out.one(found, lambda: _described(found), found.columns)


def _described(found: Preview) -> Iterator[str]:
    """Yield the lines that say where a file's table is, and what its columns hold."""
    if found.sheets:
        yield visible(f"Sheet: {found.sheet} (of {', '.join(found.sheets)})")
    if found.header_row is not None:
        yield f"Header row: {found.header_row or 'none'}"
    yield from table(
        {"column": x.name, "role": x.role, "first values": " | ".join(excerpt(v, 25) for v in x.values[:3])}
        for x in found.columns
    )

"""The `ngstore tokens` command."""

from typing import Annotated

from ngstore.cli.options import Connection, NgramLength, UnitOption
from ngstore.cli.output import Output
from ngstore.cli.parameters import Option


def tokens(
    connection: Connection,
    out: Output,
    text: Annotated[str, Option("--text", "-t", metavar="TEXT", help="Any text.")],
    unit: UnitOption = "word",
    n: NgramLength = 1,
) -> None:
    """Show what a unit makes of a text. It needs no store.

    ngstore tokens --unit prefix5:casing=turkish --text "Kargom hâlâ gelmedi"
    """
    found = connection.store().tokens(text, unit=unit, n=n)
    rows = ({"position": position, "token": token} for position, token in enumerate(found))
    out.rows(rows, ["position", "token"], table=lambda row: row | {"token": f'"{row["token"]}"'})

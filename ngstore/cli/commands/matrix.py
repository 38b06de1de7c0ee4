"""`ngstore matrix`"""

from typing import Annotated

from typer import Option

from ngstore.cli.options import Connection, NgramLength, UnitOption, Where
from ngstore.cli.output import Format, Output, Row

_OWN_COLUMNS = ["id", "labels"]


def matrix(
    connection: Connection,
    out: Output,
    unit: UnitOption = "word",
    n: NgramLength = 1,
    top: Annotated[int, Option(min=1, metavar="K", help="How many of the most frequent n-grams.")] = 100,
    values: Annotated[str, Option(metavar="count|frequency|z", help="What a cell holds.")] = "count",
    where: Where = None,
) -> None:
    """Write the documents by the corpus's most frequent n-grams, as a wide table.

    ngstore matrix --unit word --top 300 --values z --output words.csv
    """
    store = connection.store()
    found = store.matrix(unit=unit, n=n, top=top, values=values, where=where)
    nested = out.chosen() in (Format.json, Format.jsonl)
    # No n-gram is spelt with a backslash before these letters.
    names = [f"\\{x}" if x in _OWN_COLUMNS and not nested else x for x in found.ngrams]

    def row(place: int) -> Row:
        cells = dict(zip(names, found.values[place].tolist(), strict=True))
        return {"id": found.ids[place], "labels": found.labels[place]} | (
            {"counts": cells} if nested else cells
        )

    out.as_private_as(store).rows(map(row, range(len(found.ids))), _OWN_COLUMNS)

"""The `ngstore matrix` command."""

from typing import Annotated

from ngstore.cli.options import Connection, NgramLength, UnitOption, Where
from ngstore.cli.output import Format, Output, Row
from ngstore.cli.parameters import Option

_FIXED_COLUMNS = ["id", "labels"]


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
    # An n-gram with the name of a fixed column gets a backslash, which no other n-gram has there.
    names = [f"\\{x}" if x in _FIXED_COLUMNS and not nested else x for x in found.ngrams]

    def row(index: int) -> Row:
        cells = dict(zip(names, found.values[index].tolist(), strict=True))
        fixed = {"id": found.ids[index], "labels": found.labels[index]}
        return {**fixed, "counts": cells} if nested else {**fixed, **cells}

    out.as_private_as(store).rows(map(row, range(len(found.ids))), _FIXED_COLUMNS)

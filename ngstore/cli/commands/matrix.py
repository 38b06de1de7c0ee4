"""The `ngstore matrix` command."""

from collections.abc import Iterable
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
    rows: Iterable[Row] = found
    if out.chosen() in (Format.json, Format.jsonl):
        rows = (
            {"id": id_, "labels": labels, "counts": dict(zip(found.ngrams, cells.tolist(), strict=True))}
            for id_, labels, cells in zip(found.ids, found.labels, found.values, strict=True)
        )
    out.as_private_as(store).rows(rows, _FIXED_COLUMNS)

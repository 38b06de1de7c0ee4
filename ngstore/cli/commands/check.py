"""The `ngstore check` command."""

from collections.abc import Iterator
from typing import Annotated

from click.exceptions import Exit

from ngstore.cli.options import Parallel
from ngstore.cli.output import Output, table
from ngstore.cli.parameters import Option


def check(
    connection: Parallel,
    out: Output,
    repair: Annotated[
        bool, Option("--repair", help="Rebuild from the documents if anything differs.")
    ] = False,
) -> None:
    """Recount from the documents and name any difference. Exits with 1 if one remains.

    ngstore check --repair
    """
    differences = connection.store().check(repair=repair)

    def describe() -> Iterator[str]:
        yield from table(differences)
        if not differences:
            yield "The store agrees with a recount of its documents."
        elif repair:
            yield "Rebuilt from the documents."
        else:
            yield "`ngstore check --repair` rebuilds from the documents."

    result = {"ok": not differences, "repaired": repair and bool(differences), "differences": differences}
    out.one(result, describe)
    if differences and not repair:
        raise Exit(1)

"""Commands that verify, upgrade and copy a store."""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Exit, Option

from ngstore.cli.options import Place, Work, expanded, group
from ngstore.cli.output import Output, table
from ngstore.cli.terminal import say

app = group()
db = group("db", "Upgrade, copy or compact a store.")
app.add_typer(db)


@app.command()
@expanded
def check(
    work: Work,
    out: Output,
    repair: Annotated[
        bool, Option("--repair", help="Rebuild from the documents if anything differs.")
    ] = False,
) -> None:
    """Recount from the documents and name any difference. Exits with 1 if one remains."""
    differences = work.store().check(repair=repair)

    def describe() -> Iterator[str]:
        yield from table(differences)
        cure = (
            "Rebuilt from the documents."
            if repair
            else "`ngstore check --repair` rebuilds from the documents."
        )
        yield cure if differences else "The store agrees with a recount of its documents."

    result = {"ok": not differences, "repaired": repair and bool(differences), "differences": differences}
    out.one(result, describe)
    if differences and not repair:
        raise Exit(1)


@db.command()
@expanded
def upgrade(place: Place, out: Output) -> None:
    """Migrate a store to this release's format, all or nothing."""
    before, after = place.store().upgrade()
    message = (
        f"Upgraded from format {before} to {after}." if before != after else f"Already at format {after}."
    )
    out.one({"before": before, "after": after}, lambda: [message])


@db.command()
@expanded
def compact(place: Place, out: Output) -> None:
    """Rewrite a store without its free space, and without any remnant of removed text."""
    size = place.store().compact()
    out.one({"bytes": size}, lambda: [f"The store now takes {size / 1e6:,.1f} MB."])


@db.command()
@expanded
def copy(
    place: Place, target: Annotated[str, Argument(metavar="PATH|URL", help="A place with no store.")]
) -> None:
    """Copy the store at --db, runs included, between SQLite and Postgres. It never overwrites one."""
    place.store().copy(target)
    say("Copied the store.")

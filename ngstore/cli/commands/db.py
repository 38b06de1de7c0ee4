"""The `ngstore db` command."""

from typing import Annotated

from ngstore.cli.options import Connection
from ngstore.cli.output import Output
from ngstore.cli.parameters import Argument
from ngstore.cli.plumbing import group, subcommand
from ngstore.cli.terminal import say

app = group("db", "Upgrade, copy or compact a store.")


@subcommand(app)
def upgrade(connection: Connection, out: Output) -> None:
    """Migrate a store to this release's format, all or nothing.

    ngstore db upgrade
    """
    before, after = connection.store().upgrade()
    message = (
        f"Upgraded from format {before} to {after}." if before != after else f"Already at format {after}."
    )
    out.one({"before": before, "after": after}, lambda: [message])


@subcommand(app)
def compact(connection: Connection, out: Output) -> None:
    """Rewrite a store without its free space, and without any remnant of removed text.

    ngstore db compact
    """
    size = connection.store().compact()
    out.one({"bytes": size}, lambda: [f"The store now takes {size / 1e6:,.1f} MB."])


@subcommand(app)
def copy(
    connection: Connection,
    target: Annotated[str, Argument(metavar="PATH|URL", help="A place with no store.")],
) -> None:
    """Copy the store at --db, runs included, between SQLite and Postgres. It never overwrites one.

    ngstore db copy backup.db
    """
    connection.store().copy(target)
    say("Copied the store.")

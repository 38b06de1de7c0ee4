"""The `ngstore sql` command."""

from typing import Annotated

from click import BadParameter

from ngstore.cli.options import Connection
from ngstore.cli.output import Output
from ngstore.cli.parameters import Argument, Option


def sql(
    connection: Connection,
    out: Output,
    query: Annotated[str, Argument(help="One read-only statement.")],
    parameter: Annotated[
        list[str] | None,
        Option("--parameter", "-p", metavar="NAME=VALUE", help="For :NAME. May be repeated."),
    ] = None,
) -> None:
    """Query the views. The query can change nothing.

    ngstore sql "select * from categories"
    """
    if not all("=" in pair for pair in parameter or ()):
        raise BadParameter("write it as NAME=VALUE", param_hint="--parameter")
    from ngstore.storage.backends.parameters import Untyped

    store = connection.store()
    pairs = (pair.split("=", 1) for pair in parameter or ())
    rows = store.sql(query, {name: Untyped(value) for name, value in pairs})
    out.as_private_as(store).rows(rows, rows.columns)

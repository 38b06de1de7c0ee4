"""`ngstore category`"""

from typing import Annotated

from typer import Argument, BadParameter, Option

from ngstore.cli.options import Connection
from ngstore.cli.output import Output
from ngstore.cli.plumbing import group, subcommand
from ngstore.cli.summaries import show_update

app = group("category", "List, rename, merge or remove categories.")


@subcommand(app, "list")
def list_categories(connection: Connection, out: Output) -> None:
    """List the categories, with their numbers of documents.

    ngstore category list
    """
    out.rows(connection.store().categories(), ["name", "documents"])


@subcommand(app)
def rename(connection: Connection, out: Output, name: str, new_name: str) -> None:
    """Rename a category. An input's old label then leads to the new name.

    ngstore category rename technical bugs
    """
    show_update(out, connection.store().rename_category(name, new_name))


@subcommand(app)
def merge(
    connection: Connection,
    out: Output,
    names: Annotated[
        list[str],
        Argument(metavar="NAME...", help="Categories. Without --into, the last takes in the others."),
    ],
    into: Annotated[str | None, Option(help="The category, old or new, that they become.")] = None,
) -> None:
    """Make one category of several.

    ngstore category merge refunds invoices --into billing
    """
    if into is None and len(names) < 2:
        raise BadParameter("name at least two categories, or give --into")
    show_update(out, connection.store().merge_categories(names, into))


@subcommand(app, "remove")
def remove_category(connection: Connection, out: Output, name: str) -> None:
    """Take a label from its documents, and erase those that have no other.

    ngstore category remove other
    """
    show_update(out, connection.store().remove_category(name))

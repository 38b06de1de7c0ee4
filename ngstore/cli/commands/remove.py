"""The `ngstore remove` command."""

from typing import Annotated

from click import BadParameter

from ngstore.cli.filters import Filters, Words
from ngstore.cli.options import Changing, Connection, Reading, Where
from ngstore.cli.output import Output
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.parameters import Argument, Option
from ngstore.cli.summaries import remark, show_update


def remove(
    connection: Connection,
    out: Output,
    reading: Reading,
    changing: Changing,
    filters: Filters,
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="Documents' ids.")] = None,
    file: Annotated[
        str | None, Option(metavar="PATH", help="A table of ids, or one id on each line.")
    ] = None,
    where: Where = None,
    search: Words = None,
    missing_ok: Annotated[
        bool, Option("--missing-ok", help="Accept unknown ids, and keep them out too.")
    ] = False,
) -> None:
    """Erase documents, with their saved predictions and inbox texts. They stay out of later inputs.

    ngstore remove --file erasure-requests.txt --missing-ok
    """
    found = filters.selection(search)
    if bool(ids) + bool(file) + (where is not None) + bool(found) != 1:
        raise BadParameter("give ids, --file or --where, or else a search")
    spare_inputs(out.output, [file or ""])
    store = connection.store()
    settings = changing.arguments
    if file:
        del settings["yes"]  # No guard asks about documents that the user has named by id.
        removal = store.remove_from(file, reading.options, missing_ok=missing_ok, **settings)
    else:
        removal = store.remove(found or ids or [], where=where, missing_ok=missing_ok, **settings)
    marked = 0 if changing.dry_run else removal.missing
    show_update(out, removal, remark(marked, "Marked {} that no document had, to stay out.", "id"))

"""`ngstore remove`"""

from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from ngstore.cli import terminal
from ngstore.cli.options import Author, Connection, DryRun, NoCompact, Reading, Where, Yes
from ngstore.cli.output import Output
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.summaries import remark, show_update


def remove(
    connection: Connection,
    out: Output,
    reading: Reading,
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="Documents' ids.")] = None,
    file: Annotated[
        str | None, Option(metavar="PATH", help="A table of ids, or one id on each line.")
    ] = None,
    where: Where = None,
    missing_ok: Annotated[
        bool, Option("--missing-ok", help="Accept unknown ids, and keep them out too.")
    ] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    author: Author = None,
    no_compact: NoCompact = False,
) -> None:
    """Erase documents, with their saved predictions and inbox texts. They stay out of later inputs.

    ngstore remove --file erasure-requests.txt --missing-ok
    """
    if bool(ids) + bool(file) + (where is not None) != 1:
        raise BadParameter("give ids, --file or --where")
    spare_inputs(out.output, [file or ""])
    store = connection.store()
    settings: dict[str, Any] = {
        "missing_ok": missing_ok,
        "author": author,
        "compact": not no_compact,
        "dry_run": dry_run,
    }
    removal = (
        store.remove_from(file, reading.options, **settings)
        if file
        else store.remove(ids or [], where=where, yes=yes or terminal.confirm, **settings)
    )
    show_update(
        out,
        removal,
        remark(removal.missing * (not dry_run), "Marked {} that no document had, to stay out.", "id"),
    )

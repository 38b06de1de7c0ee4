"""The `ngstore relabel` command."""

from typing import Annotated, Any

from click import BadParameter

from ngstore.cli import terminal
from ngstore.cli.options import Author, Connection, DryRun, Reading, Where, Yes
from ngstore.cli.output import Output
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.parameters import Argument, Option
from ngstore.cli.summaries import remark, show_update


def relabel(
    connection: Connection,
    out: Output,
    reading: Reading,
    document: Annotated[
        str | None, Argument(metavar="[ID]", help="Of a document or an inbox text. Not with --where.")
    ] = None,
    labels: Annotated[
        list[str] | None, Argument(metavar="[LABEL]...", help="All of its labels from now on.")
    ] = None,
    file: Annotated[
        str | None, Option(metavar="PATH", help="Any sheet of ids and labels, such as audit's.")
    ] = None,
    where: Where = None,
    replacing: Annotated[
        str | None,
        Option(metavar="CATEGORY", help="With --where: replace only this label, to split its category."),
    ] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    author: Author = None,
) -> None:
    """Correct or confirm a document's labels. They stay until the input's own labels change.

    ngstore relabel t002 account
    """
    settings: dict[str, Any] = {"dry_run": dry_run, "yes": yes or terminal.confirm, "author": author}
    if where is not None and document and not file:
        done = connection.store().relabel(
            [document, *(labels or ())], where=where, replacing=replacing, **settings
        )
    elif where is not None or replacing:
        raise BadParameter("give --where and the labels, with no id or file")
    elif file and not document:
        spare_inputs(out.output, [file])
        done = connection.store().relabel_from(file, reading.options, **settings)
    elif document and labels and not file:
        done = connection.store().relabel({document: labels}, **settings)
    else:
        raise BadParameter("give an id and its labels, or --file")
    show_update(
        out,
        done,
        remark(done.confirmed, "Confirmed the labels of {}, which `audit` no longer lists.", "document"),
        remark(done.stale, "Skipped {} whose document has changed since the sheet was written.", "row"),
    )

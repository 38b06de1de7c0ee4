"""The `ngstore relabel` command."""

from typing import Annotated, Any

from click import BadParameter

from ngstore.cli import terminal
from ngstore.cli.filters import Filters, Words
from ngstore.cli.options import Author, Connection, DryRun, Reading, Where, Yes
from ngstore.cli.output import Output
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.parameters import Argument, Option
from ngstore.cli.summaries import remark, show_update


def relabel(
    connection: Connection,
    out: Output,
    reading: Reading,
    filters: Filters,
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
    search: Words = None,
    add: Annotated[
        str | None, Option(metavar="LABEL", help="Add this label to the ID, or to what a search finds.")
    ] = None,
    remove: Annotated[
        str | None, Option(metavar="LABEL", help="Remove this label. With --add, replace it.")
    ] = None,
    only: Annotated[bool, Option("--only", help="With --add: keep no other label.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    author: Author = None,
) -> None:
    """Correct or confirm a document's labels. They stay until the input's own labels change.

    ngstore relabel t002 account
    """
    settings: dict[str, Any] = {"dry_run": dry_run, "yes": yes or terminal.confirm, "author": author}
    found = filters.selection(search)
    if found or only or add is not None or remove is not None:
        if bool(found) == bool(document) or labels or file or replacing or where is not None:
            raise BadParameter("give one id or a search, and name the labels with --add or --remove")
        which = found or document or ""
        done = connection.store().change_label(which, add=add, remove=remove, only=only, **settings)
    elif where is not None and document and not file:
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

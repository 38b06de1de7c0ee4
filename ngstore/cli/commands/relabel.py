"""`ngstore relabel`"""

from typing import Annotated

from typer import Argument, BadParameter, Option

from ngstore.cli.options import Connection, Reading
from ngstore.cli.output import Output
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.summaries import show_update


def relabel(
    connection: Connection,
    out: Output,
    reading: Reading,
    document: Annotated[str | None, Argument(metavar="[ID]", help="A document's id.")] = None,
    labels: Annotated[
        list[str] | None, Argument(metavar="[LABEL]...", help="All of its labels from now on.")
    ] = None,
    file: Annotated[
        str | None, Option(metavar="PATH", help="Any sheet of ids and labels, such as audit's.")
    ] = None,
) -> None:
    """Correct a document's labels. The correction stays until the input's own labels change.

    ngstore relabel t002 account
    """
    if file and not document:
        spare_inputs(out.output, [file])
        show_update(out, connection.store().relabel_from(file, reading.options))
    elif document and labels and not file:
        show_update(out, connection.store().relabel({document: labels}))
    else:
        raise BadParameter("give an id and its labels, or --file")

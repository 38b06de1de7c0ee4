"""The `ngstore history` command."""

from typing import Annotated

from ngstore.cli.options import Connection
from ngstore.cli.output import Output
from ngstore.cli.parameters import Option
from ngstore.results import LabelChange, Revision


def history(
    connection: Connection,
    out: Output,
    document: Annotated[str | None, Option(metavar="ID", help="List who gave and took its labels.")] = None,
) -> None:
    """List the revisions, or the changes to one document's labels.

    ngstore history --document t002
    """
    if document is None:
        out.rows(connection.store().history(), Revision)
    else:
        out.rows(connection.store().document_history(document), LabelChange)

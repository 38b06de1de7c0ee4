"""`ngstore remove`"""

from typing import Annotated

from typer import Argument

from ngstore.cli.options import Connection
from ngstore.cli.output import Output
from ngstore.cli.summaries import show_update


def remove(
    connection: Connection,
    out: Output,
    ids: Annotated[list[str], Argument(metavar="ID...", help="Documents' ids.")],
) -> None:
    """Erase documents. They stay out when an input brings them again.

    ngstore remove t001 t002
    """
    show_update(out, connection.store().remove(ids))

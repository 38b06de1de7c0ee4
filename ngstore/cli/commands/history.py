"""`ngstore history`"""

from ngstore.cli.options import Connection
from ngstore.cli.output import Output


def history(connection: Connection, out: Output) -> None:
    """List the revisions.

    ngstore history --format csv
    """
    out.rows(connection.store().history(), ["id", "created_at", "command", "added", "changed", "removed"])

"""`ngstore sql`"""

from typing import Annotated

from typer import Argument

from ngstore.cli.options import Connection
from ngstore.cli.output import Output


def sql(
    connection: Connection, out: Output, query: Annotated[str, Argument(help="One read-only statement.")]
) -> None:
    """Query the views. The query can change nothing.

    ngstore sql "select * from categories"
    """
    store = connection.store()
    rows = store.sql(query)
    out.as_private_as(store).rows(rows, rows.columns)

"""`ngstore audit`"""

from typing import Annotated

from typer import Option

from ngstore.cli.options import Connection, ModelOption
from ngstore.cli.output import Output


def audit(
    connection: Connection,
    out: Output,
    model: ModelOption = None,
    top: Annotated[int | None, Option(min=1, help="Only the most suspect. Default: all.")] = None,
) -> None:
    """List stored documents whose label is probably wrong. After review, `relabel --file` takes the list.

    ngstore audit --top 50 --output review.csv
    """
    columns = ["id", "label", "current_labels", "confidence", "suspicion", "excerpt"]
    store = connection.store()
    out.as_private_as(store).rows(store.audit(model=model, top=top), columns)

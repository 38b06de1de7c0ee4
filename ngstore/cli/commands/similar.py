"""The `ngstore similar` command."""

from typing import Annotated

from click import BadParameter

from ngstore.cli.options import Connection
from ngstore.cli.output import Output
from ngstore.cli.parameters import Option
from ngstore.core.documents import excerpt
from ngstore.results import Similar


def similar(
    connection: Connection,
    out: Output,
    text: Annotated[str | None, Option("--text", "-t", metavar="TEXT", help="A query, or any text.")] = None,
    document: Annotated[str | None, Option(metavar="ID", help="A stored text instead.")] = None,
    model: Annotated[
        str | None, Option("--model", "-m", metavar="MODEL", help="Rank by its measure or its encoder.")
    ] = None,
    encoder: Annotated[bool, Option("--encoder", help="Rank by the encoder that the store keeps.")] = False,
    unit: Annotated[str | None, Option("--unit", metavar="UNIT", help="Default: char.")] = None,
    n: Annotated[
        int | None, Option("--n", "-n", min=1, help="Default: 5; 2 for Chinese; 1 for words.")
    ] = None,
    top: Annotated[int, Option(min=1, help="How many to list.")] = 10,
) -> None:
    """List the stored documents that are nearest to a text.

    ngstore similar --text "charged twice for one order"
    """
    if (text is None) == (document is None):
        raise BadParameter("give --text or --document")
    store = connection.store()
    found = store.similar(text, document=document, model=model, encoder=encoder, unit=unit, n=n, top=top)
    out.as_private_as(store).rows(
        found, Similar, table=lambda x: vars(x) | {"excerpt": excerpt(x.excerpt, 70)}
    )

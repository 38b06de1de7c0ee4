"""The `ngstore metadata` command."""

from typing import Annotated

from ngstore.cli.options import Connection
from ngstore.cli.output import Output
from ngstore.cli.parameters import Argument, Option
from ngstore.results import MetadataCount


def metadata(
    connection: Connection,
    out: Output,
    key: Annotated[str | None, Argument(metavar="[KEY]", help="List this key's values instead.")] = None,
    top: Annotated[int | None, Option(min=1, help="Only the commonest so many. Default: all.")] = None,
) -> None:
    """List the metadata keys that a search can filter by, or the values of one.

    ngstore metadata customer --top 20
    """
    store = connection.store()
    out.as_private_as(store).rows(store.metadata_counts(key, top=top), MetadataCount)

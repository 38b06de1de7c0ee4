"""The `ngstore duplicates` command."""

from typing import Annotated

from ngstore.cli.options import Connection
from ngstore.cli.output import Output, Row
from ngstore.cli.parameters import Option
from ngstore.core.documents import excerpt
from ngstore.readers.labels import as_cell
from ngstore.results import Duplicate

_COLUMNS = ["group", "id", "label", "current_labels", "conflict", "keep", "similarity", "excerpt"]


def duplicates(
    connection: Connection,
    out: Output,
    near: Annotated[bool, Option("--near", help="Also list texts that are almost equal.")] = False,
    similarity: Annotated[
        float | None,
        Option(min=0.5, max=1, help="How alike near-copies must be. It implies --near. Default: 0.7."),
    ] = None,
) -> None:
    """List copies of one text, conflicting labels first, as a sheet for `relabel --file` or `remove --file`.

    ngstore duplicates --near --output copies.csv
    """
    store = connection.store()
    found = store.duplicates(near=near, similarity=similarity)
    out.as_private_as(store).rows(found, _COLUMNS, row=_to_edit, table=_for_people)


def _to_edit(copy: Duplicate) -> Row:
    """Return a duplicate as a row of a sheet that `relabel --file` or `remove --file` can read back."""
    row = {**vars(copy), "label": as_cell(copy.current_labels)}
    return {column: row[column] for column in _COLUMNS}


def _for_people(copy: Duplicate) -> Row:
    return {**vars(copy), "excerpt": excerpt(copy.excerpt, 60)}

"""The `ngstore audit` command."""

from functools import partial
from typing import Annotated

from ngstore.cli.options import Connection, ModelOption, Where
from ngstore.cli.output import Format, Output, Row
from ngstore.cli.parameters import Option
from ngstore.cli.terminal import say
from ngstore.messages import counted
from ngstore.readers.labels import as_cell
from ngstore.results import Suspect

_COLUMNS = ["id", "label", "current_labels", "confidence", "suspicion", "excerpt", "sheet"]


def audit(
    connection: Connection,
    out: Output,
    model: ModelOption = None,
    top: Annotated[int | None, Option(min=1, help="Only the most suspect. Default: all.")] = None,
    where: Where = None,
) -> None:
    """List stored documents whose label is probably wrong. After review, `relabel --file` takes the list.

    ngstore audit --top 50 --output review.xlsx
    """
    store = connection.store()
    suspects, out = store.audit(model=model, top=top, where=where), out.as_private_as(store)
    if out.output and out.chosen() is Format.xlsx:
        from ngstore.report.review_sheet import write_review_sheet

        write_review_sheet(suspects, [category.name for category in store.categories()], out.output, out.mode)
        say(f"Wrote {counted(len(suspects), 'document')} to {out.output}. Fill it in for `relabel --file`.")
    else:
        out.rows(suspects, _COLUMNS, row=partial(_row, _COLUMNS), table=partial(_row, _COLUMNS[:-1]))


def _row(columns: list[str], suspect: Suspect) -> Row:
    """Return the given columns of a suspect, with its label in the form that `relabel --file` reads."""
    return {column: getattr(suspect, column) for column in columns} | {"label": as_cell([suspect.label])}

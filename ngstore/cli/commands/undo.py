"""The `ngstore undo` command."""

from typing import Annotated

from ngstore.cli.options import Changing, Connection
from ngstore.cli.output import Output
from ngstore.cli.parameters import Argument
from ngstore.cli.summaries import remark, show_update
from ngstore.messages import counted


def undo(
    connection: Connection,
    out: Output,
    changing: Changing,
    revision: Annotated[int | None, Argument(metavar="[REVISION]", help="Default: the latest.")] = None,
) -> None:
    """Reverse a revision, as a new one. It asks before erasing the texts that the revision added.

    ngstore undo 12
    """
    done = connection.store().undo(revision, **changing.arguments)
    lost = (
        f"{counted(number, 'text')} from {source or 'a program'} cannot come back from the journal: train "
        "a version of that input that still has them."
        for source, number in done.lost_texts.items()
    )
    metadata = remark(done.lost_metadata, "The earlier metadata of {} cannot come back.", "document")
    left = (
        f"'{name}' keeps the {counted(number, 'document')} that it got after the merge."
        for name, number in done.left_in.items()
    )
    show_update(out, done, f"This undoes revision {done.undoes}.", *lost, metadata, *left)

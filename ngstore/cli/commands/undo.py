"""`ngstore undo`"""

from typing import Annotated

from typer import Argument

from ngstore.cli import terminal
from ngstore.cli.options import Author, Connection, DryRun, NoCompact, Yes
from ngstore.cli.output import Output
from ngstore.cli.summaries import counted, remark, show_update


def undo(
    connection: Connection,
    out: Output,
    revision: Annotated[int | None, Argument(metavar="[REVISION]", help="Default: the latest.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    author: Author = None,
    no_compact: NoCompact = False,
) -> None:
    """Reverse a revision, as a new one. It asks before erasing the texts that the revision added.

    ngstore undo 12
    """
    done = connection.store().undo(
        revision, dry_run=dry_run, yes=yes or terminal.confirm, author=author, compact=not no_compact
    )
    lost = (
        f"{counted(number, 'text')} from {source or 'a program'} cannot come back from the journal: train "
        "that input again."
        for source, number in done.lost_texts.items()
    )
    metadata = remark(done.lost_metadata, "The earlier metadata of {} cannot come back.", "document")
    show_update(out, done, f"This undoes revision {done.undoes}.", *lost, metadata)

"""The `ngstore history` command."""

from collections.abc import Iterator
from typing import Annotated

from click import BadParameter

from ngstore.cli.options import Connection
from ngstore.cli.output import Output
from ngstore.cli.parameters import Option
from ngstore.messages import counted
from ngstore.report.text import visible
from ngstore.results import LabelChange, Revision, RevisionChanges


def history(
    connection: Connection,
    out: Output,
    document: Annotated[str | None, Option(metavar="ID", help="List who gave and took its labels.")] = None,
    revision: Annotated[int | None, Option(min=1, help="Say what this revision changed.")] = None,
) -> None:
    """List the revisions, what one of them changed, or the changes to one document's labels.

    ngstore history --document t002
    """
    if revision and document is not None:
        raise BadParameter("give --document or --revision, but not both")
    if revision:
        store = connection.store()
        [changes] = store.changes(revision)
        out.as_private_as(store).one(changes, lambda: map(visible, _describe(changes)), changes.examples)
    elif document is None:
        out.rows(connection.store().history(), Revision)
    else:
        out.rows(connection.store().document_history(document), LabelChange)


def _describe(changes: RevisionChanges) -> Iterator[str]:
    """Yield the lines that say what a revision changed."""
    tallies = ", ".join(f"{getattr(changes, kind):,} {kind}" for kind in ("added", "changed", "removed"))
    yield f"Revision {changes.id}, {changes.command}, by {changes.author or 'somebody'}: {tallies}."
    if changes.undone_by:
        yield f"Revision {changes.undone_by} has undone it."
    for old, new in changes.names:
        if old != new:
            yield f"Category: {old or '(none)'} → {new or '(none)'}"
    yield from (f"Policy: {clause}" for clause in changes.policy)
    if changes.moves:
        yield "Labels, in a sample of its texts:" if changes.sampled else "Labels:"
        yield from (f"  {_move(x.before, x.after)}: {counted(x.texts, 'text')}" for x in changes.moves)
        yield "Examples:"
        yield from (f"  {x.id}  {_move(x.before, x.after)}  {x.excerpt}" for x in changes.examples)


def _move(before: list[str] | None, after: list[str]) -> str:
    old = "(new)" if before is None else ", ".join(before) or "(inbox)"
    return f"{old} → {', '.join(after) or '(inbox)'}"

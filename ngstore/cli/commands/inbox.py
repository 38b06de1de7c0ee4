"""The `ngstore inbox` command."""

from collections.abc import Iterator
from typing import Annotated

from ngstore.cli.options import Changing, Connection, InputPaths, ModelOption, Parallel, Reading, Source
from ngstore.cli.output import Format, Output, Row, table
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.parameters import Argument, Option
from ngstore.cli.plumbing import group, subcommand
from ngstore.cli.summaries import remark, remembered
from ngstore.cli.terminal import say
from ngstore.cli.wording import COMMAND_LINE
from ngstore.core.documents import excerpt
from ngstore.core.labelling import DEFAULT_MINUTES
from ngstore.messages import counted
from ngstore.report.text import visible
from ngstore.results import Group, InboxUpdate, Waiting

app = group("inbox", "Keep texts that wait for a label, and see which to label first.")

_COLUMNS = ["id", "label", "suggestion", "confidence", "lead", "text", "metadata", "at_random"]


@subcommand(app)
def add(
    connection: Connection,
    out: Output,
    reading: Reading,
    changing: Changing,
    paths: InputPaths,
    source: Source = None,
) -> None:
    """Put texts in the inbox. The first run makes the store.

    ngstore inbox add unsorted.csv
    """
    spare_inputs(out.output, paths)
    update = connection.store().add_to_inbox(
        paths, source=source, options=reading.options, **changing.arguments
    )
    update = COMMAND_LINE.word_result(update)
    out.one(update, lambda: map(visible, filter(None, _describe(update, dry_run=changing.dry_run))))


def _describe(update: InboxUpdate, *, dry_run: bool) -> Iterator[str]:
    """Yield the lines that summarise an addition to the inbox. A line that does not apply is empty."""
    tallies = ", ".join(f"{getattr(update, kind):,} {kind}" for kind in ("added", "changed", "unchanged"))
    if dry_run:
        yield f"Dry run: {tallies}. Nothing was written."
    else:
        yield f"Inbox: {tallies}; {update.waiting:,} waiting."
    yield from update.effects
    yield remark(update.labelled, "Left out {} that the store has labels for.", "text")
    yield remark(update.kept_out, "Kept out {} that had been removed.", "text")
    yield remark(update.empty, "Left out {} with no text.", "row")
    yield remembered(update.mapping_changes, dry_run=dry_run)


@subcommand(app, "list")
def list_inbox(
    connection: Connection,
    out: Output,
    model: ModelOption = None,
    top: Annotated[int | None, Option(min=1, help="Only the most useful. Default: all.")] = None,
    category: Annotated[
        list[str] | None,
        Option(metavar="NAME[=DESCRIPTION]", help="Suggest from these, and not from documents. Repeat it."),
    ] = None,
    labeller: Annotated[
        str | None,
        Option(metavar="NAME", help="Hold the texts for this person, and leave out other people's."),
    ] = None,
    minutes: Annotated[float, Option(help="How long --labeller holds them.")] = DEFAULT_MINUTES,
) -> None:
    """List the inbox, most useful first. Fill in `label`, and `relabel --file` takes the list.

    ngstore inbox list --top 100 --output to-label.xlsx
    """
    store = connection.store()
    descriptions = {name: text for name, _, text in (given.partition("=") for given in category or ())}
    waiting = store.inbox(model=model, top=top, categories=descriptions, labeller=labeller, minutes=minutes)
    out.as_private_as(store).rows(waiting, _COLUMNS, row=_to_fill_in, table=_for_people)


@subcommand(app)
def curve(connection: Parallel, out: Output, model: ModelOption = None) -> None:
    """Show how the accuracy has grown with the labels, and whether more of them still help.

    ngstore inbox curve
    """
    found = connection.store().learning_curve(model=model)
    out.one(found, lambda: [*table(found.points), found.summary], found.points)


@subcommand(app)
def release(
    connection: Connection,
    labeller: Annotated[str, Argument(metavar="NAME", help="The name that was given to --labeller.")],
) -> None:
    """Hand back the texts that a labeller holds, so that others can take them.

    ngstore inbox release Ann
    """
    connection.store().hold([], labeller=labeller)
    say(f"{visible(labeller)} now holds no texts.")


def _to_fill_in(waiting: Waiting) -> Row:
    """Return a waiting text as a row with an empty `label` column, for a person to fill in."""
    return {"id": waiting.id, "label": None, **vars(waiting)}


def _for_people(waiting: Waiting) -> Row:
    return {
        "id": waiting.id,
        "suggestion": waiting.suggestion,
        "confidence": waiting.confidence,
        "text": excerpt(waiting.text, 70),
    }


@subcommand(app, "groups")
def list_groups(
    connection: Connection,
    out: Output,
    groups: Annotated[
        int | None, Option(min=1, help="How many. Default: up to 24, by the inbox's size.")
    ] = None,
    top: Annotated[int, Option(min=1, help="How many typical texts to list for each.")] = 10,
    seed: Annotated[int, Option(min=0, help="Another seed gives other groups.")] = 0,
) -> None:
    """Show groups of similar waiting texts. Fill in a sheet's `label`, and `relabel --file` takes it.

    ngstore inbox groups --output groups.xlsx
    """
    store = connection.store()
    found, out = store.inbox_groups(groups, top=top, seed=seed), out.as_private_as(store)
    if out.chosen() is Format.table:
        out.one(found, lambda: map(visible, _describe_groups(found)))
        return
    rows = (
        {
            "id": text.id,
            "label": None,
            "group": x.number,
            "share": x.share,
            "words": x.words,
            "text": text.text,
        }
        for x in found
        for text in x.texts
    )
    out.rows(rows, ["id", "label", "group", "share", "words", "text"])


def _describe_groups(groups: list[Group]) -> Iterator[str]:
    """Yield a heading for each group, followed by its typical texts."""
    if not groups:
        yield "There are no groups: too few waiting texts have a word in common."
    for found in groups:
        if found.number > 1:
            yield ""
        size = f"{counted(found.size, 'text')}, {found.share:.0%}"
        yield f"Group {found.number} ({size}): {', '.join(found.words)}"
        yield from (f"  {text.id}  {excerpt(text.excerpt, 80)}" for text in found.texts)

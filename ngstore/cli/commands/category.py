"""The `ngstore category` command."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated

from click import BadParameter

from ngstore.cli import terminal
from ngstore.cli.options import Author, Connection, DryRun, NoCompact, Parallel, Yes
from ngstore.cli.output import Format, Output, table
from ngstore.cli.parameters import Argument, Option
from ngstore.cli.plumbing import group, subcommand
from ngstore.cli.summaries import show_policy_change, show_update
from ngstore.errors import ConfirmationError
from ngstore.messages import Message, counted
from ngstore.results import Category, CategoryNode, CategoryUpdate, ChosenThresholds

app = group("category", "List, rename, merge or remove categories, or limit when they are answered.")

#: Chosen thresholds aim at the precision itself, so they often miss it by less than this.
_SHORTFALL = 0.02

InputsMean = Annotated[
    str | None,
    Option(
        metavar="old|new",
        help="If another category has had the new name: which of the two an input means by it.",
    ),
]


@subcommand(app, "list")
def list_categories(connection: Connection, out: Output) -> None:
    """List the categories, with their numbers of documents. Paths are drawn as a tree.

    ngstore category list
    """
    store = connection.store()
    is_tree = store.path_separator() and out.chosen() is Format.table
    out.rows(_drawn(store.category_tree()) if is_tree else store.categories(), ["name", "documents"])
    if retired := store.policy().retired:
        terminal.say(f"Retired: {', '.join(retired)}.")


def _drawn(tree: list[CategoryNode]) -> Iterator[Category]:
    """Yield the rows of a taxonomy, with tree lines before the names. A parent's size is the sum below it."""
    last_children = {node.parent: node for node in tree}
    margins: dict[str | None, str] = {None: ""}
    for node in tree:
        branch, indent = ("└─ ", "   ") if last_children[node.parent] is node else ("├─ ", "│  ")
        if not node.parent:
            branch = indent = ""
        margins[node.path] = margins[node.parent] + indent
        yield Category(margins[node.parent] + branch + node.name, node.total)


@subcommand(app)
def paths(
    connection: Connection,
    separator: Annotated[
        str, Argument(metavar="[SEPARATOR]", help="What stands between a label's parts.")
    ] = "/",
    off: Annotated[bool, Option("--off", help="Make them plain names again.")] = False,
) -> None:
    """Say that the labels are paths, such as card/lost.

    ngstore category paths /
    """
    connection.store().set_path_separator(None if off else separator)
    terminal.say(
        "Labels are plain names." if off or not separator else f"Labels are paths, split at '{separator}'."
    )


@subcommand(app)
def rename(
    connection: Connection,
    out: Output,
    name: str,
    new_name: str,
    inputs_mean: InputsMean = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    author: Author = None,
) -> None:
    """Rename a category, and any below it. An input's old label then leads to the new name.

    ngstore category rename technical bugs
    """
    change = partial(
        connection.store().rename_category, name, new_name, dry_run=dry_run, yes=yes, author=author
    )
    _show_moves(out, _with_meaning(change, inputs_mean))


@subcommand(app)
def merge(
    connection: Connection,
    out: Output,
    names: Annotated[
        list[str],
        Argument(metavar="NAME...", help="Categories. Without --into, the last takes in the others."),
    ],
    into: Annotated[str | None, Option(help="The category, old or new, that they become.")] = None,
    inputs_mean: InputsMean = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    author: Author = None,
) -> None:
    """Make one category of several.

    ngstore category merge refunds invoices --into billing
    """
    if into is None and len(names) < 2:
        raise BadParameter("name at least two categories, or give --into")
    change = partial(
        connection.store().merge_categories, names, into, dry_run=dry_run, yes=yes, author=author
    )
    _show_moves(out, _with_meaning(change, inputs_mean))


def _show_moves(out: Output, update: CategoryUpdate) -> None:
    """Write the summary of a rename or a merge. A dry run also lists each category that would move."""
    moves = update.moves if update.dry_run else []
    show_update(out, update, *(f"{x.name} → {x.new_name}: {counted(x.documents, 'document')}" for x in moves))


def _with_meaning(change: Callable[..., CategoryUpdate], inputs_mean: str | None) -> CategoryUpdate:
    """Run a rename or a merge. If it reuses a name, ask which category later inputs mean by that name."""
    try:
        return change(inputs_mean=inputs_mean)
    except ConfirmationError as doubt:
        answer = terminal.choose(Message("{doubt} Which is it?", doubt=doubt.message), ["old", "new"])
        if not answer:
            raise
    return change(inputs_mean=answer)


@subcommand(app, "remove")
def remove_category(
    connection: Connection,
    out: Output,
    name: str,
    yes: Yes = False,
    author: Author = None,
    no_compact: NoCompact = False,
) -> None:
    """Take a label from its documents, and erase those that have no other. It asks before it erases any.

    ngstore category remove other
    """
    agreed = yes or terminal.confirm
    update = connection.store().remove_category(name, yes=agreed, author=author, compact=not no_compact)
    show_update(out, update)


@subcommand(app)
def threshold(
    connection: Parallel,
    out: Output,
    name: Annotated[str | None, Argument(metavar="[NAME]", help="A category.")] = None,
    least: Annotated[
        float | None, Argument(metavar="[P]", help="Its least confidence, or 0 for none.")
    ] = None,
    precision: Annotated[
        float | None, Option(metavar="P", help="Choose every category's, so that this share is right.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="With --precision: only show them.")] = False,
    author: Author = None,
) -> None:
    """Set the confidence below which a category is not answered. With no argument, list the thresholds.

    ngstore category threshold billing 0.8
    """
    if (name is None) != (least is None) or (name and precision is not None):
        raise BadParameter("give a category and its least confidence, or --precision")
    if dry_run and precision is None:
        raise BadParameter("--dry-run goes with --precision")
    store = connection.store()
    if name is not None:
        update = store.set_threshold(name, least, author=author)
        what = f"is answered from a confidence of {least:g}" if least else "has no threshold"
        show_policy_change(out, update, f"{name} {what}.")
    elif precision is not None:
        chosen = store.choose_thresholds(precision, dry_run=dry_run, author=author)
        out.one(chosen, lambda: _describe_thresholds(chosen, precision), chosen.categories)
    else:
        rows = ({"category": key, "threshold": value} for key, value in store.policy().thresholds.items())
        out.rows(rows, ["category", "threshold"])


def _describe_thresholds(chosen: ChosenThresholds, wanted: float) -> Iterator[str]:
    """Yield the table of the thresholds, and what they do to the held-out documents."""
    yield from table(chosen.categories)
    yield ""
    right = "" if chosen.precision is None else f", and {chosen.precision:.1%} of those answers are right"
    yield f"Of {chosen.documents:,} held-out documents, {chosen.answered:.1%} are answered{right}."
    if chosen.precision is not None and chosen.precision < wanted - _SHORTFALL:
        yield f"That falls short of {wanted:.1%}: ask for more, or raise the weak categories' thresholds."
    yield (
        "Dry run: nothing was written." if chosen.dry_run else f"They apply from revision {chosen.revision}."
    )


@subcommand(app)
def retire(
    connection: Connection,
    out: Output,
    name: str,
    off: Annotated[bool, Option("--off", help="Answer with it again.")] = False,
    author: Author = None,
) -> None:
    """Keep a category's documents, but never answer with it.

    ngstore category retire other
    """
    update = connection.store().retire_category(name, off=off, author=author)
    show_policy_change(out, update, f"{name} can be answered." if off else f"{name} is retired.")

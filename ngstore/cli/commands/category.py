"""The `ngstore category` command."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated

from click import BadParameter

from ngstore.cli import terminal
from ngstore.cli.options import Author, Connection, NoCompact, Yes
from ngstore.cli.output import Format, Output
from ngstore.cli.parameters import Argument, Option
from ngstore.cli.plumbing import group, subcommand
from ngstore.cli.summaries import show_update
from ngstore.core import taxonomy
from ngstore.core.documents import label_key
from ngstore.errors import ConfirmationError
from ngstore.messages import Message
from ngstore.results import Category, Update

app = group("category", "List, rename, merge or remove categories.")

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
    listed, separator = store.categories(), store.path_separator()
    if separator and out.chosen() is Format.table:
        listed = list(_tree(listed, separator))
    out.rows(listed, ["name", "documents"])


def _tree(categories: list[Category], separator: str) -> Iterator[Category]:
    """Yield the rows of a taxonomy, with tree lines before the names. A parent's size is the sum below it."""
    sizes: Counter[str] = Counter()
    children: dict[str, dict[str, str]] = {}
    for category in categories:
        parent = ""
        for path in taxonomy.ancestors(category.name, separator) or [category.name]:
            key, last_part = label_key(path), path.rpartition(separator)[2].strip()
            children.setdefault(parent, {}).setdefault(key, last_part or path)
            sizes[key] += category.documents
            parent = key

    def below(parent: str, margin: str) -> Iterator[Category]:
        siblings = sorted(children.get(parent, {}).items())
        for key, name in siblings:
            branch, indent = ("└─ ", "   ") if key == siblings[-1][0] else ("├─ ", "│  ")
            if not parent:
                branch = indent = ""
            yield Category(margin + branch + name, sizes[key])
            yield from below(key, margin + indent)

    return below("", "")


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
    yes: Yes = False,
    author: Author = None,
) -> None:
    """Rename a category, and any below it. An input's old label then leads to the new name.

    ngstore category rename technical bugs
    """
    change = partial(connection.store().rename_category, name, new_name, yes=yes, author=author)
    show_update(out, _with_meaning(change, inputs_mean))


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
    yes: Yes = False,
    author: Author = None,
) -> None:
    """Make one category of several.

    ngstore category merge refunds invoices --into billing
    """
    if into is None and len(names) < 2:
        raise BadParameter("name at least two categories, or give --into")
    change = partial(connection.store().merge_categories, names, into, yes=yes, author=author)
    show_update(out, _with_meaning(change, inputs_mean))


def _with_meaning(change: Callable[..., Update], inputs_mean: str | None) -> Update:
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

"""The `ngstore rule` command."""

from collections.abc import Iterator
from typing import Annotated

from ngstore.cli.options import Author, Connection
from ngstore.cli.output import Output
from ngstore.cli.parameters import Argument, Option
from ngstore.cli.plumbing import group, subcommand
from ngstore.cli.summaries import remark, show_policy_change
from ngstore.messages import counted
from ngstore.report.text import visible
from ngstore.results import AddedRule, Rule

app = group("rule", "Let a phrase, or a column's value, decide the answer.")


@subcommand(app)
def add(
    connection: Connection,
    out: Output,
    phrase: Annotated[str, Argument(help="Whole words, in any case. With --column, a value.")],
    label: Annotated[str, Argument(help="The category to answer with.")],
    column: Annotated[str | None, Option(metavar="NAME", help="The column that has that value.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only count what it matches.")] = False,
    author: Author = None,
) -> None:
    """Add a rule after the others, and count the stored documents that it matches and contradicts.

    ngstore rule add "charged twice" billing
    """
    added = connection.store().add_rule(phrase, label, column=column, dry_run=dry_run, author=author)
    out.one(added, lambda: map(visible, filter(None, _describe(added))))


def _describe(added: AddedRule) -> Iterator[str]:
    """Yield the lines that say what a new rule does. A line that does not apply is empty."""
    state = "Dry run" if added.dry_run else f"Revision {added.revision}"
    yield f"{state}: {added.rule}, so the answer is {added.rule.label}."
    examples = f", such as {', '.join(added.examples)}" if added.examples else ""
    yield f"It matches {counted(added.matches, 'document')}, and contradicts {added.contradicts:,}{examples}."
    yield remark(added.overruled, "An earlier rule decides {} among those.", "document")


@subcommand(app, "list")
def list_rules(connection: Connection, out: Output) -> None:
    """List the rules. The first that matches a text decides.

    ngstore rule list
    """
    out.rows(connection.store().policy().rules, Rule)


@subcommand(app, "remove")
def remove_rule(
    connection: Connection,
    out: Output,
    rule: Annotated[int, Argument(metavar="ID", help="A rule's id, from `rule list`.")],
    erase: Annotated[
        bool, Option("--erase", help="Leave no trace of it, so no undo brings it back.")
    ] = False,
    author: Author = None,
) -> None:
    """Remove a rule.

    ngstore rule remove 1
    """
    update = connection.store().remove_rule(rule, erase=erase, author=author)
    show_policy_change(out, update, f"rule {rule} is {'erased' if erase else 'removed'}.")

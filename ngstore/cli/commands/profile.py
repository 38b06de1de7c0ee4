"""The `ngstore profile` command."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from click import BadParameter

from ngstore.cli.options import Connection
from ngstore.cli.output import Output, Row
from ngstore.cli.parameters import Argument, Option


def profile(
    connection: Connection,
    out: Output,
    category: Annotated[str | None, Argument(metavar="[CATEGORY]", help="A category's name.")] = None,
    document: Annotated[str | None, Option(metavar="ID", help="A document's profile instead.")] = None,
    distinctive: Annotated[bool, Option("--distinctive", help="What sets the category apart.")] = False,
    unit: Annotated[str | None, Option(help="Only this unit's schemes.")] = None,
    n: Annotated[int | None, Option("--n", "-n", help="Only n-grams of this length.")] = None,
    top: Annotated[int, Option(min=1, max=2**31 - 1, help="How many n-grams of each scheme.")] = 20,
) -> None:
    """Show the most frequent n-grams of a category or a document.

    ngstore profile billing --distinctive --unit word
    """
    if (category is None) == (document is None) or (document and distinctive):
        raise BadParameter("give a category or --document; --distinctive is for a category")
    store = connection.store()
    lookup: Callable[..., Sequence[Any]] = store.distinctive if distinctive else store.profile
    if document:
        lookup = store.document_profile
    ngrams = lookup(document or category or "", unit=unit, n=n, top=top)
    out.as_private_as(store).rows(ngrams, ["ngram"], table=_quoted)


def _quoted(row: Any) -> Row:
    """Return a row with its n-gram in quotes, because a character n-gram may begin or end with a space."""
    return {**vars(row)} | {"ngram": f'"{row.ngram}"'}

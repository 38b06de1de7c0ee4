"""The `ngstore concordance` command."""

import re
from typing import Annotated

from ngstore.cli.options import Connection
from ngstore.cli.output import Format, Output, Row
from ngstore.cli.parameters import Argument, Option
from ngstore.cli.text_table import display_width
from ngstore.report.text import visible
from ngstore.results import Occurrence


def concordance(
    connection: Connection,
    out: Output,
    ngram: Annotated[str, Argument(help="As `profile` shows it, or as a text has it.")],
    category: Annotated[str | None, Option(help="Only in this category's documents.")] = None,
    unit: Annotated[
        str | None, Option("--unit", metavar="UNIT", help="What it is made of. Default: word, or else char.")
    ] = None,
    top: Annotated[int | None, Option(min=1, help="Only the first so many. Default: all.")] = None,
) -> None:
    """Show each occurrence of an n-gram, with the text around it.

    ngstore concordance "credit card" --category billing --top 20
    """
    store = connection.store()
    found = store.concordance(ngram, category=category, unit=unit, top=top)
    widest = 0
    if out.chosen() is Format.table:
        widest = max((display_width(_on_one_line(occurrence.before)) for occurrence in found), default=0)

    def for_people(occurrence: Occurrence) -> Row:
        """Pad the text before the match, so that all the matches line up."""
        before, match, after = map(_on_one_line, (occurrence.before, occurrence.match, occurrence.after))
        padding = " " * (widest - display_width(before))
        return vars(occurrence) | {"before": padding + before, "match": match, "after": after}

    out.as_private_as(store).rows(found, Occurrence, table=for_people)


def _on_one_line(text: str) -> str:
    return visible(re.sub(r"\s+", " ", text))

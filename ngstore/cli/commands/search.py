"""The `ngstore search` command."""

import shlex
import sys
from typing import Annotated

from ngstore.cli.filters import Filters
from ngstore.cli.options import Connection
from ngstore.cli.output import Output, Row
from ngstore.cli.parameters import Argument, Option
from ngstore.cli.summaries import remark
from ngstore.cli.terminal import say
from ngstore.messages import counted
from ngstore.report.text import passage
from ngstore.results import StoredText


def search(
    connection: Connection,
    out: Output,
    filters: Filters,
    words: Annotated[
        str | None, Argument(metavar="[WORDS]", help='Whole words, a "quoted phrase", a prefix* or an id.')
    ] = None,
    top: Annotated[int | None, Option(min=0, help="Only the newest so many. Default: all.")] = None,
) -> None:
    """List the documents and inbox texts that have some words, a category or a metadata value.

    ngstore search '"credit card" invoice*' --top 20
    """
    store, wanted = connection.store(), filters.search(words)
    found = store.documents(
        words,
        category=wanted.category,
        metadata=wanted.metadata,
        among=wanted.among,
        top=sys.maxsize if top is None else top,
    )

    def for_people(stored: StoredText) -> Row:
        pieces = passage(stored.text, found.highlights.get(stored.id, []), 70)
        return {"id": stored.id, "labels": stored.labels, "text": "".join(piece for piece, _ in pieces)}

    others = remark(found.answers_only, ", and the saved answers for {}", "other id")
    say(f"Found {counted(found.total, 'text')}{others}.")
    for key, value in found.in_metadata:
        option = f"--metadata {shlex.quote(f'{key}={value}')}"
        say(f"Words do not search metadata. To find the texts with that value, use {option}.")
    out.as_private_as(store).rows(found.documents, StoredText, table=for_people)

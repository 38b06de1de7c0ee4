"""The `ngstore export` command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from ngstore.cli.options import Connection, Where
from ngstore.cli.output import Format, Output
from ngstore.cli.parameters import Argument


def export(
    connection: Connection,
    out: Output,
    file: Annotated[Path | None, Argument(metavar="[PATH]", help="Default: stdout.")] = None,
    where: Where = None,
) -> None:
    """Write every document, as JSON Lines by default. `train` reads it back to an equal store.

    ngstore export backup.jsonl
    """
    store = connection.store()
    out = replace(out, output=file or out.output).as_private_as(store)
    replace(out, format=out.chosen(Format.jsonl)).rows(store.export(where=where))

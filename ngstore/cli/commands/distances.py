"""The `ngstore distances` command."""

from typing import Annotated

from ngstore.cli.options import Connection, FigureFormat, Figures, Where
from ngstore.cli.output import Output
from ngstore.cli.parameters import Option
from ngstore.cli.terminal import say
from ngstore.results import Distance


def distances(
    connection: Connection,
    out: Output,
    model: Annotated[
        str | None,
        Option("--model", "-m", metavar="MODEL", help="A `profile` spec. Default: trigrams, by the cosine."),
    ] = None,
    documents: Annotated[bool, Option("--documents", help="Between documents, and not categories.")] = False,
    where: Where = None,
    figures: Figures = None,
    figure_format: FigureFormat = "svg",
) -> None:
    """Measure the distance between every two categories or documents, or draw them.

    ngstore distances --documents --model profile:unit=word,n=1,length=300 --figures figures
    """
    store = connection.store()
    found = store.distances(model=model, documents=documents, where=where)
    if figures:
        from ngstore.report.files import write_figures

        say(f"Wrote {', '.join(map(str, write_figures(found, figures, figure_format, store.file_mode())))}.")
    if not figures or out.format or out.output:
        out.as_private_as(store).rows(found, Distance)

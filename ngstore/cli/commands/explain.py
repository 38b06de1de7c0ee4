"""The `ngstore explain` command."""

import sys
from collections.abc import Iterator
from typing import Annotated

from typer import Option, style

import ngstore
from ngstore.cli.options import Connection, ModelFileOption, ModelOption, reject_store_options
from ngstore.cli.output import Output, table
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.text_table import shown
from ngstore.report.text import visible
from ngstore.results import Explanation

#: Words with less than this share of the strongest word's weight are not highlighted.
_FAINT = 0.2


def explain(
    connection: Connection,
    out: Output,
    text: Annotated[str, Option("--text", "-t", metavar="TEXT", help="The text to explain.")],
    model: ModelOption = None,
    model_file: ModelFileOption = None,
    top: Annotated[int, Option(min=0, help="How many n-grams the table shows on each side.")] = 10,
) -> None:
    """Show the n-grams that count for a text's label and against the runner-up.

    ngstore explain --text "I was charged twice"
    """
    if model_file:
        reject_store_options(db=connection.db, model=model)
        spare_inputs(out.output, [str(model_file)])
        explanation = ngstore.load(model_file).explain(text)
    else:
        explanation = connection.store().explain(text, model=model)
    colour = sys.stdout.isatty() and not out.output
    out.one(explanation, lambda: _describe(explanation, top, colour=colour), explanation.contributions)


def _describe(found: Explanation, top: int, *, colour: bool) -> Iterator[str]:
    """Yield the answer, the text with its words highlighted, and a table of the strongest n-grams."""
    label, runner_up = visible(found.label), visible(found.runner_up)
    yield f"{label} (confidence {shown(found.confidence)}), ahead of {runner_up}"
    yield ""
    strongest = max(abs(span.weight) for span in found.spans) or 1
    yield "".join(_marked(span.text, span.weight / strongest, colour=colour) for span in found.spans)
    yield f"{_marked(f'for {label}', 1, colour=colour)}  {_marked(f'for {runner_up}', -1, colour=colour)}"
    yield ""

    listed = [c for c in found.contributions if c.difference > 0][:top]
    listed += [c for c in found.contributions[::-1] if c.difference < 0][:top][::-1]
    rest = set(found.contributions) - set(listed)
    lines = [(f'"{c.ngram}"', f"{c.unit} {c.n}", c.contribution, c.runner_up_contribution) for c in listed]
    if rest:
        sums = sum(c.contribution for c in rest), sum(c.runner_up_contribution for c in rest)
        lines.append((f"{len(rest):,} others", "", *sums))
    if found.base or found.runner_up_base:
        lines.append(("base", "", found.base, found.runner_up_base))
    lines.append(("score", "", found.score, found.runner_up_score))
    columns = "n-gram", "of", f"for {found.label}", f"for {found.runner_up}", "difference"
    yield from table(dict(zip(columns, (*line, line[2] - line[3]), strict=True)) for line in lines)
    if found.neighbours:
        yield ""
        yield from table(
            {"nearest": near.id, "similarity": near.score, "labels": near.labels, "text": near.excerpt[:70]}
            for near in found.neighbours
        )


def _marked(piece: str, weight: float, *, colour: bool) -> str:
    """Highlight a word by its weight, from -1 to 1: in green or red, or without colour as `[+word]`."""
    word, space = visible(piece.strip()), " " if piece[-1].isspace() else ""
    if abs(weight) < _FAINT:
        return word + space
    if colour:
        return style(word, fg="green" if weight > 0 else "red", bold=abs(weight) > 0.5 or None) + space
    return f"[+{word}]{space}" if weight > 0 else f"[-{word}]{space}"

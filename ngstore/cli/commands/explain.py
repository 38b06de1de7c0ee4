"""The `ngstore explain` command."""

import sys
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import TYPE_CHECKING, Annotated, Any

from click import BadParameter, style

import ngstore
from ngstore.cli.column_values import Values, as_metadata
from ngstore.cli.options import Connection, ModelFileOption, ModelOption, Reading, reject_store_options
from ngstore.cli.output import Format, Output, table
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.parameters import Argument, Option
from ngstore.cli.saved_answers import described_answers
from ngstore.cli.text_table import shown
from ngstore.core.documents import Document, clean_id, excerpt
from ngstore.errors import InputError
from ngstore.report.text import visible
from ngstore.results import Contribution, Explanation, Prediction, Span, Subtotal

if TYPE_CHECKING:
    from ngstore.model_file import ModelFile
    from ngstore.store import Store

#: Words with less than this share of the strongest word's weight are not highlighted.
_FAINT = 0.2
_PARTS = {"text": "text", "own": "own words", "quoted": "quoted text and signature"}


def explain(
    connection: Connection,
    out: Output,
    reading: Reading,
    path: Annotated[
        str | None, Argument(metavar="[PATH]", help="A file, a folder or a database with the row to explain.")
    ] = None,
    row_id: Annotated[
        str | None, Option("--id", metavar="ID", help="Which row of PATH, by the id that `classify` shows.")
    ] = None,
    text: Annotated[str | None, Option("--text", "-t", metavar="TEXT", help="The text to explain.")] = None,
    document_id: Annotated[
        str | None, Option("--document", metavar="ID", help="A record whose saved answers to explain.")
    ] = None,
    value: Values = None,
    model: ModelOption = None,
    model_file: ModelFileOption = None,
    top: Annotated[int, Option(min=0, help="How many n-grams the table shows on each side.")] = 10,
) -> None:
    """Show the n-grams and values that count for a text's label and against the runner-up.

    ngstore explain --text "I was charged twice"
    """
    if [path, text, document_id].count(None) != 2:
        raise BadParameter("give either --text or a file, or --document for a saved answer")
    if (value and text is None) or (row_id and path is None):
        raise BadParameter("--value goes with --text, and --id with a file")
    if document_id is not None:
        if model or model_file:
            raise BadParameter("--document shows what was saved, so it takes no --model or --model-file")
        store = connection.store()
        saved = store.saved_answers(document_id)
        out = out.as_private_as(store)
        if out.chosen() is Format.table:
            out.one(saved, lambda: described_answers(saved, top))
        else:
            out.rows(saved)
        return
    spare_inputs(out.output, [str(name) for name in (path, model_file) if name])
    answering: Store | ModelFile
    chosen: dict[str, Any] = {}
    if model_file:
        reject_store_options(db=connection.db, model=model)
        answering = ngstore.load(model_file)
    else:
        answering, chosen = connection.store(), {"model": model}
    if path is None:
        document = Document(text or "", metadata=as_metadata(value, answering))
    else:
        document = _row(answering.classify_files([path], options=reading.options, **chosen), row_id, path)
    explanation = answering.explain(document, **chosen)
    colour = sys.stdout.isatty() and not out.output
    out.one(explanation, lambda: _describe(explanation, top, colour=colour), explanation.contributions)


def _row(answered: Iterable[tuple[Document, Prediction]], row_id: str | None, path: str) -> Document:
    """Return the first row that has this id. Without an id, the input must have just one row."""
    if row_id is None:
        rows = [document for document, _ in islice(answered, 2)]
        if len(rows) != 1:
            raise InputError(
                f"{path} has several rows: choose one with --id" if rows else f"{path} has no rows"
            )
        return rows[0]
    wanted = clean_id(row_id)
    for document, answer in answered:
        if answer.id == wanted:
            return document
    raise InputError(f"{path} has no row with the id {wanted!r}", code="unknown_document")


def _describe(found: Explanation, top: int, *, colour: bool) -> Iterator[str]:
    """Yield the answer, the text with its words highlighted, and tables of what counted."""
    label, runner_up = visible(found.label), visible(found.runner_up)
    if found.rule:
        yield f"{label}, by {visible(str(found.rule))}. The model weighs that label against {runner_up}."
    else:
        yield f"{label} (confidence {shown(found.confidence)}), ahead of {runner_up}"
    yield ""
    yield from _passages(found.spans, colour=colour)
    yield f"{_marked(f'for {label}', 1, colour=colour)}  {_marked(f'for {runner_up}', -1, colour=colour)}"
    yield ""
    if len(found.subtotals) > 1:
        parts = [(_part_name(x), x.contribution, x.runner_up_contribution) for x in found.subtotals]
        yield from _score_table(found, ["part"], parts)
        yield ""

    listed = [c for c in found.contributions if c.difference > 0][:top]
    listed += [c for c in found.contributions[::-1] if c.difference < 0][:top][::-1]
    rest = set(found.contributions) - set(listed)
    lines = [(f'"{c.ngram}"', _origin(c), c.contribution, c.runner_up_contribution) for c in listed]
    if rest:
        sums = sum(c.contribution for c in rest), sum(c.runner_up_contribution for c in rest)
        lines.append((f"{len(rest):,} others", "", *sums))
    if found.base or found.runner_up_base:
        lines.append(("base", "", found.base, found.runner_up_base))
    lines.append(("score", "", found.score, found.runner_up_score))
    yield from _score_table(found, ["n-gram", "of"], lines)
    if found.neighbours:
        yield ""
        yield from table(
            {"nearest": near.id, "similarity": near.score, "labels": near.labels, "text": near.excerpt[:70]}
            for near in found.neighbours
        )


def _score_table(found: Explanation, titles: list[str], lines: Iterable[tuple[Any, ...]]) -> Iterable[str]:
    """Format lines that end in a value for the label and one for the runner-up, and add their difference."""
    columns = *titles, f"for {found.label}", f"for {found.runner_up}", "difference"
    return table(dict(zip(columns, (*line, line[-2] - line[-1]), strict=True)) for line in lines)


def _part_name(subtotal: Subtotal) -> str:
    if subtotal.column is None:
        return _PARTS[subtotal.part]
    return f'{subtotal.column} "{excerpt(", ".join(subtotal.values), 50)}"'


def _origin(contribution: Contribution) -> str:
    """Name the column that a value is from, or the scheme of an n-gram."""
    if contribution.column is None:
        return f"{contribution.unit} {contribution.n}"
    return f"column {contribution.column}"


def _passages(spans: list[Span], *, colour: bool) -> Iterator[str]:
    """Yield a line for each passage, with its words highlighted. A quoted one is labelled, and dimmed."""
    strongest = max((abs(span.weight) for span in spans), default=0) or 1
    for is_quoted, passage in groupby(spans, lambda span: span.quoted):
        words = [("(quoted or signature) ", 0.0)] if is_quoted else []
        words += [(span.text, span.weight / strongest) for span in passage]
        yield "".join(_marked(*word, colour=colour, dim=is_quoted) for word in words).rstrip()


def _marked(piece: str, weight: float, *, colour: bool, dim: bool = False) -> str:
    """Highlight a word by its weight, from -1 to 1: in green or red, or without colour as `[+word]`."""
    word, space = visible(piece.strip()), " " if piece[-1].isspace() else ""
    if abs(weight) < _FAINT:
        return (style(word, dim=True) if colour and dim else word) + space
    if colour:
        bold = abs(weight) > 0.5 and not dim
        return style(word, fg="green" if weight > 0 else "red", bold=bold or None, dim=dim or None) + space
    return f"[+{word}]{space}" if weight > 0 else f"[-{word}]{space}"

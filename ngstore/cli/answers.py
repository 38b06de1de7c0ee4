"""Commands that label texts and say why."""

import sys
from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from ngstore.cli.options import ModelOption, Place, Reading, Work, expanded, group
from ngstore.cli.output import Output, Row, table
from ngstore.cli.overwriting import spare_input_rows, spare_inputs
from ngstore.cli.text_table import shown
from ngstore.documents import Document
from ngstore.report.text import visible

if TYPE_CHECKING:
    from ngstore.facade.asking import Answered
    from ngstore.prediction.explanation import Explanation

app = group()

_PREDICTED = ("predicted_label", "predicted_labels", "predicted_confidence")
_EXCERPT = 50
#: Words with less than this share of the strongest word's weight are not highlighted.
_FAINT = 0.2


@app.command()
@expanded
def classify(
    work: Work,
    out: Output,
    reading: Reading,
    paths: Annotated[list[str] | None, Argument(help="Files or folders; - for standard input.")] = None,
    text: Annotated[list[str] | None, Option("--text", "-t", help="A text. May be repeated.")] = None,
    model: ModelOption = None,
    top: Annotated[int, Option(min=0, help="How many of the best categories to score.")] = 3,
    min_confidence: Annotated[float | None, Option(min=0, max=1, help="Give no label below this.")] = None,
    least_confident: Annotated[
        int | None, Option(min=1, metavar="N", help="Only the N least confident rows, to label next.")
    ] = None,
    all_columns: Annotated[
        bool, Option("--all-columns", help="Give the input's columns back, with predicted_label added.")
    ] = False,
    save: Annotated[bool, Option("--save", help="Also store the answers in the predictions view.")] = False,
) -> None:
    """Label texts: one row out for each row in, in order."""
    if paths and text:
        raise BadParameter("give files or --text, not both")
    if not paths and not text and (not sys.stdin or sys.stdin.isatty()):
        raise BadParameter("give files, --text, or - for standard input")
    inputs = [] if text else paths or ["-"]
    if all_columns and not least_confident:
        spare_input_rows(out.output, out.chosen(), inputs, reading.options)
    else:
        spare_inputs(out.output, inputs)
    answered = work.store().classify_files(
        [Document(one) for one in text] if text else inputs,
        model=model,
        top=top,
        min_confidence=min_confidence,
        save=save,
        least_confident=least_confident,
        options=reading.options,
    )
    live = "-" in inputs and not least_confident and not sys.stdin.seekable()
    from ngstore.prediction.predictor import Prediction

    if all_columns or reading.keep_column:
        out.rows((_beside_input(pair, all_columns=all_columns) for pair in answered), _PREDICTED, live=live)
    else:
        row = partial(_for_programs, with_text=bool(least_confident))
        out.rows(answered, Prediction, row=row, table=_for_people, live=live)
    if save:
        deque(answered, maxlen=0)  # whoever reads the output may have stopped early


def _for_programs(pair: "Answered", *, with_text: bool) -> Row:
    document, answer = pair
    return {**vars(answer), **({"text": document.text} if with_text else {})}


def _for_people(pair: "Answered") -> Row:
    document, answer = pair
    excerpt = " ".join(document.text[: 4 * _EXCERPT].split())
    others = [
        f"{s.label} {s.score:.4g}" if s.confidence is None else f"{s.label} {s.confidence:.2f}"
        for s in answer.scores
        if s.label not in answer.labels
    ]
    nearest = {"neighbours": [near["id"] for near in answer.neighbours[:3]]} if answer.neighbours else {}
    return {
        "id": answer.id,
        "label": answer.labels or f"({answer.abstained})",
        "confidence": answer.confidence,
        "others": others,
        **nearest,
        "text": excerpt if len(excerpt) <= _EXCERPT else excerpt[: _EXCERPT - 1] + "…",
    }


def _beside_input(pair: "Answered", *, all_columns: bool) -> Row:
    document, answer = pair
    own = {"id": answer.id, **(document.metadata or {})}
    if all_columns:
        own = dict(document.columns or {"id": answer.id, "text": document.text})
    return own | dict(zip(_PREDICTED, (answer.label, answer.labels, answer.confidence), strict=True))


@app.command()
@expanded
def explain(
    place: Place,
    out: Output,
    text: Annotated[str, Option("--text", "-t", help="The text to explain.")],
    model: ModelOption = None,
    top: Annotated[int, Option(min=0, help="How many n-grams the table shows on each side.")] = 10,
) -> None:
    """Show the n-grams that count for a text's label and against the runner-up."""
    explanation = place.store().explain(text, model=model)
    colour = sys.stdout.isatty() and not out.output
    out.one(explanation, lambda: _describe(explanation, top, colour=colour), explanation.contributions)


def _describe(found: "Explanation", top: int, *, colour: bool) -> Iterator[str]:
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


def _marked(piece: str, weight: float, *, colour: bool) -> str:
    word, space = visible(piece.strip()), " " if piece[-1].isspace() else ""
    if abs(weight) < _FAINT:
        return word + space
    if colour:
        return f"\x1b[{'1;' if abs(weight) > 0.5 else ''}{32 if weight > 0 else 31}m{word}\x1b[0m{space}"
    return f"[+{word}]{space}" if weight > 0 else f"[-{word}]{space}"


@app.command()
@expanded
def audit(
    place: Place,
    out: Output,
    model: ModelOption = None,
    top: Annotated[int | None, Option(min=1, help="Only the most suspect. Default: all.")] = None,
) -> None:
    """List stored documents whose label is probably wrong. After review, `relabel --file` takes the list."""
    columns = ["id", "label", "current_labels", "confidence", "suspicion", "excerpt"]
    store = place.store()
    out.as_private_as(store).rows(store.audit(model=model, top=top), columns)

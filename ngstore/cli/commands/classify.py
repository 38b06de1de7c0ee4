"""The `ngstore classify` command."""

import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Annotated

from click import BadParameter

import ngstore
from ngstore.cli import terminal
from ngstore.cli.column_values import Values, as_metadata
from ngstore.cli.options import ModelFileOption, ModelOption, Parallel, Reading, Yes, reject_store_options
from ngstore.cli.output import Format, Output, Row
from ngstore.cli.overwriting import spare_input_rows, spare_inputs
from ngstore.cli.parameters import Argument, Option
from ngstore.core.documents import Document, excerpt
from ngstore.errors import InputError
from ngstore.readers.columns import matching
from ngstore.results import Prediction

_ADDED = ("label", "labels", "confidence")
_PREFIX = "predicted_"


def classify(
    connection: Parallel,
    out: Output,
    reading: Reading,
    paths: Annotated[
        list[str] | None,
        Argument(metavar="[PATH]...", help="Files, folders or a database; - for standard input."),
    ] = None,
    text: Annotated[
        list[str] | None, Option("--text", "-t", metavar="TEXT", help="A text. May be repeated.")
    ] = None,
    value: Values = None,
    model: ModelOption = None,
    model_file: ModelFileOption = None,
    top: Annotated[int, Option(min=0, help="How many of the best categories to score.")] = 3,
    min_confidence: Annotated[float | None, Option(min=0, max=1, help="Give no label below this.")] = None,
    only: Annotated[
        list[str] | None, Option(metavar="NAME", help="Answer with only this category. May be repeated.")
    ] = None,
    least_confident: Annotated[
        int | None, Option(min=1, metavar="N", help="Only the N least confident rows, to label next.")
    ] = None,
    all_columns: Annotated[
        bool, Option("--all-columns", help="Give the input's columns back, with predicted_label added.")
    ] = False,
    save: Annotated[bool, Option("--save", help="Also store the answers in the predictions view.")] = False,
    new: Annotated[
        bool, Option("--new", help="With --save: only the rows whose text has no saved answer.")
    ] = False,
    follow: Annotated[
        float | None, Option(metavar="SECONDS", help="With --new: go on for ever, with this pause.")
    ] = None,
    inbox: Annotated[bool, Option("--inbox", help="Put the texts that get no label in the inbox.")] = False,
    source: Annotated[
        str | None, Option(help="For --save and --inbox: the source whose sync erases them.")
    ] = None,
    yes: Yes = False,
    output_prefix: Annotated[
        str | None,
        Option(metavar="TEXT", help=f"What the added columns' names begin with. Default: {_PREFIX}"),
    ] = None,
) -> None:
    """Label texts: one row out for each row in, in order.

    ngstore classify new.csv --all-columns --output answered.csv
    """
    if paths and text:
        raise BadParameter("give files or --text, not both")
    if value and not text:
        raise BadParameter("--value goes with --text. A file's rows have their own columns")
    if not paths and not text and (not sys.stdin or sys.stdin.isatty()):
        raise BadParameter("give files, --text, or - for standard input")
    if follow is not None and (out.output or out.chosen() in (Format.json, Format.tex)):
        raise BadParameter("--follow never ends, so it writes only to stdout, as a table, jsonl or csv")
    if new and out.output and all_columns:
        spare_inputs(out.output, paths or [])  # The rows that are not new would be lost.
    inputs = [] if text else paths or ["-"]
    if all_columns and not least_confident:
        spare_input_rows(out.output, out.chosen(), inputs, reading.options)
    else:
        spare_inputs(out.output, inputs)
    answer: Callable[..., Iterator[tuple[Document, Prediction]]]
    answering: ngstore.Store | ngstore.ModelFile
    if model_file:
        reject_store_options(
            db=connection.db, scheduler=connection.scheduler, model=model, save=save, inbox=inbox
        )
        reject_store_options(new=new, follow=follow)
        spare_inputs(out.output, [str(model_file)])
        loaded = ngstore.load(model_file, jobs=connection.jobs)
        answer, answering = loaded.classify_files, loaded
    else:
        answering = store = connection.store()
        answer = partial(
            store.classify_files,
            model=model,
            save=save,
            new=new,
            follow=follow,
            inbox=inbox,
            source=source,
            yes=yes or terminal.confirm,
        )
    metadata = as_metadata(value, answering)
    answered = answer(
        [Document(one, metadata=metadata) for one in text] if text else inputs,
        top=top,
        min_confidence=min_confidence,
        only=only or (),
        least_confident=least_confident,
        options=reading.options,
    )
    live = bool(follow) or ("-" in inputs and not least_confident and not sys.stdin.seekable())

    with _ending_on_sigterm() if follow else nullcontext():
        if all_columns or reading.keep_column:
            rows = (
                _beside_input(pair, reading.keep_column or [], output_prefix, all_columns=all_columns)
                for pair in answered
            )
            out.rows(rows, _added_columns(output_prefix), live=live)
        else:
            row = partial(_for_programs, with_text=bool(least_confident))
            out.rows(answered, Prediction, row=row, table=_for_people, live=live)
        if save or inbox:
            deque(answered, maxlen=0)  # Save the rest, even if the output's reader has stopped.


@contextmanager
def _ending_on_sigterm() -> Iterator[None]:
    """Treat SIGTERM as the block's normal end. `main.script` turns that signal into `SystemExit`."""
    try:
        yield
    except SystemExit as stop:
        if stop.code != 128 + signal.SIGTERM:
            raise


def _for_programs(pair: tuple[Document, Prediction], *, with_text: bool) -> Row:
    """Return an answer's fields as a row, with the text if `with_text` is set."""
    document, answer = pair
    return {**vars(answer), "text": document.text} if with_text else vars(answer)


def _for_people(pair: tuple[Document, Prediction]) -> Row:
    """Return an answer as a short row for the table format."""
    document, answer = pair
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
        "others": [f"(by {answer.rule})"] if answer.rule else others,
        **nearest,
        "text": excerpt(document.text, 50),
    }


def _added_columns(prefix: str | None) -> list[str]:
    """Return the names of the columns that hold the answer beside an input's own columns."""
    return [(_PREFIX if prefix is None else prefix) + name for name in _ADDED]


def _beside_input(
    pair: tuple[Document, Prediction], kept: list[str], prefix: str | None, *, all_columns: bool
) -> Row:
    """Return a row with the input's columns, all of them or the `kept` ones, followed by the answer."""
    document, answer = pair
    if all_columns:
        row = dict(document.columns or {"id": answer.id, "text": document.text})
    else:
        # The metadata also holds the columns that the store always keeps, which the user has not asked for.
        metadata = document.metadata or {}
        unasked = set(matching(metadata, document.columns or {})) - set(matching(metadata, kept))
        row = {"id": answer.id, **{key: value for key, value in metadata.items() if key not in unasked}}
    added = _added_columns(prefix)
    if prefix is None and (filled := [name for name in added if row.get(name) not in (None, "")]):
        raise InputError(
            f"the input already has answers in '{filled[0]}', perhaps of another store. Name the new columns "
            f"with --output-prefix, or give --output-prefix {_PREFIX} to overwrite those"
        )
    return row | dict(zip(added, (answer.label, answer.labels, answer.confidence), strict=True))

"""The `ngstore evaluate` command."""

from typing import Annotated

from ngstore.cli.options import (
    Folds,
    ModelOption,
    Name,
    Parallel,
    Reading,
    Seed,
    Splitting,
    TestPaths,
    check_test_set,
)
from ngstore.cli.output import Output
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.parameters import Option
from ngstore.cli.summaries import breakdowns_of, describe_run, run_row


def evaluate(
    connection: Parallel,
    out: Output,
    reading: Reading,
    splitting: Splitting,
    paths: TestPaths = None,
    model: ModelOption = None,
    folds: Folds = None,
    seed: Seed = 0,
    fraction: Annotated[float, Option(help="Train on this share of the stored documents.")] = 1.0,
    name: Name = None,
    predictions: Annotated[
        str | None, Option(metavar="PATH", help="Score this file of another tool's answers.")
    ] = None,
) -> None:
    """Score a model on a labelled file, by cross-validation or by a replay, and store the run.

    ngstore evaluate test.csv --name base
    """
    check_test_set(paths, folds, [fraction])
    spare_inputs(out.output, [*(paths or []), predictions or ""])
    store = connection.store()
    run = store.evaluate(
        paths or None,
        model=model,
        folds=folds,
        seed=seed,
        fraction=fraction,
        name=name,
        predictions=predictions,
        options=reading.options,
        **splitting.arguments,
    )
    parts = breakdowns_of(store.report(run.id)) if splitting.by or run.replay else ()
    out.one(run_row(run), lambda: [*describe_run(run), *parts])

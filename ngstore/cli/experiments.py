"""Commands that evaluate models and store the runs."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from ngstore.cli.options import ModelOption, Reading, Work, counted, expanded, group
from ngstore.cli.output import Output
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.summaries import describe_experiment, describe_run, experiment_row, run_row, runs_table
from ngstore.report.text import visible

if TYPE_CHECKING:
    from ngstore.evaluation.tuning import Tuning

app = group()

TestPaths = Annotated[
    list[str] | None, Argument(help="Labelled files or folders. Without any, the store is cross-validated.")
]
Folds = Annotated[int | None, Option(min=2, metavar="K", help="Folds of the stored documents. Default: 5.")]
Seed = Annotated[int, Option(min=0, help="Decides the folds and the fractions.")]
Name = Annotated[str | None, Option(help="A name to find it by.")]


@app.command()
@expanded
def evaluate(
    work: Work,
    out: Output,
    reading: Reading,
    paths: TestPaths = None,
    model: ModelOption = None,
    folds: Folds = None,
    seed: Seed = 0,
    fraction: Annotated[float, Option(help="Train on this share of the stored documents.")] = 1.0,
    name: Name = None,
    predictions: Annotated[str | None, Option(help="Score this file of another tool's answers.")] = None,
) -> None:
    """Score a model on a labelled file or by cross-validation, and store the run."""
    _check_design(paths, folds, [fraction])
    spare_inputs(out.output, [*(paths or []), predictions or ""])
    run = work.store().evaluate(
        paths or None,
        model=model,
        folds=folds,
        seed=seed,
        fraction=fraction,
        name=name,
        predictions=predictions,
        options=reading.options,
    )
    out.one(run_row(run), lambda: describe_run(run))


@app.command()
@expanded
def sweep(
    work: Work,
    out: Output,
    reading: Reading,
    grid: Annotated[str, Argument(help="Such as 'profile:n=3..6,measure=keselj|cosine'.")],
    paths: TestPaths = None,
    folds: Folds = None,
    seed: Seed = 0,
    fraction: Annotated[str, Option(help="Shares of the training documents, such as 0.1,0.5,1.")] = "1",
    name: Name = None,
) -> None:
    """Store a run for each point of a grid, as one experiment. Run it again to resume."""
    try:
        fractions = [float(part) for part in re.split("[,|]", fraction)]
    except ValueError:
        raise BadParameter("give numbers with commas between them", param_hint="--fraction") from None
    _check_design(paths, folds, fractions)
    spare_inputs(out.output, paths or [])
    experiment = work.store().sweep(
        grid, paths or None, folds=folds, seed=seed, fractions=fractions, name=name, options=reading.options
    )
    out.one(
        experiment_row(experiment), lambda: describe_experiment(experiment), map(run_row, experiment.runs)
    )


def _check_design(paths: list[str] | None, folds: int | None, fractions: list[float]) -> None:
    if paths and folds:
        raise BadParameter("it is for the stored documents, not for a test file", param_hint="--folds")
    if not all(0 < fraction <= 1 for fraction in fractions):
        raise BadParameter("a share is above 0 and at most 1", param_hint="--fraction")


@app.command()
@expanded
def tune(
    work: Work,
    out: Output,
    time: Annotated[str, Option(help="How long to search, such as 90s, 5m or 1h.")] = "60s",
    seed: Seed = 0,
) -> None:
    """Search for a better model by cross-validation, and make it the default if it is clearly better."""
    if not (match := re.fullmatch(r"(\d+\.?\d*) ?([smh]?)", time)):
        raise BadParameter("give a time such as 90s, 5m or 1h", param_hint="--time")
    tuning = work.store().tune(float(match[1]) * {"m": 60, "h": 3600}.get(match[2], 1), seed=seed)
    rows = list(map(run_row, tuning.runs))
    out.one(vars(tuning) | {"runs": rows}, lambda: _describe(tuning), rows)


def _describe(tuning: "Tuning") -> Iterator[str]:
    first = tuning.runs[0]
    yield f"Experiment {tuning.experiment}: {first.folds} folds of {counted(first.documents, 'document')}"
    yield ""
    yield from runs_table(tuning.runs)
    yield ""
    gain = f"{tuning.gain:+.4f} micro-F1 (95% interval {tuning.low:+.4f} to {tuning.high:+.4f})"
    if tuning.changed:
        yield visible(f"The default model is now {tuning.model}: {gain} against {tuning.previous}.")
    elif tuning.challenger:
        yield visible(
            f"Kept {tuning.model}. The best other, {tuning.challenger}, gave {gain}, which may be "
            f"luck among {counted(len(tuning.runs) - 1, 'candidate')}."
        )
    else:
        yield visible(f"Kept {tuning.model}: there was no time to try another. Give a longer --time.")
    yield visible(
        f"An update counts its own documents in {counted(len(tuning.schemes), 'scheme')}, and the first "
        f"answer after it takes about {tuning.first_answer_seconds:.1f} s. `ngstore model prepare` does that "
        "work ahead of time."
    )

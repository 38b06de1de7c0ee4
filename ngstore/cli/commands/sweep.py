"""The `ngstore sweep` command."""

import re
from typing import Annotated

from click import BadParameter

from ngstore.cli.options import Folds, Name, Parallel, Reading, Seed, Splitting, TestPaths, check_test_set
from ngstore.cli.output import Output
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.parameters import Argument, Option
from ngstore.cli.summaries import describe_experiment, experiment_row, run_row


def sweep(
    connection: Parallel,
    out: Output,
    reading: Reading,
    splitting: Splitting,
    grid: Annotated[str, Argument(help="Such as 'profile:n=3..6,measure=keselj|cosine'.")],
    paths: TestPaths = None,
    more: Annotated[
        list[str] | None, Option("--grid", metavar="GRID", help="A further grid. May be repeated.")
    ] = None,
    folds: Folds = None,
    seed: Seed = 0,
    fraction: Annotated[
        str, Option(metavar="SHARES", help="Shares of the training documents, such as 0.1,0.5,1.")
    ] = "1",
    name: Name = None,
) -> None:
    """Store a run for each point of a grid, as one experiment. Run it again to resume.

    ngstore sweep 'profile:n=3..6,measure=keselj|cosine' --folds 10
    """
    try:
        fractions = [float(part) for part in re.split("[,|]", fraction)]
    except ValueError:
        raise BadParameter("give numbers with commas between them", param_hint="--fraction") from None
    check_test_set(paths, folds, fractions)
    spare_inputs(out.output, paths or [])
    experiment = connection.store().sweep(
        [grid, *more] if more else grid,
        paths or None,
        folds=folds,
        seed=seed,
        fractions=fractions,
        name=name,
        options=reading.options,
        **splitting.arguments,
    )
    out.one(
        experiment_row(experiment), lambda: describe_experiment(experiment), map(run_row, experiment.runs)
    )

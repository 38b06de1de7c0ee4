"""The `ngstore tune` command."""

import re
from collections.abc import Iterator
from typing import Annotated

from click import BadParameter

from ngstore.cli.options import Parallel, Seed
from ngstore.cli.output import Output
from ngstore.cli.parameters import Option
from ngstore.cli.summaries import run_row, runs_table
from ngstore.messages import counted
from ngstore.report.text import metric_name, visible
from ngstore.results import Tuning


def tune(
    connection: Parallel,
    out: Output,
    time: Annotated[str, Option(metavar="TIME", help="How long to search, such as 90s, 5m or 1h.")] = "60s",
    seed: Seed = 0,
) -> None:
    """Search for a better model by cross-validation, and make it the default if it is clearly better.

    ngstore tune --time 5m
    """
    if not (match := re.fullmatch(r"(\d+\.?\d*) ?([smh]?)", time)):
        raise BadParameter("give a time such as 90s, 5m or 1h", param_hint="--time")
    tuning = connection.store().tune(float(match[1]) * {"m": 60, "h": 3600}.get(match[2], 1), seed=seed)
    rows = list(map(run_row, tuning.runs))
    out.one(vars(tuning) | {"runs": rows}, lambda: _describe(tuning), rows)


def _describe(tuning: Tuning) -> Iterator[str]:
    """Yield the table of candidates, the model that was chosen, and what it costs to keep up to date."""
    first = tuning.runs[0]
    yield f"Experiment {tuning.experiment}: {first.folds} folds of {counted(first.documents, 'document')}"
    yield ""
    yield from runs_table(tuning.runs)
    yield ""
    metric = metric_name("micro_f1", tuning.runs)
    gain = f"{tuning.gain:+.4f} {metric} (95% interval {tuning.low:+.4f} to {tuning.high:+.4f})"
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

"""Summaries of updates, runs and experiments, as rows for programs and as text for people."""

from collections.abc import Iterator, Sequence
from typing import Any

from ngstore.cli.output import Output, table
from ngstore.cli.wording import COMMAND_LINE
from ngstore.messages import counted, some_of
from ngstore.report.tables import breakdowns, over_time, without_repeats
from ngstore.report.text import (
    by_fold,
    how_sampled,
    lacking_labels,
    metric_name,
    metrics_of,
    tested_on,
    under_policy,
    visible,
)
from ngstore.results import Experiment, Report, Run, Update


def describe_update(update: Update) -> Iterator[str]:
    """Yield the lines that say what an update added, changed and removed."""
    tallies = ", ".join(
        f"{getattr(update, kind):,} {kind}" for kind in ("added", "changed", "unchanged", "removed")
    )
    if update.dry_run:
        yield f"Dry run: {tallies}. Nothing was written."
    else:
        yield f"{'Revision' if update.revised else 'Still revision'} {update.revision}: {tallies}."
    if update.inbox_added or update.inbox_changed:
        yield f"Inbox: {update.inbox_added:,} added, {update.inbox_changed:,} changed."
    yield from map(visible, update.effects)


def show_update(out: Output, update: Update, *remarks: str) -> None:
    """Write an update's summary, followed in the table format by each remark that is not empty."""
    update = COMMAND_LINE.word_result(update)
    lines = [visible(COMMAND_LINE.word(line)) for line in remarks if line]
    out.one(update, lambda: [*describe_update(update), *lines])


def show_policy_change(out: Output, update: Update, sentence: str) -> None:
    """Write the result of a change to the policy, which changes no document."""
    revision = f"{'Revision' if update.revised else 'Still revision'} {update.revision}"
    out.one(update, lambda: [visible(f"{revision}: {sentence}")])


def remark(number: int, sentence: str, thing: str) -> str:
    """Put a count such as "3 rows" in the `{}` of a sentence, or return "" if the number is 0."""
    return sentence.format(counted(number, thing)) if number else ""


def remembered(changes: Sequence[str], *, dry_run: bool = False) -> str:
    """Describe the changes to the store's column mapping, or return "" if there are none."""
    verb = "It would remember" if dry_run else "Remembered"
    return f"{verb} for later inputs: {'; '.join(changes)}." if changes else ""


def run_row(run: Run) -> dict[str, Any]:
    """Return a run's fields for JSON or CSV output."""
    return {"run": run.id} | {name: value for name, value in vars(run).items() if name != "fingerprint"}


def experiment_row(experiment: Experiment) -> dict[str, Any]:
    """Return an experiment's fields, with its runs, for JSON output."""
    runs = {"best": run_row(experiment.best), "runs": list(map(run_row, experiment.runs))}
    return {"experiment": experiment.id, **vars(experiment), "optimistic": experiment.optimistic, **runs}


def heading(run: Run) -> str:
    """Return the line that identifies a run by its model, its test set and its revision."""
    name = f" ({run.name})" if run.name else ""
    share = f", trained on {run.fraction:.0%}" if run.fraction < 1 else ""
    documents = counted(run.documents, "document")
    return visible(
        f"Run {run.id}{name}: {run.model} on {tested_on(run)}, {documents}{share}, revision {run.revision}"
    )


def describe_run(run: Run) -> Iterator[str]:
    """Yield a run's heading, its metrics and any caveats."""
    yield heading(run)
    metrics = metrics_of([run])
    figures = {name: getattr(run, metric) for metric, name in metrics.items()}
    if run.mean_confidence is not None:
        figures["mean confidence"] = run.mean_confidence
    yield "   ".join(f"{name} {value:.4f}" for name, value in figures.items())
    if run.folds:
        yield "Mean of the folds: " + "   ".join(f"{name} {by_fold(run, m)}" for m, name in metrics.items())
    yield from caveats(run)


def breakdowns_of(report: Report) -> Iterator[str]:
    """Yield the lines of the tables that break a run's metrics down by time, taxonomy level or metadata."""
    for part in [*over_time(report), *map(without_repeats, breakdowns(report))]:
        yield "\n" + visible(part.note or part.title)
        yield from table(dict(zip(part.columns, row, strict=True)) for row in part.rows)


def caveats(run: Run) -> Iterator[str]:
    """Yield a warning for each thing that makes a run's metrics misleading."""
    if run.seen_in_training:
        where = "trained on" if run.tests_stored_documents else "in the store"
        yield f"Also {where}: {run.seen_in_training:,} of the test texts, which flatters these figures."
    if run.sampling:
        yield how_sampled(run)
    if run.policy:
        yield under_policy(run)
    if unknown := run.unknown_labels:
        yield visible(f"{lacking_labels(run)}: {some_of(unknown)}.")


def runs_table(runs: Sequence[Run]) -> list[str]:
    """Format runs as a table, best first, with a column for each option that any of them sets."""
    options = dict.fromkeys(option for run in runs for option in run.point or {})
    metrics = metrics_of(runs)
    return table(
        {"run": run.id, **(options | dict(run.point or {}) or {"model": run.model})}
        | {name: getattr(run, metric) for metric, name in metrics.items()}
        | ({"macro-F1, mean of the folds": by_fold(run, "macro_f1")} if run.folds else {})
        for run in sorted(runs, key=lambda run: run.ranking_key, reverse=True)
    )


def describe_experiment(experiment: Experiment) -> Iterator[str]:
    """Yield an experiment's heading, the table of its runs, and its best run."""
    best = experiment.best
    yield visible(f"Experiment {experiment.id}: {experiment.grid} on {tested_on(best)}")
    yield ""
    yield from runs_table(experiment.runs)
    yield ""
    ranked_by = metric_name("micro_f1", experiment.runs)
    yield visible(f"Best: run {best.id}, {best.model}, {ranked_by} {best.micro_f1:.4f}")
    if experiment.optimistic:
        yield "That figure is optimistic: the best was chosen on the test file. Sweep with --folds to choose."

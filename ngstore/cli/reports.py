"""Commands that read stored runs. None of them classifies again."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Context, Option

from ngstore.cli.options import Place, Reading, counted, expanded, group
from ngstore.cli.output import Output, Row, table
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.summaries import (
    caveats,
    describe_experiment,
    experiment_row,
    heading,
    run_row,
)
from ngstore.cli.terminal import say
from ngstore.report.text import METRICS, by_fold, tested_on

if TYPE_CHECKING:
    from ngstore.evaluation.analysis import Report
    from ngstore.evaluation.comparison import RunComparison
    from ngstore.storage.tables.runs import Run

app = group()
runs = group("runs", "List, name or delete stored runs.")
app.add_typer(runs)

RunName = Annotated[str, Argument(help="A run's number or name.")]
Top = Annotated[int, Option(min=0, help="How many rows the lists in the table format show.")]

_COVERAGES = (1.0, 0.9, 0.8, 0.7, 0.5)


@runs.callback(invoke_without_command=True)
@expanded
def list_runs(
    context: Context,
    place: Place,
    out: Output,
    classifier: Annotated[str | None, Option(help="Only this classifier's runs.")] = None,
    experiment: Annotated[str | None, Option(help="Only this experiment's runs.")] = None,
    name: Annotated[str | None, Option(help="Only runs whose name holds this.")] = None,
) -> None:
    """List the stored runs; or name or delete some."""
    if context.invoked_subcommand:
        if place != Place() or out != Output():
            raise BadParameter(f"put the options after `runs {context.invoked_subcommand}`")
        return
    found = place.store().runs(classifier=classifier, experiment=experiment, name=name)
    out.rows(found, ["run", "model", *METRICS], row=run_row, table=_brief)


def _brief(run: "Run") -> Row:
    about = {"run": run.id, "name": run.name, "model": run.model, "tested on": tested_on(run)}
    return about | {
        column: getattr(run, column) for column in ("revision", "experiment", "documents", *METRICS)
    }


@runs.command("name")
@expanded
def name_run(place: Place, out: Output, run: RunName, name: str) -> None:
    """Give a run a name."""
    named = place.store().name_run(run, name)
    out.one(run_row(named), lambda: [heading(named)])


@runs.command()
@expanded
def delete(
    place: Place,
    out: Output,
    which: Annotated[list[str] | None, Argument(metavar="[RUN]...", help="Numbers or names.")] = None,
    experiment: Annotated[str | None, Option(help="Every run of this experiment.")] = None,
) -> None:
    """Delete runs."""
    if not which and not experiment:
        raise BadParameter("name runs, or give --experiment")
    store = place.store()
    deleted = store.delete_runs(
        [*(which or []), *(r.id for r in (store.runs(experiment=experiment) if experiment else []))]
    )
    out.one({"deleted": [run.id for run in deleted]}, lambda: [f"Deleted {counted(len(deleted), 'run')}."])


@app.command()
@expanded
def report(
    place: Place,
    out: Output,
    reading: Reading,
    run: Annotated[str | None, Argument(help="A run's number or name. Default: the latest.")] = None,
    experiment: Annotated[str | None, Option(help="Report on this experiment instead.")] = None,
    html: Annotated[Path | None, Option(help="Write one self-contained page.")] = None,
    figures: Annotated[Path | None, Option(metavar="FOLDER", help="Save each figure.")] = None,
    figure_format: Annotated[str, Option(metavar="svg|png", help="For --figures.")] = "svg",
    tables: Annotated[Path | None, Option(metavar="FOLDER", help="Save each table.")] = None,
    table_format: Annotated[str, Option(metavar="csv|md", help="For --tables.")] = "csv",
    texts: Annotated[list[str] | None, Option(help="The test file, for excerpts of the mistakes.")] = None,
    accuracy: Annotated[float, Option(min=0, max=1, help="Find the threshold for this accuracy.")] = 0.95,
    top: Top = 10,
) -> None:
    """Report on a stored run or experiment."""
    if run and experiment:
        raise BadParameter("give a run or --experiment, not both")
    if figure_format not in ("svg", "png") or table_format not in ("csv", "md"):
        raise BadParameter("figures are svg or png, and tables csv or md")
    for target in (out.output, html):
        spare_inputs(target, texts or [])
    store = place.store()
    out = out.as_private_as(store)
    subject = (
        store.experiment(experiment)
        if experiment
        else store.report(run, texts=texts or None, options=reading.options)
    )
    if html or figures or tables:
        import ngstore.report.files as files

        mode = store.file_mode()
        written = [files.write_html(subject, html, mode)] if html else []
        written += files.write_figures(subject, figures, figure_format, mode) if figures else []
        written += files.write_tables(subject, tables, table_format, mode) if tables else []
        say(f"Wrote {', '.join(map(str, written))}.")
        if not out.format and not out.output:
            return

    from ngstore.storage.tables.runs import Experiment

    if isinstance(subject, Experiment):
        out.one(experiment_row(subject), lambda: describe_experiment(subject), map(run_row, subject.runs))
    else:
        parts = vars(subject) | run_row(subject.run) | {"threshold": subject.threshold_for(accuracy)}
        out.one(parts, lambda: _describe(subject, accuracy, top), subject.categories)


def _describe(found: "Report", accuracy: float, top: int) -> Iterator[str]:
    yield heading(found.run)
    yield from caveats(found.run)
    yield ""
    yield from table(
        {"metric": METRICS[h.metric], "value": h.value, "95% interval": f"{h.low:.4f} to {h.high:.4f}"}
        | ({"mean of the folds": by_fold(found.run, h.metric)} if found.run.folds else {})
        for h in found.headlines
    )
    yield ""
    yield from table(found.categories)
    if confused := found.confusions[:top]:
        yield "\nMost confused"
        yield from table(vars(pair) | {"predicted": pair.predicted or "(none)"} for pair in confused)
    if found.coverage:
        yield f"\nAccuracy against coverage (calibration error {found.run.calibration_error:.4f})"
        nearest = (min(found.coverage, key=lambda point: abs(point.coverage - share)) for share in _COVERAGES)
        yield from table(dict.fromkeys(nearest))
        wanted = f"{accuracy * 100:g}% accuracy"
        if point := found.threshold_for(accuracy):
            yield f"For {wanted}, --min-confidence {point.threshold:g} answers {point.coverage:.1%} of texts."
        else:
            yield f"No threshold reaches {wanted}."


@app.command()
@expanded
def compare(place: Place, out: Output, a: RunName, b: RunName, top: Top = 10) -> None:
    """Show how run B differs from run A on the same test documents."""
    found = place.store().compare(a, b)
    parts = vars(found) | {"a": run_row(found.a), "b": run_row(found.b)}
    out.one(parts, lambda: _describe_comparison(found, top), found.figures)


def _describe_comparison(found: "RunComparison", top: int) -> Iterator[str]:
    yield f"A  {heading(found.a)}\nB  {heading(found.b)}\n"
    yield from table(
        {"metric": METRICS[change.metric], "A": change.a, "B": change.b, "B - A": f"{change.difference:+.4f}"}
        | {"95% interval": f"{change.low:+.4f} to {change.high:+.4f}"}
        | {
            "verdict": "within noise"
            if not change.significant
            else f"{'AB'[change.difference > 0]} is better"
        }
        for change in found.figures
    )
    if changed := [change for change in found.categories if change.difference][:top]:
        yield "\nLargest changes by category"
        yield from table(changed)
    fixed = sum(flip.change == "fixed" for flip in found.flips)
    yield f"\nB fixed {counted(fixed, 'document')} and broke {len(found.flips) - fixed:,}."
    yield from table(found.flips[:top])

"""The `ngstore report` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from click import BadParameter

from ngstore.cli.options import Connection, FigureFormat, Figures, Reading, Top
from ngstore.cli.output import Output, table
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.parameters import Argument, Option
from ngstore.cli.summaries import (
    breakdowns_of,
    caveats,
    describe_experiment,
    experiment_row,
    heading,
    run_row,
)
from ngstore.cli.terminal import say
from ngstore.cli.text_table import bar, sparkline
from ngstore.report.live import mix, sentence, without_movements
from ngstore.report.text import METRICS, by_fold, metrics_of, visible
from ngstore.results import Experiment, LiveReport, Report

_COVERAGES = (1.0, 0.9, 0.8, 0.7, 0.5)


def report(
    connection: Connection,
    out: Output,
    reading: Reading,
    run: Annotated[
        str | None, Argument(metavar="[RUN]", help="A run's number or name. Default: the latest.")
    ] = None,
    experiment: Annotated[str | None, Option(help="Report on this experiment instead.")] = None,
    live: Annotated[bool, Option("--live", help="Report on the saved predictions instead, by week.")] = False,
    weeks: Annotated[int, Option(min=1, help="For --live: how many of the last weeks.")] = 26,
    model: Annotated[
        str | None, Option("--model", "-m", metavar="MODEL", help="For --live: only this model's answers.")
    ] = None,
    html: Annotated[Path | None, Option(help="Write one self-contained page.")] = None,
    figures: Figures = None,
    figure_format: FigureFormat = "svg",
    axis: Annotated[
        str | None, Option(metavar="OPTION", help="Plot an experiment against only this.")
    ] = None,
    series: Annotated[
        str | None, Option(metavar="OPTION", help="Draw a line for each value of this.")
    ] = None,
    tables: Annotated[Path | None, Option(metavar="FOLDER", help="Save each table.")] = None,
    table_format: Annotated[str, Option(metavar="csv|md|tex", help="For --tables.")] = "csv",
    texts: Annotated[
        list[str] | None, Option(metavar="PATH", help="The test file, for excerpts of the mistakes.")
    ] = None,
    accuracy: Annotated[float, Option(min=0, max=1, help="Find the threshold for this accuracy.")] = 0.95,
    top: Top = 10,
) -> None:
    """Report on a stored run or experiment, or on live quality.

    ngstore report base --html report.html
    """
    if bool(run) + bool(experiment) + live > 1 or (model and not live):
        raise BadParameter("give one of a run, --experiment and --live. --model is for --live")
    if table_format not in ("csv", "md", "tex"):
        raise BadParameter("tables are csv, md or tex", param_hint="--table-format")
    if (axis or series) and not (experiment and figures):
        raise BadParameter("--axis and --series are for the --figures of an --experiment")
    for target in (out.output, html):
        spare_inputs(target, texts or [])
    store = connection.store()
    out = out.as_private_as(store)
    subject: Report | Experiment | LiveReport
    if live:
        subject = store.live_report(model=model, weeks=weeks)
    elif experiment:
        subject = store.experiment(experiment)
    else:
        subject = store.report(run, texts=texts or None, options=reading.options)
    if html or figures or tables:
        import ngstore.report.files as files

        mode = store.file_mode()
        written = [files.write_html(subject, html, mode)] if html else []
        if figures:
            written += files.write_figures(subject, figures, figure_format, mode, axis=axis, series=series)
        if tables:
            written += files.write_tables(subject, tables, table_format, mode)
        say(f"Wrote {', '.join(map(str, written))}.")
        if not out.format and not out.output:
            return

    if isinstance(subject, LiveReport):
        rows = [vars(x) | {"accuracy": x.accuracy, "share_answered": x.share_answered} for x in subject.weeks]
        moved = [vars(x) | {"message": sentence(x)} for x in subject.movements]
        out.one(vars(subject) | {"weeks": rows, "movements": moved}, lambda: _describe_live(subject), rows)
    elif isinstance(subject, Experiment):
        out.one(experiment_row(subject), lambda: describe_experiment(subject), map(run_row, subject.runs))
    else:
        parts = vars(subject) | run_row(subject.run) | {"threshold": subject.threshold_for(accuracy)}
        out.one(parts, lambda: _describe(subject, accuracy, top), subject.categories)


def _describe(found: Report, accuracy: float, top: int) -> Iterator[str]:
    """Yield a run's report: its metrics, its categories, its confusions and its confidence thresholds."""
    yield heading(found.run)
    yield from caveats(found.run)
    yield ""
    yield from table(
        {"metric": METRICS[h.metric], "value": h.value, "95% interval": f"{h.low:.4f} to {h.high:.4f}"}
        | ({"mean of the folds": by_fold(found.run, h.metric)} if found.run.folds else {})
        for h in found.headlines
        if h.metric in metrics_of([found.run])
    )
    if found.run.mean_confidence is not None:
        yield f"The mean confidence is {found.run.mean_confidence:.4f}."
    yield ""
    yield from table(found.categories)
    yield from breakdowns_of(found)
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


def _describe_live(found: LiveReport) -> Iterator[str]:
    """Yield a live report: the weekly figures, the mix of categories, and any significant changes."""

    def plotted(share: float | None) -> str | None:
        return None if share is None else f"{share:4.0%} {bar(share, 1, 20)}"

    yield from table(
        {
            "week of": x.week,
            "texts": x.texts,
            "answered": plotted(x.share_answered),
            "judged": x.judged,
            "accuracy": plotted(x.accuracy),
        }
        for x in found.weeks
    )
    for kind, title in (("guesses", "best guess"), ("labels", "later label")):
        if shares := mix(found, kind):
            yield ""
            yield from table(
                {
                    title: name,
                    "share by week": sparkline(weekly),
                    "last": next(f"{x:4.0%}" for x in reversed(weekly) if x is not None),
                }
                for name, weekly in shares.items()
            )
    yield ""
    yield from [visible(sentence(x)) for x in found.movements] or [without_movements(found)]

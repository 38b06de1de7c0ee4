"""`ngstore report`"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from ngstore.cli.options import Connection, Reading, Top
from ngstore.cli.output import Output, table
from ngstore.cli.overwriting import spare_inputs
from ngstore.cli.summaries import caveats, describe_experiment, experiment_row, heading, run_row
from ngstore.cli.terminal import say
from ngstore.report.text import METRICS, by_fold
from ngstore.results import Experiment, Report

_COVERAGES = (1.0, 0.9, 0.8, 0.7, 0.5)


def report(
    connection: Connection,
    out: Output,
    reading: Reading,
    run: Annotated[
        str | None, Argument(metavar="[RUN]", help="A run's number or name. Default: the latest.")
    ] = None,
    experiment: Annotated[str | None, Option(help="Report on this experiment instead.")] = None,
    html: Annotated[Path | None, Option(help="Write one self-contained page.")] = None,
    figures: Annotated[Path | None, Option(metavar="FOLDER", help="Save each figure.")] = None,
    figure_format: Annotated[str, Option(metavar="svg|png", help="For --figures.")] = "svg",
    tables: Annotated[Path | None, Option(metavar="FOLDER", help="Save each table.")] = None,
    table_format: Annotated[str, Option(metavar="csv|md", help="For --tables.")] = "csv",
    texts: Annotated[
        list[str] | None, Option(metavar="PATH", help="The test file, for excerpts of the mistakes.")
    ] = None,
    accuracy: Annotated[float, Option(min=0, max=1, help="Find the threshold for this accuracy.")] = 0.95,
    top: Top = 10,
) -> None:
    """Report on a stored run or experiment.

    ngstore report base --html report.html
    """
    if run and experiment:
        raise BadParameter("give a run or --experiment, not both")
    if figure_format not in ("svg", "png") or table_format not in ("csv", "md"):
        raise BadParameter("figures are svg or png, and tables csv or md")
    for target in (out.output, html):
        spare_inputs(target, texts or [])
    store = connection.store()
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

    if isinstance(subject, Experiment):
        out.one(experiment_row(subject), lambda: describe_experiment(subject), map(run_row, subject.runs))
    else:
        parts = vars(subject) | run_row(subject.run) | {"threshold": subject.threshold_for(accuracy)}
        out.one(parts, lambda: _describe(subject, accuracy, top), subject.categories)


def _describe(found: Report, accuracy: float, top: int) -> Iterator[str]:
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

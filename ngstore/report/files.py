"""Writing the page, the figures or the tables of a run, an experiment or a live report."""

import os
import re
from pathlib import Path
from typing import Any

from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.report import distance_charts, experiment_charts, live, live_charts, page, run_charts, tables
from ngstore.report.drawing import KINDS, render
from ngstore.report.table_formats import as_csv, as_latex, as_markdown
from ngstore.results import Distances, Experiment, LiveReport, Report
from ngstore.runtime.destinations import replacing

Subject = Report | Experiment | LiveReport
Place = str | os.PathLike[str]

#: The functions that make the page, the charts and the tables of each kind of subject.
_MAKERS: dict[type, Any] = {
    Report: (page.of_run, run_charts.charts, tables.of_run),
    Experiment: (page.of_experiment, experiment_charts.charts, tables.of_experiment),
    LiveReport: (page.of_live, live_charts.charts, live.tables),
}
_TABLE_FORMATS = {"csv": as_csv, "md": as_markdown, "tex": as_latex}


def write_html(subject: Subject, path: Place, mode: int = 0o666) -> Path:
    """Write a report as one self-contained HTML page, and return its path.

    `mode` limits a new file's permissions. Pass `Store.file_mode()` to keep it as private as the store.
    """
    return _write(Path(path), page_of(subject).encode(), mode)


def page_of(subject: Subject) -> str:
    """Render a report as one self-contained HTML page."""
    make_page, _, _ = _MAKERS[type(subject)]
    return str(make_page(subject))


def write_figures(
    subject: Subject | Distances,
    folder: Place,
    kind: str = "svg",
    mode: int = 0o666,
    *,
    axis: str | None = None,
    series: str | None = None,
) -> list[Path]:
    """Write each of a report's figures to a folder as svg, png or pdf, and return their paths.

    For an experiment, `axis` is the option to plot against, and `series` is the option that gets a line for
    each of its values.
    """
    if kind not in KINDS:
        raise InputError(f"figures are svg, png or pdf, not '{kind}'")
    if isinstance(subject, Experiment):
        charts = list(experiment_charts.charts(subject, axis, series))
    elif axis or series:
        message = Message("{option.axis} and {option.series} are for an experiment's figures")
        raise InputError(message, parameter="axis")
    elif isinstance(subject, Distances):
        charts = distance_charts.charts(subject)
    else:
        _, make_charts, _ = _MAKERS[type(subject)]
        charts = list(make_charts(subject))
    if not charts:
        raise InputError("the experiment varies no option, so it has no figures: report on its run instead")
    return [
        _write(_file(folder, chart.name, kind), render(chart, kind, with_caption=True), mode)
        for chart in charts
    ]


def write_tables(subject: Subject, folder: Place, kind: str = "csv", mode: int = 0o666) -> list[Path]:
    """Write each of a report's tables to a folder as csv, md or tex, and return their paths."""
    if kind not in _TABLE_FORMATS:
        raise InputError(f"tables are csv, md or tex, not '{kind}'")
    _, _, make_tables = _MAKERS[type(subject)]
    found = make_tables(subject)
    if kind != "csv":  # Programs read CSV, so its columns do not depend on the figures.
        found = map(tables.without_repeats, found)
    return [
        _write(_file(folder, table.name, kind), _TABLE_FORMATS[kind](table).encode(), mode) for table in found
    ]


def _file(folder: Place, name: str, extension: str) -> Path:
    """Return the path for a figure or a table, with its name reduced to characters that are safe there."""
    stem = re.sub(r"[^\w.]+", "-", name.lower())
    return Path(folder, f"{stem}.{extension}")


def _write(path: Path, content: bytes, mode: int) -> Path:
    with replacing(path, mode) as file:
        file.write(content)
    return path

"""Writing the page, the figures or the tables of a run, an experiment or a live report."""

import os
import re
from pathlib import Path
from typing import Any

from ngstore.destinations import replacing
from ngstore.errors import InputError
from ngstore.report import experiment_charts, live, live_charts, page, run_charts, tables
from ngstore.report.drawing import render
from ngstore.report.table_formats import as_csv, as_markdown
from ngstore.results import Experiment, LiveReport, Report

Subject = Report | Experiment | LiveReport
Place = str | os.PathLike[str]

#: For each kind of subject, what makes its page, its charts and its tables.
_MAKERS: dict[type, Any] = {
    Report: (page.of_run, run_charts.charts, tables.of_run),
    Experiment: (page.of_experiment, experiment_charts.charts, tables.of_experiment),
    LiveReport: (page.of_live, live_charts.charts, live.tables),
}
_TABLE_FORMATS = {"csv": as_csv, "md": as_markdown}


def write_html(subject: Subject, path: Place, mode: int = 0o666) -> Path:
    """`mode` limits a new file's permissions: `Store.file_mode()` keeps it as private as the store."""
    make_page, _, _ = _MAKERS[type(subject)]
    return _write(Path(path), make_page(subject).encode(), mode)


def write_figures(subject: Subject, folder: Place, kind: str = "svg", mode: int = 0o666) -> list[Path]:
    if kind not in ("svg", "png"):
        raise InputError(f"figures are svg or png, not '{kind}'")
    _, make_charts, _ = _MAKERS[type(subject)]
    if not (charts := list(make_charts(subject))):
        raise InputError("the experiment varies no option, so it has no figures: report on its run instead")
    return [
        _write(_file(folder, chart.name, kind), render(chart, kind, with_caption=True), mode)
        for chart in charts
    ]


def write_tables(subject: Subject, folder: Place, kind: str = "csv", mode: int = 0o666) -> list[Path]:
    if kind not in _TABLE_FORMATS:
        raise InputError(f"tables are csv or md, not '{kind}'")
    _, _, make_tables = _MAKERS[type(subject)]
    return [
        _write(_file(folder, table.name, kind), _TABLE_FORMATS[kind](table).encode(), mode)
        for table in make_tables(subject)
    ]


def _file(folder: Place, name: str, extension: str) -> Path:
    stem = re.sub(r"[^\w.]+", "-", name.lower())
    return Path(folder, f"{stem}.{extension}")


def _write(path: Path, content: bytes, mode: int) -> Path:
    with replacing(path, mode) as file:
        file.write(content)
    return path

"""Writing the page, the figures or the tables of a run or an experiment."""

import os
import re
from pathlib import Path

from ngstore.errors import InputError
from ngstore.report import experiment_charts, page, run_charts, tables
from ngstore.report.destinations import replacing
from ngstore.report.drawing import render
from ngstore.report.table_formats import as_csv, as_markdown
from ngstore.results import Experiment, Report

Subject = Report | Experiment
Place = str | os.PathLike[str]

_TABLE_FORMATS = {"csv": as_csv, "md": as_markdown}


def write_html(subject: Subject, path: Place, mode: int = 0o666) -> Path:
    """`mode` limits a new file's permissions: `Store.file_mode()` keeps it as private as the store."""
    html = page.of_run(subject) if isinstance(subject, Report) else page.of_experiment(subject)
    return _write(Path(path), html.encode(), mode)


def write_figures(subject: Subject, folder: Place, kind: str = "svg", mode: int = 0o666) -> list[Path]:
    if kind not in ("svg", "png"):
        raise InputError(f"figures are svg or png, not '{kind}'")
    charts = (
        run_charts.charts(subject) if isinstance(subject, Report) else list(experiment_charts.charts(subject))
    )
    if not charts:
        raise InputError("the experiment varies no option, so it has no figures: report on its run instead")
    return [
        _write(_file(folder, chart.name, kind), render(chart, kind, with_caption=True), mode)
        for chart in charts
    ]


def write_tables(subject: Subject, folder: Place, kind: str = "csv", mode: int = 0o666) -> list[Path]:
    if kind not in _TABLE_FORMATS:
        raise InputError(f"tables are csv or md, not '{kind}'")
    found = tables.of_run(subject) if isinstance(subject, Report) else tables.of_experiment(subject)
    return [
        _write(_file(folder, table.name, kind), _TABLE_FORMATS[kind](table).encode(), mode) for table in found
    ]


def _file(folder: Place, name: str, extension: str) -> Path:
    stem = re.sub(r"[^\w.]+", "-", name.lower())
    return Path(folder, f"{stem}.{extension}")


def _write(path: Path, content: bytes, mode: int) -> Path:
    with replacing(path, mode) as file:
        file.write(content)
    return path

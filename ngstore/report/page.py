"""The HTML page. It holds its own styles, script and figures, and forbids itself to load anything else."""

import base64
import hashlib
from functools import cache
from importlib import resources

from jinja2 import Environment, PackageLoader, StrictUndefined

from ngstore.evaluation.analysis import MISTAKES
from ngstore.report import experiment_charts, live, live_charts, matrix, run_charts, tables, text
from ngstore.report.drawing import Chart, render
from ngstore.report.table_formats import numeric_columns, shown
from ngstore.results import Experiment, LiveReport, Report, Run


def of_run(report: Report) -> str:
    categories = len(report.categories)
    return (
        _templates()
        .get_template("run.html")
        .render(
            report=report,
            run=report.run,
            most_mistakes=MISTAKES,
            tables={table.name: table for table in tables.of_run(report)},
            breakdowns=list(tables.breakdowns(report)),
            glance=matrix.confusion_matrix(report, matrix.GLANCE),
            whole=matrix.confusion_matrix(report) if categories > matrix.GLANCE else None,
            length=run_charts.length(report),
            in_words=run_charts.length_in_words(report),
            confidence=run_charts.confidence(report),
        )
    )


def of_experiment(experiment: Experiment) -> str:
    return (
        _templates()
        .get_template("experiment.html")
        .render(
            experiment=experiment,
            run=experiment.best,
            charts=list(experiment_charts.charts(experiment)),
            pivots=list(tables.pivots(experiment)),
            runs=tables.runs(experiment),
        )
    )


def of_live(report: LiveReport) -> str:
    weeks, charts = live.tables(report)[0], live_charts.charts(report)
    return (
        _templates()
        .get_template("live.html")
        .render(
            report=report,
            charts=charts,
            weeks=weeks,
            sentence=live.sentence,
            quiet=live.without_movements(report),
        )
    )


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("ngstore.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = (resources.files("ngstore.report") / "templates" / "page.js").read_text("utf-8")
    templates.filters |= {"shown": shown, "data_url": data_url, "numeric_columns": numeric_columns}
    templates.globals |= {
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "by_fold": text.by_fold,
        "tested_on": text.tested_on,
        "resolved": _resolved,
        "versions": _versions,
        "METRICS": text.METRICS,
        "NO_LABEL": text.NO_LABEL,
    }
    return templates


def _resolved(run: Run) -> list[str]:
    """What became of the options that were left to `auto`. A list has a value for each fold."""
    return [f"{name}={value}" for name, value in run.options.items() if f"{name}=auto" in run.spec]


def _versions(run: Run) -> list[str]:
    """A plugin goes by its package's version; one from a file, by the hash of its code."""
    named = set()
    for name, version in run.versions.items():
        if not isinstance(version, dict):
            named.add(f"{name} {version}")
        elif version.get("version"):
            named.add(f"{version['package']} {version['version']}")
        else:
            named.add(f"{name} {version.get('code') or ''}")
    return sorted(named)


def data_url(chart: Chart) -> str:
    """As an image, an SVG can run nothing, and its ids and styles stay its own."""
    return "data:image/svg+xml;base64," + base64.b64encode(render(chart, "svg")).decode()

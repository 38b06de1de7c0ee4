"""A report's HTML page. It embeds its styles, script and figures, and its policy forbids loading more."""

import base64
import hashlib
from functools import cache
from importlib import resources

from jinja2 import Environment

from ngstore.evaluation.analysis import MISTAKES
from ngstore.report import experiment_charts, live, live_charts, matrix, run_charts, tables, text
from ngstore.report.drawing import Chart, render
from ngstore.report.templating import environment
from ngstore.results import Experiment, LiveReport, Report, Run


def of_run(report: Report) -> str:
    """Render the page of one run."""
    is_large = len(report.categories) > matrix.GLANCE
    return _render(
        "run.html",
        report=report,
        run=report.run,
        most_mistakes=MISTAKES,
        tables={table.name: table for table in tables.of_run(report)},
        breakdowns=list(map(tables.without_repeats, tables.breakdowns(report))),
        glance=matrix.confusion_matrix(report, matrix.GLANCE),
        whole=matrix.confusion_matrix(report) if is_large else None,
        over_time=run_charts.over_time(report),
        length=run_charts.length(report),
        in_words=run_charts.length_in_words(report),
        confidence=run_charts.confidence(report),
    )


def of_experiment(experiment: Experiment) -> str:
    """Render the page of an experiment."""
    return _render(
        "experiment.html",
        experiment=experiment,
        run=experiment.best,
        charts=list(experiment_charts.charts(experiment)),
        pivots=list(tables.pivots(experiment)),
        runs=tables.without_repeats(tables.runs(experiment)),
        ranked_by=text.metric_name("micro_f1", experiment.runs),
    )


def of_live(report: LiveReport) -> str:
    """Render the page of a live report."""
    weeks, charts = live.tables(report)[0], live_charts.charts(report)
    quiet = live.without_movements(report)
    return _render(
        "live.html", report=report, charts=charts, weeks=weeks, sentence=live.sentence, quiet=quiet
    )


def _render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    """Create the Jinja environment, with the script and the helpers that the templates use."""
    templates = environment("ngstore.report")
    script = (resources.files("ngstore.report") / "templates" / "page.js").read_text("utf-8")
    templates.filters["data_url"] = data_url
    templates.globals |= {
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "by_fold": text.by_fold,
        "lacking_labels": text.lacking_labels,
        "resolved": _resolved,
        "versions": _versions,
        "METRICS": text.METRICS,
        "NO_LABEL": text.NO_LABEL,
    }
    return templates


def _resolved(run: Run) -> list[str]:
    """List the value that each `auto` option took. A cross-validated run has a value for each fold."""
    return [f"{name}={value}" for name, value in run.options.items() if f"{name}=auto" in run.spec]


def _versions(run: Run) -> list[str]:
    """List the versions of the packages that a run used. A plugin from a file is shown by its code's hash."""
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
    """Render a chart as an SVG data URL. As an image, it cannot run scripts or affect the page's styles."""
    return "data:image/svg+xml;base64," + base64.b64encode(render(chart, "svg")).decode()

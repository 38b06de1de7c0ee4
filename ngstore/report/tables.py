"""The contents of the tables of a run and of an experiment, independent of any output format."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import combinations
from math import isclose
from typing import Any

from ngstore.report import grid
from ngstore.report.text import F1_METRICS, METRICS, NO_LABEL, NO_VALUE, metric_name, what_was_replayed
from ngstore.results import Experiment, Report, Run

Value = str | int | float | None

_TARGET_ACCURACIES = (0.8, 0.9, 0.95, 0.98, 0.99)


@dataclass(frozen=True)
class Table:
    #: The stem of the table's file name.
    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Value]]
    note: str = ""


def without_repeats(table: Table) -> Table:
    """Return a table without its row or its columns for micro-F1, if those only repeat the accuracy."""
    accuracy, micro = METRICS["accuracy"], METRICS["micro_f1"]
    if table.name == "headlines":
        values = {row[0]: row[1] for row in table.rows}
        if _are_equal(values[accuracy], values[micro]):
            return replace(table, rows=[row for row in table.rows if row[0] != micro])
    if accuracy in table.columns and micro in table.columns:
        a, b = table.columns.index(accuracy), table.columns.index(micro)
        if all(_are_equal(row[a], row[b]) for row in table.rows):
            kept = [place for place, name in enumerate(table.columns) if not name.startswith(micro)]
            rows = [[row[place] for place in kept] for row in table.rows]
            return replace(table, columns=[table.columns[place] for place in kept], rows=rows)
    return table


def _are_equal(a: Value, b: Value) -> bool:
    return isinstance(a, int | float) and isinstance(b, int | float) and isclose(a, b)


def of_run(report: Report) -> list[Table]:
    """Return all the tables of a run."""
    per_category = ["category", "documents", "precision", "recall", "F1"]
    per_length = ["shortest", "longest", "documents", "micro-F1"]
    return [
        _headlines(report),
        *over_time(report),
        _of_records("categories", "Categories", per_category, report.categories),
        *breakdowns(report),
        _confusions(report),
        _mistakes(report),
        _of_records("lengths", "F1 by length in characters", per_length, report.lengths),
        _of_records("word-lengths", "F1 by length in words", [*per_length, "deviation"], report.word_lengths),
        *(_confidence(report) if report.coverage else []),
    ]


def _of_records(name: str, title: str, columns: Sequence[str], records: Sequence[Any]) -> Table:
    """Make a table with a row for each dataclass, whose fields are in the order of the columns."""
    return Table(name, title, columns, list(map(astuple, records)))


def _headlines(report: Report) -> Table:
    """Tabulate each metric with its 95% interval, and with its mean and deviation over any folds."""
    statistics = ["mean", "sd"] if report.run.folds else []
    rows: list[Sequence[Value]] = []
    for line in report.headlines:
        over_folds = (getattr(report.run, f"{line.metric}_{name}") for name in statistics)
        rows.append((METRICS[line.metric], line.value, line.low, line.high, *over_folds))
    columns = ["metric", "value", "95% from", "95% to", *(f"fold {name}" for name in statistics)]
    return Table("headlines", "Headline figures", columns, rows)


def over_time(report: Report) -> list[Table]:
    """Return the table of a replay's periods, as a list that is empty for any other run."""
    if not (periods := report.periods):
        return []
    columns: dict[str, Sequence[Value]] = {
        "steps": [x.steps for x in periods],
        "from": [x.first_day for x in periods],
        "to": [x.last_day for x in periods],
        "documents": [x.documents for x in periods],
        "accuracy": [x.accuracy for x in periods],
        "mean confidence": [x.mean_confidence for x in periods],
        "overconfidence": [x.overconfidence for x in periods],
    }
    filled = {name: values for name, values in columns.items() if any(x is not None for x in values)}
    rows = list(zip(*filled.values(), strict=True))
    return [Table("over-time", "Over time", list(filled), rows, what_was_replayed(report))]


def breakdowns(report: Report) -> Iterator[Table]:
    """Yield the tables that break the metrics down by taxonomy level and by each metadata key."""
    if report.levels:
        yield _of_records("levels", "By level", ["level", "categories", *METRICS.values()], report.levels)
    for key in dict.fromkeys(part.key for part in report.slices):
        rows = [(part.value or NO_VALUE, *astuple(part)[2:]) for part in report.slices if part.key == key]
        yield Table(f"by-{key}", f"By {key}", ["value", "documents", *METRICS.values()], rows)


def _confusions(report: Report) -> Table:
    """Tabulate the pairs of categories that are confused most often."""
    support = {metrics.category: metrics.support for metrics in report.categories}
    return Table(
        "confusions",
        "Most confused pairs",
        ["expected", "predicted", "documents", "share of expected"],
        [
            (p.expected, p.predicted or NO_LABEL, p.documents, p.documents / support[p.expected])
            for p in report.confusions
        ],
    )


def _mistakes(report: Report) -> Table:
    """Tabulate the documents that got wrong labels."""
    return Table(
        "mistakes",
        "Most confident mistakes" if report.coverage else "Mistakes",
        ["document", "expected", "predicted", "confidence", "excerpt"],
        [
            (m.document, ", ".join(m.expected), ", ".join(m.predicted), m.confidence, m.excerpt)
            for m in report.mistakes
        ],
    )


def _confidence(report: Report) -> Iterator[Table]:
    """Yield the tables of confidence thresholds, reliability and coverage."""
    reached = ((target, report.threshold_for(target)) for target in _TARGET_ACCURACIES)
    # If several targets share a threshold, only the highest is listed.
    targets = {point: target for target, point in reached if point}
    columns = ["--min-confidence", "share answered", "accuracy"]
    rows = [(f"{target:.0%}", *astuple(point)) for point, target in targets.items()]
    yield Table("thresholds", "Where to abstain", ["target accuracy", *columns], rows)
    yield _of_records(
        "reliability", "Reliability", ["confidence", "accuracy", "documents"], report.reliability
    )
    yield _of_records("coverage", "Coverage", columns, report.coverage)


def of_experiment(experiment: Experiment) -> list[Table]:
    """Return all the tables of an experiment."""
    return [runs(experiment), *pivots(experiment)]


def runs(experiment: Experiment) -> Table:
    """Tabulate an experiment's runs, best first."""
    options = list(grid.swept(experiment))
    figures = dict(METRICS)
    if experiment.best.folds:
        figures |= {f"{m}_{part}": f"{name} {part}" for m, name in METRICS.items() for part in ("mean", "sd")}

    def row(run: Run) -> list[Value]:
        settings = [grid.setting(run, option) for option in options] or [run.model]
        return [run.id, *settings, *(getattr(run, figure) for figure in figures)]

    ordered = sorted(experiment.runs, key=lambda run: run.ranking_key, reverse=True)
    note = "The best is optimistic: it was chosen on the test file." if experiment.optimistic else ""
    columns = ["run", *(options or ["model"]), *figures.values()]
    return Table("runs", "Every run", columns, list(map(row, ordered)), note)


def pivots(experiment: Experiment) -> Iterator[Table]:
    """Yield a pivot table of each F1 score for each pair of options, with a numeric option down the side."""
    values = grid.swept(experiment)
    options = sorted(values, key=lambda option: (not grid.is_numeric(values[option]), -len(values[option])))
    for down, across in combinations(options, 2):
        others = ", ".join(option for option in options if option not in (down, across))
        for metric in F1_METRICS:
            best_runs = grid.best_by(experiment, metric, down, across)
            best = {key: getattr(run, metric) for key, run in best_runs.items()}
            yield Table(
                f"{METRICS[metric]}-by-{down}-and-{across}",
                f"{metric_name(metric, experiment.runs)} by {down} and {across}",
                [down, *values[across]],
                [[row, *(best.get((row, column)) for column in values[across])] for row in values[down]],
                f"Each cell is the best over {others}." if others else "",
            )

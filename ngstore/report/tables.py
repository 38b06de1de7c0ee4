"""What the tables of a run and of an experiment hold, whatever they are then written as."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import combinations

from ngstore.report import grid
from ngstore.report.text import F1_METRICS, METRICS, NO_LABEL, NO_VALUE
from ngstore.results import Experiment, Report, Run

Value = str | int | float | None

_TARGET_ACCURACIES = (0.8, 0.9, 0.95, 0.98, 0.99)


@dataclass(frozen=True)
class Table:
    #: For its file.
    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Value]]
    note: str = ""


def of_run(report: Report) -> list[Table]:
    by_fold = ["mean", "sd"] if report.run.folds else []
    return [
        Table(
            "headlines",
            "Headline figures",
            ["metric", "value", "95% from", "95% to", *(f"fold {name}" for name in by_fold)],
            [
                (
                    METRICS[h.metric],
                    h.value,
                    h.low,
                    h.high,
                    *(vars(report.run)[f"{h.metric}_{x}"] for x in by_fold),
                )
                for h in report.headlines
            ],
        ),
        Table(
            "categories",
            "Categories",
            ["category", "documents", "precision", "recall", "F1"],
            list(map(astuple, report.categories)),
        ),
        *breakdowns(report),
        _confusions(report),
        _mistakes(report),
        Table(
            "lengths",
            "F1 by length in characters",
            ["shortest", "longest", "documents", "micro-F1"],
            list(map(astuple, report.lengths)),
        ),
        Table(
            "word-lengths",
            "F1 by length in words",
            ["shortest", "longest", "documents", "micro-F1", "deviation"],
            list(map(astuple, report.word_lengths)),
        ),
        *(_confidence(report) if report.coverage else []),
    ]


def breakdowns(report: Report) -> Iterator[Table]:
    """By the level of a taxonomy, and by each metadata key."""
    if report.levels:
        yield Table(
            "levels",
            "By level",
            ["level", "categories", *METRICS.values()],
            list(map(astuple, report.levels)),
        )
    for key in dict.fromkeys(part.key for part in report.slices):
        rows = [(x.value or NO_VALUE, *astuple(x)[2:]) for x in report.slices if x.key == key]
        yield Table(f"by-{key}", f"By {key}", ["value", "documents", *METRICS.values()], rows)


def _confusions(report: Report) -> Table:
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
    reached = ((target, report.threshold_for(target)) for target in _TARGET_ACCURACIES)
    # Where targets share a threshold, the highest of them stays.
    targets = {point: target for target, point in reached if point}
    yield Table(
        "thresholds",
        "Where to abstain",
        ["target accuracy", "--min-confidence", "share answered", "accuracy"],
        [(f"{target:.0%}", *astuple(point)) for point, target in targets.items()],
    )
    yield Table(
        "reliability",
        "Reliability",
        ["confidence", "accuracy", "documents"],
        list(map(astuple, report.reliability)),
    )
    yield Table(
        "coverage",
        "Coverage",
        ["--min-confidence", "share answered", "accuracy"],
        list(map(astuple, report.coverage)),
    )


def of_experiment(experiment: Experiment) -> list[Table]:
    return [runs(experiment), *pivots(experiment)]


def runs(experiment: Experiment) -> Table:
    """The best first."""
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
    """Each F1 by each pair of options, such as order by smoother. Numbers go down the side."""
    values = grid.swept(experiment)
    options = sorted(values, key=lambda option: (not grid.is_numeric(values[option]), -len(values[option])))
    for down, across in combinations(options, 2):
        others = ", ".join(option for option in options if option not in (down, across))
        for metric in F1_METRICS:
            best = {
                key: getattr(run, metric)
                for key, run in grid.best_by(experiment, metric, down, across).items()
            }
            yield Table(
                f"{METRICS[metric]}-by-{down}-and-{across}",
                f"{METRICS[metric]} by {down} and {across}",
                [down, *values[across]],
                [[row, *(best.get((row, column)) for column in values[across])] for row in values[down]],
                f"Each cell is the best over {others}." if others else "",
            )

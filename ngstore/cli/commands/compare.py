"""`ngstore compare`"""

from collections.abc import Iterator, Mapping
from typing import Annotated

from typer import Argument, BadParameter, Option

from ngstore.cli.options import Connection, Top
from ngstore.cli.output import Format, Output, Row, table
from ngstore.cli.summaries import counted, heading, run_row
from ngstore.report.text import METRICS
from ngstore.results import BaselineComparison, FigureChange, Rival, RunComparison

_LEVELS = (0.05, 0.01, 0.001)
_MARKS = "* p < 0.05, ** p < 0.01, *** p < 0.001, by a paired permutation test"


def compare(
    connection: Connection,
    out: Output,
    runs: Annotated[
        list[str] | None,
        Argument(metavar="[RUN]...", help="Two runs' numbers or names; with --experiment, the baseline's."),
    ] = None,
    experiment: Annotated[
        str | None, Option(help="Compare all of its runs with a baseline, by default its first.")
    ] = None,
    metric: Annotated[
        str | None, Option(help="For --experiment: accuracy, micro_f1 (the default) or macro_f1.")
    ] = None,
    top: Top = 10,
) -> None:
    """Show how run B differs from run A on the same test documents, or every run from a baseline.

    ngstore compare base blended
    """
    runs = runs or []
    if len(runs) > 1 if experiment else len(runs) != 2:
        raise BadParameter("give two runs, or --experiment and at most a baseline")
    if metric and not experiment:
        raise BadParameter("two runs are compared by every metric", param_hint="--metric")
    if experiment:
        baseline, metric = next(iter(runs), None), (metric or "micro_f1").lower().replace("-", "_")
        store = connection.store()
        rivals = store.compare_experiment(experiment, baseline, metric=metric)
        _show_all(out, rivals, is_own=rivals.baseline.experiment == store.experiment(experiment).id)
        return
    found = connection.store().compare(*runs)
    parts = vars(found) | {"a": run_row(found.a), "b": run_row(found.b)}
    if out.chosen() is Format.tex:
        out.rows(found.figures, table=_figure_row, note=f"{_MARKS}.")
    else:
        out.one(parts, lambda: _describe(found, top), found.figures)


def _show_all(out: Output, found: BaselineComparison, *, is_own: bool) -> None:
    """`is_own` says that the baseline is one of the experiment's runs."""
    base, note = found.baseline, f"{_MARKS} against the baseline, with Holm's correction."

    def name(model: str, point: Mapping[str, str] | None) -> str:
        """A whole spec would not fit a page."""
        options = dict(point or {})
        kinds = [options.pop(key) for key in ("classifier", "model") if key in options]
        return ", ".join([*kinds, *(f"{key}={value}" for key, value in options.items())]) or model

    first = {
        "run": base.id,
        "model": name(base.model, base.point if is_own else None),
        METRICS[found.metric]: vars(base)[found.metric],
    }
    rows: list[Row] = [first | {"difference": "baseline", "95% interval": None, "p": None, "Holm's p": None}]
    for x in found.rivals:
        rows.append(
            {"run": x.run, "model": name(x.model, x.point), METRICS[found.metric]: x.value}
            | {"difference": _marked(x.difference, x.adjusted_p_value), "95% interval": _interval(x)}
            | {"p": _p(x.p_value), "Holm's p": _p(x.adjusted_p_value)}
        )
    if out.chosen() is Format.tex:
        out.rows(rows, note=note)
    else:
        out.one(vars(found) | {"baseline": run_row(base)}, lambda: [*table(rows), "", note], found.rivals)


def _describe(found: RunComparison, top: int) -> Iterator[str]:
    yield f"A  {heading(found.a)}\nB  {heading(found.b)}\n"
    yield from table(
        {
            **_figure_row(x),
            "verdict": f"{'AB'[x.difference > 0]} is better" if x.significant else "within noise",
        }
        for x in found.figures
    )
    if changed := [change for change in found.categories if change.difference][:top]:
        yield "\nLargest changes by category"
        yield from table(changed)
    fixed = sum(flip.change == "fixed" for flip in found.flips)
    what = "document" if found.a.repeats == 1 else "answer"
    yield f"\nB fixed {counted(fixed, what)} and broke {len(found.flips) - fixed:,}."
    yield from table(found.flips[:top])


def _figure_row(change: FigureChange) -> Row:
    return {
        "metric": METRICS[change.metric],
        "A": change.a,
        "B": change.b,
        "B - A": _marked(change.difference, change.p_value),
        "95% interval": _interval(change),
        "p": _p(change.p_value),
    }


def _marked(difference: float, p_value: float) -> str:
    return f"{difference:+.4f}" + "*" * sum(p_value < level for level in _LEVELS)


def _interval(change: FigureChange | Rival) -> str:
    return f"{change.low:+.4f} to {change.high:+.4f}"


def _p(value: float) -> str:
    return f"{value:.4f}" if value >= 0.0001 else "<0.0001"

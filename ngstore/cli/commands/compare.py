"""The `ngstore compare` command."""

from collections.abc import Iterator, Mapping
from typing import Annotated

from click import BadParameter
from click.exceptions import Exit

from ngstore.cli.options import Connection, Top
from ngstore.cli.output import Format, Output, Row, table
from ngstore.cli.parameters import Argument, Option
from ngstore.cli.summaries import heading, run_row
from ngstore.messages import counted, some_of
from ngstore.report.text import METRICS, metrics_of, visible
from ngstore.results import BaselineComparison, FigureChange, Rival, RunComparison

_SIGNIFICANCE_LEVELS = (0.05, 0.01, 0.001)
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
    fail_if_worse: Annotated[
        bool, Option("--fail-if-worse", help="Exit with 1 if run B is worse than run A.")
    ] = False,
) -> None:
    """Show how run B differs from run A on the same test documents, or every run from a baseline.

    ngstore compare base blended
    """
    runs = runs or []
    if len(runs) > 1 if experiment else len(runs) != 2:
        raise BadParameter("give two runs, or --experiment and at most a baseline")
    if metric and not experiment:
        raise BadParameter("two runs are compared by every metric", param_hint="--metric")
    if fail_if_worse and experiment:
        raise BadParameter("it is for two runs, and not for --experiment", param_hint="--fail-if-worse")
    if experiment:
        baseline, metric = next(iter(runs), None), (metric or "micro_f1").lower().replace("-", "_")
        store = connection.store()
        rivals = store.compare_experiment(experiment, baseline, metric=metric)
        _show_against_baseline(
            out, rivals, is_own=rivals.baseline.experiment == store.experiment(experiment).id
        )
        return
    found = connection.store().compare(*runs)
    parts = vars(found) | {"a": run_row(found.a), "b": run_row(found.b)}
    if out.chosen() is Format.tex:
        out.rows(_shown_figures(found), table=_figure_row, note=f"{_MARKS}.")
    else:
        out.one(parts, lambda: _describe(found, top), found.figures)
    if fail_if_worse and found.verdict == "worse":
        raise Exit(1)


def _show_against_baseline(out: Output, found: BaselineComparison, *, is_own: bool) -> None:
    """Write the comparison of an experiment's runs with a baseline.

    `is_own` says whether the baseline is one of the experiment's runs.
    """
    base, note = found.baseline, f"{_MARKS} against the baseline, with Holm's correction."

    def name(model: str, point: Mapping[str, str] | None) -> str:
        """Name a run by the options that the experiment varied, because a whole spec is too wide."""
        options = dict(point or {})
        kinds = [options.pop(key) for key in ("classifier", "model") if key in options]
        return ", ".join([*kinds, *(f"{key}={value}" for key, value in options.items())]) or model

    first = {
        "run": base.id,
        "model": name(base.model, base.point if is_own else None),
        METRICS[found.metric]: vars(base)[found.metric],
    }
    rows: list[Row] = [first | {"difference": "baseline", "95% interval": None, "p": None, "Holm's p": None}]
    for rival in found.rivals:
        rows.append(
            {"run": rival.run, "model": name(rival.model, rival.point), METRICS[found.metric]: rival.value}
            | {
                "difference": _with_stars(rival.difference, rival.adjusted_p_value),
                "95% interval": _interval(rival),
            }
            | {"p": _format_p_value(rival.p_value), "Holm's p": _format_p_value(rival.adjusted_p_value)}
        )
    if out.chosen() is Format.tex:
        out.rows(rows, note=note)
    else:
        out.one(vars(found) | {"baseline": run_row(base)}, lambda: [*table(rows), "", note], found.rivals)


def _describe(found: RunComparison, top: int) -> Iterator[str]:
    """Yield the text that compares two runs, by metric, by category and by document."""
    yield f"A  {heading(found.a)}\nB  {heading(found.b)}\n"
    yield from table(_figure_row(change) | {"verdict": _verdict(change)} for change in _shown_figures(found))
    if changed := [change for change in found.categories if change.difference][:top]:
        yield "\nLargest changes by category"
        yield from table(changed)
    fixed = sum(flip.change == "fixed" for flip in found.flips)
    what = "document" if found.a.repeats == 1 else "answer"
    yield f"\nB fixed {counted(fixed, what)} and broke {len(found.flips) - fixed:,}."
    yield from table(found.flips[:top])
    collapsed = f" F1 collapsed in {some_of(found.collapsed)}." if found.collapsed else ""
    yield "\n" + visible(f"Verdict: B is {found.verdict}.{collapsed}")


def _shown_figures(found: RunComparison) -> list[FigureChange]:
    return [change for change in found.figures if change.metric in metrics_of([found.a, found.b])]


def _verdict(change: FigureChange) -> str:
    if not change.significant:
        return "within noise"
    return "B is better" if change.difference > 0 else "A is better"


def _figure_row(change: FigureChange) -> dict[str, object]:
    """Return the change in one metric as a table row."""
    return {
        "metric": METRICS[change.metric],
        "A": change.a,
        "B": change.b,
        "B - A": _with_stars(change.difference, change.p_value),
        "95% interval": _interval(change),
        "p": _format_p_value(change.p_value),
    }


def _with_stars(difference: float, p_value: float) -> str:
    """Format a difference, with a star for each significance level that it reaches."""
    return f"{difference:+.4f}" + "*" * sum(p_value < level for level in _SIGNIFICANCE_LEVELS)


def _interval(change: FigureChange | Rival) -> str:
    return f"{change.low:+.4f} to {change.high:+.4f}"


def _format_p_value(value: float) -> str:
    return f"{value:.4f}" if value >= 0.0001 else "<0.0001"

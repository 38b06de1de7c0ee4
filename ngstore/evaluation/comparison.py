"""Two runs on the same test documents, side by side."""

from collections.abc import Sequence

from ngstore.errors import InputError
from ngstore.evaluation import intervals, metrics, significance
from ngstore.results import BaselineComparison, CategoryChange, FigureChange, Flip, Rival, Run, RunComparison
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import runs
from ngstore.storage.tables.runs import Outcome


def compare(transaction: Transaction, a: Run, b: Run) -> RunComparison:
    _require_pairs(a, b)
    first, second = (_in_shared_order(runs.outcomes(transaction, run)) for run in (a, b))
    figures = _figure_changes(first, second)
    flips = [
        Flip(
            x.document,
            "fixed" if _right(y) else "broken",
            *map(sorted, (x.expected, x.predicted, y.predicted)),
        )
        for x, y in zip(first, second, strict=True)
        if _right(x) != _right(y)
    ]
    return RunComparison(a, b, figures, _category_changes(first, second), flips)


def against_baseline(
    transaction: Transaction, experiment: int | str | None, baseline: int | str | None, metric: str
) -> BaselineComparison:
    if metric not in metrics.Figures._fields:
        raise InputError(f"`metric` is one of {', '.join(metrics.Figures._fields)}", parameter="metric")
    listed = runs.experiment(transaction, experiment).runs
    base = listed[0] if baseline is None else runs.find(transaction, baseline)
    others, changes = [run for run in listed if run.id != base.id], []
    first = _in_shared_order(runs.outcomes(transaction, base))
    for run in others:
        _require_pairs(base, run)
        figures = _figure_changes(first, _in_shared_order(runs.outcomes(transaction, run)))
        changes += [change for change in figures if change.metric == metric]
    adjusted = significance.holm([change.p_value for change in changes])
    rivals = [
        Rival(run.id, run.model, dict(run.point or {}), x.b, x.difference, x.low, x.high, x.p_value, p)
        for run, x, p in zip(others, changes, adjusted, strict=True)
    ]
    return BaselineComparison(base, metric, rivals)


def _require_pairs(a: Run, b: Run) -> None:
    if a.data != b.data:
        raise InputError(
            f"runs {a.id} and {b.id} were tested on different data ({_data(a)}; {_data(b)}), so their "
            "figures cannot be paired. Evaluate both models on the same documents and labels.",
            code="different_data",
        )
    if a.repeats != b.repeats:
        message = f"runs {a.id} and {b.id} differ in their `repeats`, so their answers cannot be paired"
        raise InputError(message, code="different_data")


def _figure_changes(first: Sequence[Outcome], second: Sequence[Outcome]) -> list[FigureChange]:
    before, after = intervals.estimates(first), intervals.estimates(second)
    p_values = significance.p_values(first, second)
    return [
        FigureChange(
            name, old.value, new.value, new.value - old.value, *new.interval_of_gain(old), p_values[name]
        )
        for (name, old), new in zip(before.items(), after.values(), strict=True)
    ]


def _in_shared_order(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """In an order that two runs on the same data share."""
    return sorted(outcomes, key=lambda outcome: (outcome.document, outcome.hash, sorted(outcome.expected)))


def _category_changes(first: Sequence[Outcome], second: Sequence[Outcome]) -> list[CategoryChange]:
    before, after = ({row.category: row for row in metrics.by_category(run)} for run in (first, second))
    changes = []
    for name, row in (before | after).items():
        old, new = (side[name].f1 if name in side else 0.0 for side in (before, after))
        changes.append(CategoryChange(name, row.support, old, new, new - old))
    return sorted(changes, key=lambda change: (-abs(change.difference), change.category))


def _right(outcome: Outcome) -> bool:
    return outcome.expected == outcome.predicted


def _data(run: Run) -> str:
    origin = (
        f"the store at revision {run.revision}"
        if run.folds or run.test_selection
        else run.source or "a program"
    )
    return f"{run.documents:,} documents from {origin}"

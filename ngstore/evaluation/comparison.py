"""Paired comparison of runs that were tested on the same documents."""

from collections.abc import Sequence

from ngstore.errors import InputError
from ngstore.evaluation import intervals, metrics, significance
from ngstore.evaluation.regression import Pair, Regression
from ngstore.messages import Message
from ngstore.results import BaselineComparison, CategoryChange, FigureChange, Flip, Rival, Run, RunComparison
from ngstore.storage.backends.base import Transaction
from ngstore.storage.tables import runs
from ngstore.storage.tables.runs import Outcome


def compare(transaction: Transaction, a: Run, b: Run) -> RunComparison:
    """Compare run `b` with run `a`: the changes in each metric, in each category and in each answer."""
    _require_same_test_data(a, b)
    first, second = (_in_shared_order(runs.outcomes(transaction, run)) for run in (a, b))
    figures = _figure_changes(first, second)
    flips = []
    for old, new in zip(first, second, strict=True):
        if _is_exact_match(old) != _is_exact_match(new):
            change = "fixed" if _is_exact_match(new) else "broken"
            flips.append(
                Flip(old.document, change, *map(sorted, (old.expected, old.predicted, new.predicted)))
            )
    pairs = [Pair(x.expected, x.predicted, y.predicted) for x, y in zip(first, second, strict=True)]
    collapsed = Regression(pairs, a.repeats).collapsed()
    verdict = "worse" if collapsed else _verdict(figures)
    return RunComparison(a, b, figures, _category_changes(first, second), flips, verdict, collapsed)


def _verdict(figures: Sequence[FigureChange]) -> str:
    """Sum up the changes in the metrics. A gain in one does not make up for a loss in another."""
    differences = [change.difference for change in figures if change.significant]
    if not differences:
        return "within noise"
    return "worse" if min(differences) < 0 else "better"


def against_baseline(
    transaction: Transaction, experiment: int | str | None, baseline: int | str | None, metric: str
) -> BaselineComparison:
    """Compare each run of an experiment with a baseline run, by default its first, on one metric.

    The p-values are adjusted for multiple comparisons by Holm's method.
    """
    if metric not in metrics.Figures._fields:
        message = Message("{option.metric} is one of {names}", names=", ".join(metrics.Figures._fields))
        raise InputError(message, parameter="metric")
    listed = runs.experiment(transaction, experiment).runs
    base = listed[0] if baseline is None else runs.find(transaction, baseline)
    others, changes = [run for run in listed if run.id != base.id], []
    first = _in_shared_order(runs.outcomes(transaction, base))
    for run in others:
        _require_same_test_data(base, run)
        figures = _figure_changes(first, _in_shared_order(runs.outcomes(transaction, run)))
        changes += [change for change in figures if change.metric == metric]
    adjusted = significance.holm([change.p_value for change in changes])
    rivals = [
        Rival(run.id, run.model, dict(run.point or {}), x.b, x.difference, x.low, x.high, x.p_value, p)
        for run, x, p in zip(others, changes, adjusted, strict=True)
    ]
    return BaselineComparison(base, metric, rivals)


def _require_same_test_data(a: Run, b: Run) -> None:
    """Raise an error unless the two runs tested the same documents the same number of times."""
    if a.data != b.data:
        raise InputError(
            f"runs {a.id} and {b.id} were tested on different data ({_describe_test_data(a)}; "
            f"{_describe_test_data(b)}), so their figures cannot be paired. "
            "Evaluate both models on the same documents and labels.",
            code="different_data",
        )
    if a.repeats != b.repeats:
        template = "runs {a} and {b} differ in their {option.repeats}, so their answers cannot be paired"
        raise InputError(Message(template, a=a.id, b=b.id), code="different_data")


def _figure_changes(first: Sequence[Outcome], second: Sequence[Outcome]) -> list[FigureChange]:
    """Return the change in each metric, with its confidence interval and p-value."""
    before, after = intervals.estimates(first), intervals.estimates(second)
    p_values = significance.p_values(first, second)
    changes = []
    for name, old in before.items():
        new = after[name]
        low, high = new.interval_of_gain(old)
        gain = new.value - old.value
        changes.append(FigureChange(name, old.value, new.value, gain, low, high, p_values[name]))
    return changes


def _in_shared_order(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Sort outcomes so that those of two runs on the same documents line up."""
    return sorted(outcomes, key=lambda outcome: (outcome.document, outcome.hash, sorted(outcome.expected)))


def _category_changes(first: Sequence[Outcome], second: Sequence[Outcome]) -> list[CategoryChange]:
    """Return the change in each category's F1, largest first."""
    before, after = ({row.category: row for row in metrics.by_category(run)} for run in (first, second))
    changes = []
    for name, row in (before | after).items():
        old, new = (side[name].f1 if name in side else 0.0 for side in (before, after))
        changes.append(CategoryChange(name, row.support, old, new, new - old))
    return sorted(changes, key=lambda change: (-abs(change.difference), change.category))


def _is_exact_match(outcome: Outcome) -> bool:
    return outcome.expected == outcome.predicted


def _describe_test_data(run: Run) -> str:
    if run.tests_stored_documents:
        return f"{run.documents:,} documents from the store at revision {run.revision}"
    return f"{run.documents:,} documents from {run.source or 'a program'}"

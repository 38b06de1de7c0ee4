"""An experiment's runs, arranged by the options that it varied."""

import math
from collections.abc import Iterable

from ngstore.results import Experiment, Run


def number(value: str) -> float | None:
    try:
        found = float(value)
    except ValueError:
        return None
    return found if math.isfinite(found) else None


def setting(run: Run, option: str) -> str:
    """An option may exist only for some of the runs. The option "" stands for none at all."""
    return (run.point or {}).get(option, "n/a" if option else "")


def swept(experiment: Experiment) -> dict[str, list[str]]:
    """Each option that has several values. Numbers come first and rise; words keep the grid's order."""
    options = dict.fromkeys(option for run in experiment.runs for option in run.point or {})
    values = {
        option: sorted(dict.fromkeys(setting(run, option) for run in experiment.runs), key=_numbers_first)
        for option in options
    }
    return {option: listed for option, listed in values.items() if len(listed) > 1}


def is_numeric(values: Iterable[str]) -> bool:
    """`1000|10000|auto` is."""
    return sum(number(value) is not None for value in values) > 1


def best_by(experiment: Experiment, metric: str, *options: str) -> dict[tuple[str, ...], Run]:
    """For each combination of these options' values, the best run over all the other options."""
    rising = sorted(experiment.runs, key=lambda run: getattr(run, metric))
    return {tuple(setting(run, option) for option in options): run for run in rising}


def _numbers_first(value: str) -> float:
    found = number(value)
    return math.inf if found is None else found

"""An experiment's runs, arranged by the options that it varied."""

import math
from collections.abc import Iterable

from ngstore.results import Experiment, Run


def number(value: str) -> float | None:
    """Parse an option's value as a finite number, or return None if it is not one."""
    try:
        found = float(value)
    except ValueError:
        return None
    return found if math.isfinite(found) else None


def setting(run: Run, option: str) -> str:
    """Return a run's value for an option, or "n/a" if the run lacks that option.

    Every run has the value "" for the option "", which lets a caller group by nothing.
    """
    return (run.point or {}).get(option, "n/a" if option else "")


def swept(experiment: Experiment) -> dict[str, list[str]]:
    """Return the values of each option that the experiment varied.

    Numbers come first, in ascending order. Other values keep the order of the grid.
    """
    options = dict.fromkeys(option for run in experiment.runs for option in run.point or {})
    values = {
        option: sorted(dict.fromkeys(setting(run, option) for run in experiment.runs), key=_numbers_first)
        for option in options
    }
    return {option: listed for option, listed in values.items() if len(listed) > 1}


def is_numeric(values: Iterable[str]) -> bool:
    """Return whether at least two of the values are numbers, as in `1000|10000|auto`."""
    return sum(number(value) is not None for value in values) > 1


def best_by(experiment: Experiment, metric: str, *options: str) -> dict[tuple[str, ...], Run]:
    """Return the best run for each combination of these options' values."""
    ascending = sorted(experiment.runs, key=lambda run: getattr(run, metric))
    return {tuple(setting(run, option) for option in options): run for run in ascending}


def _numbers_first(value: str) -> float:
    found = number(value)
    return math.inf if found is None else found

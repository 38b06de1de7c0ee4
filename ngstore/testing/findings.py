"""Running one check, and saying what came of it."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ngstore.errors import NgstoreError

Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Finding:
    check: str
    passed: bool
    #: The rule that held; or what went wrong, then the rule and how to keep it.
    message: str


class Broken(Exception):
    """What a check saw that breaks its rule."""


def run(check: Callable[[Subject], None], subject: Subject) -> Finding:
    """A check is named by its function. Its docstring's first line is the rule, and the rest is advice."""
    name = check.__name__.replace("_", "-")
    rule, _, advice = (check.__doc__ or name).partition("\n")
    try:
        # numpy only warns of a division by zero, and the NaN then surfaces far from its cause.
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            check(subject)
    except Exception as error:
        seen = str(error) if isinstance(error, Broken | NgstoreError) else f"{type(error).__name__}: {error}"
        lead = seen[:1].upper() + seen[1:].rstrip(".")
        return Finding(name, False, " ".join([f"{lead}.", rule, *advice.split()]))
    return Finding(name, True, rule)


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Broken(otherwise)


def require_close(first: Any, second: Any, what: str, tolerance: float = 1e-9) -> None:
    """Equal but for rounding. `what` names the two sides."""
    first, second = np.asarray(first, float), np.asarray(second, float)
    require(first.shape == second.shape, f"{what} have the shapes {first.shape} and {second.shape}")
    apart = ~np.isclose(first, second, rtol=tolerance, atol=tolerance)
    if apart.any():
        raise Broken(f"{what} differ: {first[apart][0]:.10g} and {second[apart][0]:.10g}")

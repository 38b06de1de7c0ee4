"""Helpers that run one conformance check and report its outcome."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ngstore.errors import NgstoreError

Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Finding:
    """The outcome of one conformance check."""

    check: str
    passed: bool
    #: A pass states the rule. A failure says what went wrong, then the rule, and then how to fix it.
    message: str


class CheckFailed(Exception):
    """The error by which a check reports what it observed that breaks its rule."""


def run(check: Callable[[Subject], None], subject: Subject) -> Finding:
    """Run a check on a plugin, and turn its success or its exception into a finding.

    The finding is named after the check's function, and users see the function's docstring. Its first line
    must be "Check that" followed by the rule, and the rest is advice on how to fix a failure.
    """
    name = check.__name__.replace("_", "-")
    summary, _, advice = (check.__doc__ or name).partition("\n")
    rule = _sentence(summary.removeprefix("Check that "))
    try:
        # numpy only warns of a division by zero, and the NaN then surfaces far from its cause.
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            check(subject)
    except Exception as error:
        cause = (
            str(error)
            if isinstance(error, CheckFailed | NgstoreError)
            else f"{type(error).__name__}: {error}"
        )
        return Finding(name, False, " ".join([_sentence(cause), rule, *advice.split()]))
    return Finding(name, True, rule)


def _sentence(text: str) -> str:
    """Capitalise the first letter of a text, and end it with one full stop."""
    return text[:1].upper() + text[1:].rstrip(".") + "."


def require(condition: object, otherwise: str) -> None:
    """Fail the current check with the message `otherwise` unless `condition` is true."""
    if not condition:
        raise CheckFailed(otherwise)


def require_close(first: Any, second: Any, what: str, tolerance: float = 1e-9) -> None:
    """Fail the current check unless two arrays are equal up to rounding. `what` names the two."""
    first, second = np.asarray(first, float), np.asarray(second, float)
    require(first.shape == second.shape, f"{what} have the shapes {first.shape} and {second.shape}")
    apart = ~np.isclose(first, second, rtol=tolerance, atol=tolerance)
    if apart.any():
        raise CheckFailed(f"{what} differ: {first[apart][0]:.10g} and {second[apart][0]:.10g}")

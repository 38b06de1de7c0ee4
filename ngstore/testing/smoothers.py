"""Conformance checks for smoothers."""

from collections.abc import Iterator

import numpy as np

from ngstore.api import Level, Smoother, sums
from ngstore.models.function_plugins import Choice
from ngstore.testing.findings import Finding, require, require_close, run

#: Each sample level is written as a list of contexts, and each context as the counts of its k-grams.
_ORDINARY = [[1, 1, 1, 2, 5], [1, 1, 2, 3], [1], [9, 1, 1, 4], [1, 2]]
_TINY = [[[1]], [[3]], [[1, 1], [1]], [[2, 2], [40]]]


def findings(choice: Choice) -> Iterator[Finding]:
    """Run the checks for a smoother, and yield a finding for each."""
    checks = [finite, tiny_counts, one_denominator_per_context, at_most_one, repeatable, inputs_unchanged]
    return (run(check, choice.bound()) for check in checks)


def finite(smoother: Smoother) -> None:
    """Check that every k-gram gets a finite numerator and denominator above 0.

    Return `Smoothed(numerators, denominators)`, each shaped like `level.counts`.
    """
    smoother(_level(_ORDINARY))


def tiny_counts(smoother: Smoother) -> None:
    """Check that a category with very little text is smoothed too.

    `level.seen(1)` or `level.seen(2)` may be 0, so fall back on a fixed discount.
    """
    for contexts in _TINY:
        smoother(_level(contexts))


def one_denominator_per_context(smoother: Smoother) -> None:
    """Check that the k-grams of one context share a denominator.

    Build it from `level.totals`, `level.followers` and `level.vocabulary_size`.
    """
    level = _level(_ORDINARY)
    denominators = smoother(level).denominators
    firsts = denominators[level.contexts.searchsorted(level.contexts)]
    require_close(denominators, firsts, "two denominators of one context")


def at_most_one(smoother: Smoother) -> None:
    """Check that the probabilities in a context add up to at most 1.

    What is left goes to the unseen tokens, so whatever is added to the counts belongs in the denominator too.
    """
    for level in map(_level, [_ORDINARY, *_TINY]):
        numerators, denominators = smoother(level)
        most = sums(level.contexts, numerators / denominators, 0).max()
        require(most <= 1 + 1e-9, f"a context's probabilities add up to {most:g}")


def repeatable(smoother: Smoother) -> None:
    """Check that the same counts always give the same probabilities.

    Keep nothing from one call that changes the next, and use no unseeded random numbers.
    """
    require_close(smoother(_level(_ORDINARY)), smoother(_level(_ORDINARY)), "two calls", tolerance=0)


def inputs_unchanged(smoother: Smoother) -> None:
    """Check that the level is left as it was.

    Work on copies: `counts = level.counts - 0.5`, not `counts -= 0.5`.
    """
    used, fresh = _level(_ORDINARY), _level(_ORDINARY)
    smoother(used)
    for name in ("counts", "contexts", "continuations", "totals", "followers"):
        require(np.array_equal(getattr(used, name), getattr(fresh, name)), f"`level.{name}` was changed")


def _level(contexts: list[list[int]]) -> Level:
    """Build a `Level` from the k-gram counts of each context."""
    counts = np.concatenate(contexts).astype(np.float64)
    numbers = np.arange(len(contexts)).repeat(list(map(len, contexts)))
    return Level(counts, numbers, np.ceil(counts / 2), vocabulary_size=12)

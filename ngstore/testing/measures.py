"""Conformance checks for measures."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ngstore.api import Comparison, Measure, Profile, Scheme, Texts, read_only
from ngstore.models.function_plugins import Choice, unit_named
from ngstore.testing.findings import Finding, require, require_close, run
from ngstore.testing.samples import DOCUMENTS

_LENGTH = 40
_ORDINARY = [document.text for document in DOCUMENTS[::2]]


def findings(choice: Choice) -> Iterator[Finding]:
    """Run the checks for a measure, and yield a finding for each."""
    checks = [finite, empty_profiles, disjoint_profiles, smaller_is_closer, repeatable, inputs_unchanged]
    for claim in (symmetric, zero_on_self):
        if getattr(choice.plugin.target, claim.__name__, False):
            checks.append(claim)
    return (run(check, choice.bound()) for check in checks)


def finite(measure: Measure) -> None:
    """Check that the distance between two profiles is a finite number.

    Return one float, and look at each division and logarithm for a zero.
    """
    for document, category in product(_ORDINARY, repeat=2):
        measure(_compare(document, category))


def empty_profiles(measure: Measure) -> None:
    """Check that an empty profile has a finite distance too.

    A text shorter than n has no n-grams, so `len(c.document)` or `len(c.category)` may be 0. Do not divide by
    either alone.
    """
    measure(_compare("", _ORDINARY[0]))
    measure(_compare(_ORDINARY[0], ""))
    measure(_compare("", "", padded=True))


def disjoint_profiles(measure: Measure) -> None:
    """Check that profiles that share no n-gram have a finite distance.

    `c.document_ranks` and `c.category_ranks` are then empty: they have a sum, but no mean or maximum.
    """
    measure(_compare(_ORDINARY[0], _ORDINARY[-1]))


def smaller_is_closer(measure: Measure) -> None:
    """Check that a profile is closer to itself than to one that shares nothing with it.

    The smallest value wins, so negate a similarity or take it from 1.
    """
    same, other = (measure(_compare(_ORDINARY[0], text)) for text in (_ORDINARY[0], _ORDINARY[-1]))
    require(same < other, f"it gave {same:g} for equal profiles and {other:g} for disjoint ones")


def repeatable(measure: Measure) -> None:
    """Check that the same profiles always have the same distance.

    Keep nothing from one call that changes the next, and use no unseeded random numbers.
    """
    pairs = list(product(_ORDINARY[:3], repeat=2))
    forwards = [measure(_compare(*pair)) for pair in pairs]
    backwards = [measure(_compare(*pair)) for pair in reversed(pairs)]
    require_close(forwards, backwards[::-1], "two calls on the same profiles", tolerance=0)


def inputs_unchanged(measure: Measure) -> None:
    """Check that the profiles are left as they were.

    Every comparison shares them, so work on copies: `x = x / 2`, not `x /= 2`.
    """
    comparison = _compare(*_ORDINARY[:2])
    before = _contents(comparison)
    measure(comparison)
    require(_contents(comparison) == before, "the comparison was different after the call")


def symmetric(measure: Measure) -> None:
    """Check that swapping the two profiles keeps the distance.

    If that is not meant to hold, take `symmetric=True` out of `@measure`.
    """
    for first, second in product([*_ORDINARY, "the bank"], repeat=2):
        forwards, backwards = measure(_compare(first, second)), measure(_compare(second, first))
        require_close(forwards, backwards, "d(a, b) and d(b, a)")


def zero_on_self(measure: Measure) -> None:
    """Check that a profile is at distance 0 from itself.

    If that is not meant to hold, take `zero_on_self=True` out of `@measure`.
    """
    for text in _ORDINARY:
        # A square root turns a rounding error of 1e-16 into 1e-8.
        require_close(measure(_compare(text, text)), 0, "d(a, a) and 0", tolerance=1e-6)


def _compare(document: str, category: str, *, padded: bool = False) -> Comparison:
    """Build the `Comparison` of two texts' byte trigram profiles."""
    counts = Texts([document, category, *_ORDINARY]).count(Scheme(unit_named("byte"), 3))
    ours, theirs, *others = Profile.each_column(counts, _LENGTH, counts.column_sums)
    ranks = ours.ranks_in(theirs)
    our_ranks, their_ranks = read_only(np.flatnonzero(ranks >= 0)), read_only(ranks[ranks >= 0])
    # The corpus is every text but the document.
    whole = counts.regroup([[], *[[(0, 1)]] * (counts.width - 1)], 1)
    [corpus] = Profile.each_column(whole, len(whole.values), whole.column_sums)
    length = _LENGTH if padded else len(theirs)
    return Comparison(ours, theirs, our_ranks, their_ranks, length, tuple(others), corpus)


def _contents(c: Comparison) -> list[object]:
    """Copy a comparison's values, so that a change to them can be detected."""
    profiles = [(p.counts.tolist(), p.frequencies.tolist(), p.total) for p in (c.document, c.category)]
    return [*profiles, c.document_ranks.tolist(), c.category_ranks.tolist(), c.category_length]

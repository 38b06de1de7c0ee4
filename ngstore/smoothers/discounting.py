"""Smoothers that make room for unseen tokens by lowering the counts of the seen ones."""

from ngstore.api import Level, Smoothed

_LARGEST_DISCOUNTED_COUNT = 7
_SMALLEST_COEFFICIENT = 3e-6


def absolute(level: Level) -> Smoothed:
    """Subtract the same discount from every count."""
    once, twice = level.seen(1), level.seen(2)
    discount = once / (once + 2 * twice) if once and twice else 0.5
    return Smoothed(level.counts - discount, level.totals)


def kneser_ney(level: Level) -> Smoothed:
    """Apply absolute discounting, with continuation counts at the lower levels."""
    return absolute(level.continued())


def good_turing(level: Level) -> Smoothed:
    """Discount small counts by their Good-Turing estimates (Katz)."""
    coefficients = _katz_coefficients(level)
    if 1 not in coefficients:
        return absolute(level)
    numerators = level.counts.copy()
    for count, coefficient in coefficients.items():
        numerators[level.counts == count] *= coefficient
    return Smoothed(numerators, level.totals)


def _katz_coefficients(level: Level) -> dict[int, float]:
    """Return Katz's discount coefficient for each small count that has a valid one."""
    seen = [level.seen(times) for times in range(_LARGEST_DISCOUNTED_COUNT + 2)]
    cutoff = max((count for count in range(_LARGEST_DISCOUNTED_COUNT + 1) if seen[count + 1]), default=0)
    if (cutoff + 1) * seen[cutoff + 1] >= seen[1]:
        return {}
    correction = (cutoff + 1) * seen[cutoff + 1] / seen[1]
    ratios = {r: (r + 1) * seen[r + 1] / (r * seen[r]) for r in range(1, cutoff + 1) if seen[r]}
    coefficients = {r: (ratio - correction) / (1 - correction) for r, ratio in ratios.items() if ratio < 1}
    return {r: value for r, value in coefficients.items() if value > _SMALLEST_COEFFICIENT}

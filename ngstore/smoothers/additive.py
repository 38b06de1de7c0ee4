"""Smoothers that make room for unseen tokens by enlarging the denominator."""

from ngstore.api import Level, Smoothed


def laplace(level: Level) -> Smoothed:
    """Add one to the count of every token in the vocabulary."""
    return Smoothed(level.counts + 1, level.totals + level.vocabulary_size)


def witten_bell(level: Level) -> Smoothed:
    """Reserve one count for unseen tokens per distinct token that follows the context."""
    return Smoothed(level.counts, level.totals + level.followers)

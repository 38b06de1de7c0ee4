"""Deciding whether one set of answers is worse than another on the same test documents.

If neither set is better, each document's two answers could equally have been swapped. The *noise* of a
difference is its standard deviation under such swaps, so it shrinks as the test set grows.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from typing import NamedTuple

from ngstore.results import CategoryChange, GateFigure

#: Unless the caller sets a limit, a metric may fall by this much, or else by `_DEVIATIONS` times its noise.
DEFAULT_MAX_DROP = 0.01
_DEVIATIONS = 1.5
#: A category collapses if it loses this share of its F1, and this many times its noise. That is stricter than
#: `_DEVIATIONS`, since each of many categories gets a chance.
_COLLAPSE_SHARE = 1 / 3
_COLLAPSE_DEVIATIONS = 2.2


class Pair(NamedTuple):
    """One test document's labels, and its two answers."""

    expected: Set[str]
    before: Set[str]
    after: Set[str]


class Regression:
    """The changes in accuracy and in the F1 of each category that has test documents."""

    def __init__(self, pairs: Sequence[Pair], repeats: int = 1) -> None:
        """Score both sets of answers. `repeats` says how many times each document is among the pairs."""
        self._pairs, self._repeats = pairs, repeats
        support = Counter(name for pair in pairs for name in pair.expected)
        before, old_sizes = _f1_and_sizes(pairs, [pair.before for pair in pairs], support)
        after, new_sizes = _f1_and_sizes(pairs, [pair.after for pair in pairs], support)
        changes = (CategoryChange(x, support[x], before[x], after[x], after[x] - before[x]) for x in support)
        #: The largest fall comes first.
        self.categories = sorted(changes, key=lambda change: (change.difference, change.category))

        # What each changed answer adds to a category's F1, and to the mean of all, to first order.
        self._category_effects: dict[str, list[float]] = defaultdict(list)
        self._macro_effects = []
        for pair in pairs:
            total = 0.0
            for name in sorted(x for x in pair.before ^ pair.after if x in support):
                f1, size = (before[name] + after[name]) / 2, (old_sizes[name] + new_sizes[name]) / 2
                effect = (2 * (name in pair.expected) - f1) / size
                self._category_effects[name].append(effect)
                total += effect if name in pair.after else -effect
            self._macro_effects.append(total / len(support))

    def figures(self, max_drop: float | None) -> list[GateFigure]:
        """Return the accuracy and the macro-F1, each with the most by which it may fall."""
        before = [pair.before == pair.expected for pair in self._pairs]
        after = [pair.after == pair.expected for pair in self._pairs]
        flips = [(new - old) / len(before) for old, new in zip(before, after, strict=True)]
        old_f1, new_f1 = [x.f1_a for x in self.categories], [x.f1_b for x in self.categories]
        return [
            GateFigure("accuracy", _mean(before), _mean(after), self._limit(max_drop, flips)),
            GateFigure("macro_f1", _mean(old_f1), _mean(new_f1), self._limit(max_drop, self._macro_effects)),
        ]

    def collapsed(self) -> list[str]:
        """Return the categories that have lost much of their F1, and more than noise explains."""
        return [
            x.category
            for x in self.categories
            if -x.difference >= _COLLAPSE_SHARE * x.f1_a
            and -x.difference > _COLLAPSE_DEVIATIONS * self._noise(self._category_effects[x.category])
        ]

    def _limit(self, max_drop: float | None, effects: Sequence[float]) -> float:
        if max_drop is not None:
            return max_drop
        return max(DEFAULT_MAX_DROP, _DEVIATIONS * self._noise(effects))

    def _noise(self, effects: Sequence[float]) -> float:
        # The repeats of a document are no further evidence.
        return math.sqrt(self._repeats * math.fsum(effect**2 for effect in effects))


def _f1_and_sizes(
    pairs: Sequence[Pair], answers: Sequence[Set[str]], support: Counter[str]
) -> tuple[dict[str, float], Counter[str]]:
    """Return each category's F1, and its denominator: the number of expected and predicted labels."""
    sizes = support + Counter(name for answer in answers for name in answer)
    right = Counter(
        name for pair, answer in zip(pairs, answers, strict=True) for name in pair.expected & answer
    )
    return {name: 2 * right[name] / sizes[name] for name in support}, sizes


def _mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)

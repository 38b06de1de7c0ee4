"""Splitting documents so that each part has its share of every category."""

from collections import Counter
from collections.abc import Sequence

from ngstore.api import Example
from ngstore.documents import digest


def strata(examples: Sequence[Example], seed: int, ranks: Sequence[int] = ()) -> list[list[list[Example]]]:
    """Groups of copies of one text, in a seeded order, by the rarest label that each group has.

    Labels are ordered by `ranks`, or else by their columns.
    """
    sizes = Counter(label for example in examples for label in example.labels)
    copies: dict[str, list[Example]] = {}
    for example in examples:
        copies.setdefault(digest(f"{seed} {example.text}"), []).append(example)
    by_label: dict[int, list[list[Example]]] = {}
    for _, group in sorted(copies.items(), key=lambda item: item[0]):
        rarest = min((sizes[x], ranks[x] if ranks else x) for example in group for x in example.labels)[1]
        by_label.setdefault(rarest, []).append(group)
    return [by_label[label] for label in sorted(by_label)]


def folds(
    examples: Sequence[Example], count: int, seed: int = 0, ranks: Sequence[int] = ()
) -> list[list[Example]]:
    """Copies of one text stay in one fold. Folds that would be empty are left out."""
    dealt: list[list[Example]] = [[] for _ in range(count)]
    for stratum in strata(examples, seed, ranks):
        shares = [0] * count
        for group in sorted(stratum, key=len, reverse=True):
            fold = min(range(count), key=lambda index: (shares[index], len(dealt[index])))
            shares[fold] += len(group)
            dealt[fold] += group
    return [fold for fold in dealt if fold]


def beyond_fraction(examples: Sequence[Example], fraction: float, seed: int) -> list[Example]:
    """What to leave out to keep this share of every category. A smaller share is part of a larger."""
    return [
        example
        for stratum in strata(examples, seed)
        for group in stratum[max(round(fraction * len(stratum)), 1) :]
        for example in group
    ]

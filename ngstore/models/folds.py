"""Splitting documents so that each part has its share of every category."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ngstore.api import Example
from ngstore.core.documents import digest


def strata(
    examples: Sequence[Example], seed: int, ranks: Sequence[int] = (), groups: Mapping[str, str] | None = None
) -> list[list[list[Example]]]:
    """Groups of copies of one text, in a seeded order, by the rarest label that each group has.

    Labels are ordered by `ranks`, or else by their columns. `groups` names the group of some ids instead.
    """
    sizes = Counter(label for example in examples for label in example.labels)
    copies: dict[str, list[Example]] = {}
    for example in examples:
        name = groups.get(example.id) if groups else None
        copies.setdefault(digest(f"{seed} {example.text}" if name is None else f"{seed}:{name}"), []).append(
            example
        )
    by_label: dict[int, list[list[Example]]] = {}
    for _, group in sorted(copies.items(), key=lambda item: item[0]):
        rarest = min((sizes[x], ranks[x] if ranks else x) for example in group for x in example.labels)[1]
        by_label.setdefault(rarest, []).append(group)
    return [by_label[label] for label in sorted(by_label)]


def folds(
    examples: Sequence[Example],
    count: int,
    seed: int = 0,
    ranks: Sequence[int] = (),
    groups: Mapping[str, str] | None = None,
) -> list[list[Example]]:
    """Each group, or else each text's copies, stay in one fold. Empty folds are left out."""
    dealt: list[list[Example]] = [[] for _ in range(count)]
    for stratum in strata(examples, seed, ranks, groups):
        shares = [0] * count
        # The largest go first, for even folds. Named groups seldom tie, so the seed would do nothing.
        for group in stratum if groups else sorted(stratum, key=len, reverse=True):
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

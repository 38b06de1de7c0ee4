"""Stratified splits, in which each part has its share of every category."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ngstore.api import Example
from ngstore.core.documents import digest


def strata(
    examples: Sequence[Example], seed: int, ranks: Sequence[int] = (), groups: Mapping[str, str] | None = None
) -> list[list[list[Example]]]:
    """Group the copies of each text, and sort the groups into strata by their rarest label.

    Within a stratum, `seed` decides the order. The strata are ordered by `ranks`, or else by their labels'
    columns. `groups` maps document ids to the names of groups, which then replace the grouping by text.
    """
    sizes = Counter(label for example in examples for label in example.labels)
    copies: dict[str, list[Example]] = {}
    for example in examples:
        name = groups.get(example.id) if groups else None
        key = f"{seed} {example.text}" if name is None else f"{seed}:{name}"
        copies.setdefault(digest(key), []).append(example)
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
    """Deal documents into `count` stratified folds, and return those that are not empty.

    The copies of a text stay in one fold, and so do the documents of a named group.
    """
    dealt: list[list[Example]] = [[] for _ in range(count)]
    for stratum in strata(examples, seed, ranks, groups):
        shares = [0] * count
        # Dealing the largest groups first gives even folds. Named groups are not sorted, because their sizes
        # seldom tie and the seed would then have no effect.
        for group in stratum if groups else sorted(stratum, key=len, reverse=True):
            fold = min(range(count), key=lambda index: (shares[index], len(dealt[index])))
            shares[fold] += len(group)
            dealt[fold] += group
    return [fold for fold in dealt if fold]


def beyond_fraction(examples: Sequence[Example], fraction: float, seed: int) -> list[Example]:
    """Return the documents to leave out so that this fraction of every category remains.

    With the same seed, what remains of a smaller fraction is part of what remains of a larger one.
    """
    return [
        example
        for stratum in strata(examples, seed)
        for group in stratum[max(round(fraction * len(stratum)), 1) :]
        for example in group
    ]

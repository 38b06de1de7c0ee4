"""Choosing bounded sets of documents by their hashes and lengths, before any text is read."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ngstore.api import Example, Floats

#: A function that is given the lengths of some documents, and returns how many of the first to take.
SampleSize = Callable[[Sequence[int]], int]
#: A function that is given the hash and length of some documents, and returns the places of those to take.
Choice = Callable[[Sequence[tuple[str, int]]], Iterable[int]]

#: The calibration sample is drawn from the documents with the lowest hashes, up to these limits. A corpus
#: with several labels to a document needs more text.
SAMPLE_DOCUMENTS = 2_000
SAMPLE_CHARACTERS = 500_000
SAMPLE_CHARACTERS_FOR_SETS = 2_000_000
#: The limit on the number of the sample's documents times the number of categories.
SAMPLE_CELLS = 1_000_000
SAMPLE_FLOOR = 150
#: Documents are taken in the order of time only if this many have a time, and as many again precede them.
FEWEST_DATED = 100
#: Among this many consecutive documents, a category may have its usual share, and this much of the remainder.
_STRETCH, _BURST = 30, 0.5
#: A text is repeated if it has this many copies. The most repeated texts are read, up to this much text.
FEWEST_COPIES = 3
REPEATED_CHARACTERS = 2_000_000


def up_to(characters: float, *, fewest: int) -> SampleSize:
    """Return a rule that takes as many documents as fit in `characters`, and at least `fewest`."""
    return lambda lengths: max(int(np.cumsum(lengths).searchsorted(characters)), fewest)


def sample_of(limit: int, characters: int) -> Choice:
    """Return a rule that draws the calibration sample from the `limit` + 1 documents with the lowest hashes.

    If their texts are too long to take them all, each one's chance is inverse to its length. Short texts are
    both cheaper to score and harder to get right, so the same budget teaches more. The copies of a text have
    the same hash, and are taken together or not at all.
    """

    def choose(documents: Sequence[tuple[str, int]]) -> list[int]:
        cut_off = documents[limit][0] if len(documents) > limit else None
        places = [place for place, (text_hash, _) in enumerate(documents) if text_hash != cut_off]
        priorities = {place: int(documents[place][0], 16) * documents[place][1] for place in places}
        places.sort(key=priorities.__getitem__)
        size = up_to(characters, fewest=SAMPLE_FLOOR)([documents[place][1] for place in places])
        if size < len(places):
            places = [place for place in places[:size] if priorities[place] < priorities[places[size]]]
        return sorted(places)

    return choose


def without_bursts(examples: Sequence[Example], shares: Floats) -> list[Example]:
    """Thin out each stretch in which one category crowds out the others. `shares` are the usual ones.

    An outage, or an import of one team's tickets, says little about what will come once it is over.
    """
    most = (_STRETCH * (shares + _BURST * (1 - shares))).tolist()
    kept: list[Example] = []
    stretch: deque[Example] = deque()
    counts = [0] * len(most)
    for example in examples:
        if all(counts[label] >= most[label] for label in example.labels):
            continue
        kept.append(example)
        stretch.append(example)
        for label in example.labels:
            counts[label] += 1
        if len(stretch) > _STRETCH:
            for label in stretch.popleft().labels:
                counts[label] -= 1
    return kept


class Copy(NamedTuple):
    """One document, as far as it matters to the search for repeated texts."""

    #: Its text, or anything else that only the copies of that text share.
    key: str
    length: int
    labels: tuple[int, ...]


def most_repeated(copies: Iterable[Copy]) -> dict[str, tuple[int, ...]]:
    """Return the labels of all the copies of each repeated text by its key, the most repeated first."""
    by_key: dict[str, list[Copy]] = {}
    for copy in copies:
        by_key.setdefault(copy.key, []).append(copy)
    groups = sorted((x for x in by_key.values() if len(x) >= FEWEST_COPIES), key=len, reverse=True)
    size = up_to(REPEATED_CHARACTERS, fewest=1)([group[0].length for group in groups])
    return {group[0].key: tuple(sorted(x for copy in group for x in copy.labels)) for group in groups[:size]}

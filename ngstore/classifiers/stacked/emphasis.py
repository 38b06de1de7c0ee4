"""How much each n-gram of a text counts, given where it first occurs and whether the writer wrote it."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from ngstore.api import Floats, Scheme, Texts

#: An n-gram that first occurs after this many characters counts half. Votes are taken for each horizon, so
#: they read the whole text, its first words and its first paragraph.
HORIZONS = (inf, 45.0, 300.0)
#: The weights that quoted passages may get, in order of preference. The first is above 0 so that they decide
#: when nothing else does. The second is the quickest, since no text has to be split.
QUOTED_WEIGHTS = (0.01, 1.0, 0.3)


class Emphasis(NamedTuple):
    """Weights for the entries of a batch's counts, with a row for each horizon."""

    #: The weight of the n-gram times its sublinear count.
    counted: Floats
    #: The weight of the n-gram, however often it occurs.
    distinct: Floats


def is_own_only(quoted_weight: float) -> bool:
    """Tell whether quoted passages count so little that the scores rest on the writers' own words."""
    return quoted_weight == QUOTED_WEIGHTS[0]


def of_whole(texts: Texts, scheme: Scheme, horizons: Sequence[float]) -> Emphasis:
    """Weigh the n-grams by their position, and treat quoted passages like any other."""
    distinct = 1 / (1 + (texts.positions(scheme) / np.array(horizons)[:, None]) ** 2)
    return Emphasis(distinct * (1 + np.log(texts.count(scheme).values)), distinct)


def of_own_words(texts: Texts, scheme: Scheme, horizons: Sequence[float]) -> Emphasis:
    """Weigh the n-grams as if the quoted passages were not there. Those that only they hold get 0."""
    counts = texts.count(scheme)
    entries = counts.entries_of(texts.own.count(scheme))
    # Closing the gap of a quoted passage makes a few n-grams that the text does not have.
    found = entries >= 0
    weights = np.zeros((2, len(horizons), len(counts.values)))
    weights[:, :, entries[found]] = np.array(of_whole(texts.own, scheme, horizons))[:, :, found]
    return Emphasis(*weights)


def of(texts: Texts, scheme: Scheme, horizons: Sequence[float], quoted_weight: float) -> Emphasis:
    """Interpolate between the weights in the own words, at a `quoted_weight` of 0, and in the whole text."""
    whole = of_whole(texts, scheme, horizons)
    if quoted_weight == 1 or texts.own is texts:
        return whole
    own = of_own_words(texts, scheme, horizons)
    return Emphasis(*(a + quoted_weight * (b - a) for a, b in zip(own, whole, strict=True)))

"""The channels of evidence, and the order of the features that their votes give.

A channel is a scheme with a source of counts: the text's n-grams or a column's values, in all the documents
or in the recent ones.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ngstore.api import Bools, Floats, Scheme
from ngstore.classifiers import votes
from ngstore.classifiers.weighted import Weighted
from ngstore.kernels import mixing

# Fitted weights are saved in these orders. A channel's first vote is multiplied by the n-gram's sublinear
# count in the text, and the others count each distinct n-gram once.
TEXT_VOTES = votes.NAMES[:10]
RECENT_TEXT_VOTES = ("born", "bayes", "posterior")
COLUMN_VOTES = ("posterior", "lift")
#: In recent counts, a document counts half after this many later ones.
HALF_LIVES = (150, 1000)


class Channel(NamedTuple):
    scheme: Scheme
    votes: Sequence[str]
    horizons: int = 1
    #: None for the stored counts, in which every document counts the same.
    half_life: int | None = None

    @property
    def plane(self) -> int:
        """Return the plane of `kernels.mixing` in which its votes are added up."""
        if self.scheme.column:
            return int(mixing.COLUMNS)
        return int(mixing.RECENT_TEXT if self.half_life else mixing.TEXT)


#: Each channel's votes for a batch, indexed by text, category, horizon and vote.
Sums = Mapping[Channel, Floats]


class Weights(NamedTuple):
    """A value for each feature, arranged by what the feature is."""

    #: For each channel, an array indexed by horizon and vote.
    votes: Mapping[Channel, Floats]
    base: float
    #: The weight of the logarithm of a category's size, and then of its recent size for each half-life.
    sizes: Floats


class Layout:
    """The features of one store: each channel's votes, then the base score, and then the category's sizes."""

    def __init__(self, base: Weighted, feature_schemes: Sequence[Scheme], *, is_dated: bool) -> None:
        self.base = base
        self.half_lives = HALF_LIVES if is_dated else ()
        self.text = {
            Channel(scheme, TEXT_VOTES, horizons=3): weight
            for scheme, weight in base.scheme_weights().items()
        }
        self.columns = [Channel(scheme, COLUMN_VOTES) for scheme in feature_schemes]
        #: The first scheme's channel. Its totals scale the base score.
        self.words = next(iter(self.text))
        recent = [x._replace(half_life=half_life) for x in self.columns for half_life in self.half_lives]
        if is_dated:
            recent.append(Channel(self.words.scheme, RECENT_TEXT_VOTES, half_life=HALF_LIVES[0]))
        self.channels = [*self.text, *self.columns, *recent]
        self._vote_count = sum(channel.horizons * len(channel.votes) for channel in self.channels)
        #: The number of features.
        self.size = self._vote_count + 2 + len(self.half_lives)

    def base_scores(self, sums: Sums, category_scale: Floats) -> Floats:
        """Return the base scores, indexed by text, category and horizon."""
        born = sum(weight * sums[channel][..., 0] for channel, weight in self.text.items())
        return np.asarray(born * category_scale[..., None])

    def known_columns(self, sums: Sums) -> Bools:
        """Return a mask, by text and feature column, of the values that some stored document has."""
        known = np.zeros((len(sums[self.words]), len(self.columns)), bool)
        for place, channel in enumerate(self.columns):
            known[:, place] = sums[channel][:, :, 0, 0].any(axis=1)
        return known

    def filled(self, each_vote: float, *, base: float, sizes: float) -> Floats:
        """Return a value for each feature, by its kind."""
        return np.array(
            [each_vote] * self._vote_count + [base] + [sizes] * (1 + len(self.half_lives)), np.float64
        )

    def untrained(self) -> Floats:
        """Return the weights for when none can be learnt: the base score, plus each column's first vote."""
        weights = self.arranged(self.filled(0, base=1, sizes=0))
        for channel in self.columns:
            weights.votes[channel][0, 0] = 1
        return self.flattened(weights)

    def in_use(self, columns: Bools) -> Bools:
        """Return a mask of the features that a mix of the text and these feature columns has."""
        unused = {channel.scheme for channel, used in zip(self.columns, columns, strict=True) if not used}
        mask = self.arranged(self.filled(1, base=1, sizes=1))
        for channel, used in mask.votes.items():
            used[0] = channel.scheme not in unused
            used[1:] = [vote in votes.OPENING_VOTES for vote in channel.votes]
        return self.flattened(mask) > 0

    def flattened(self, weights: Weights) -> Floats:
        return np.concatenate(
            [*(weights.votes[x].ravel() for x in self.channels), [weights.base], weights.sizes]
        )

    def arranged(self, flat: Floats) -> Weights:
        """Undo `flattened`."""
        by_channel, first = {}, 0
        for channel in self.channels:
            last = first + channel.horizons * len(channel.votes)
            by_channel[channel] = flat[first:last].reshape(channel.horizons, -1)
            first = last
        return Weights(by_channel, float(flat[first]), flat[first + 1 :])


def normalisers(base: Floats) -> Floats:
    """Return the divisors that bring a text's votes to a common scale, indexed by text, 0 and horizon."""
    best = base.max(axis=1, keepdims=True, initial=0).astype(np.float64)
    return np.asarray(mixing.normalisers(best.ravel()).reshape(best.shape))


def divisors(channel: Channel, normalisers: Floats) -> Floats:
    """Return the normalisers of a channel's horizons. A column's votes do not grow with the text."""
    if channel.scheme.column:
        return np.ones((len(normalisers), 1, 1))
    return normalisers[:, :, : channel.horizons]

"""What calibration knows about an answer. Scores may be of any scale, so these are logarithms and ratios."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ngstore.api import Bools, Example, Floats, Ints, Scores, Texts
from ngstore.prediction.calibration.familiarity import Wording

#: How many of a text's best categories can have a confidence above 0.
CANDIDATES = 12


class Ranking(NamedTuple):
    """Each text's categories from the best, and their scores in that order."""

    categories: Ints
    scores: Floats
    strength: Floats
    texts: Texts

    @staticmethod
    def of(scores: Scores, preferred: Ints, texts: Texts) -> "Ranking":
        """`preferred` lists the categories in the order in which they win ties."""
        order = preferred[np.argsort(-scores.values[:, preferred], axis=1, kind="stable")]
        return Ranking(order, np.take_along_axis(scores.values, order, 1), np.asarray(scores.strength), texts)

    @property
    def lead(self) -> Floats:
        """How far the best score is above the mean. It is never quite 0."""
        return np.asarray(np.maximum(self.scores[:, 0] - self.scores.mean(axis=1), 1e-12))

    def truth(self, examples: Sequence[Example]) -> Bools:
        """Which of the ranked categories are each document's own."""
        own = np.zeros(self.categories.shape, bool)
        for row, example in enumerate(examples):
            own[row, list(example.labels)] = True
        return np.take_along_axis(own, self.categories, 1)


def label_pairs(examples: Sequence[Example], width: int) -> Ints:
    """Each ordered pair of labels that a document has, a label with itself included, as one number."""
    pairs = [first * width + second for e in examples for first in e.labels for second in e.labels]
    return np.sort(np.array(pairs, np.int64))


def of_best(ranking: Ranking, wording: Wording) -> Floats:
    """A row per text. What a text says again is discounted, since it is no further evidence."""
    scores, variety = ranking.scores, wording.variety
    margin, lead = scores[:, 0] - scores[:, 1], ranking.lead
    sizes = lead, np.maximum(ranking.strength, 1e-12), wording.length
    # For scores that are log probabilities, as a softmax's are, these are the log odds of the best.
    odds = -np.logaddexp.reduce((scores[:, 1:CANDIDATES] - scores[:, :1]) * variety[:, None], axis=1)
    columns = np.arcsinh(margin * variety), _level(scores[:, 0]) * variety, margin / lead, wording.known
    return np.stack([*columns, odds, *(np.log(size * variety) for size in sizes)], axis=-1)


def of_others(ranking: Ranking, sizes: Ints, pairs: Ints, truth: Bools | None = None) -> Floats:
    """By text, candidate after the best, and feature. `truth` is for texts that are among the `pairs`."""
    scores, best, others = ranking.scores, ranking.categories[:, :1], ranking.categories[:, 1:CANDIDATES]
    own = scores[:, 1:CANDIDATES]
    following = np.hstack([scores[:, 2:], scores[:, -1:]])[:, : own.shape[1]]
    log_lead = np.log(ranking.lead)[:, None]
    log_length = np.log(np.maximum(np.fromiter(map(len, ranking.texts), np.int64), 1))[:, None]

    def documents_with(first: Ints, second: Ints) -> Ints:
        keys = first * len(sizes) + second
        return np.asarray(pairs.searchsorted(keys, "right") - pairs.searchsorted(keys))

    together, with_best = documents_with(best, others), documents_with(best, best)
    if truth is not None:
        together, with_best = together - (truth[:, :1] & truth[:, 1:]), with_best - truth[:, :1]
    columns = [
        np.arcsinh(scores[:, :1] - own),
        _level(own),
        (scores[:, :1] - own) / np.exp(log_lead),
        (own - following) / np.exp(log_lead),
        log_lead,
        log_length,
        np.log1p(np.arange(own.shape[1])),
        np.log(sizes[others]),
        np.log((together + 0.1) / (with_best + 2)),  # how often it accompanies the best category
    ]
    stacked = np.empty((*own.shape, len(columns)))
    for place, column in enumerate(columns):
        stacked[..., place] = column
    return stacked


def _level(scores: Floats) -> Floats:
    """Far below 0, a score is a distance or a log probability, whose level moves when a fold is held out."""
    return np.arcsinh(np.maximum(scores, -3))

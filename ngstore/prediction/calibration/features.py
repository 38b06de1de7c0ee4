"""The features from which confidence is predicted.

A classifier's scores may be of any scale, so the features are logarithms and ratios.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ngstore.api import Bools, Example, Floats, Ints, Scores, Texts
from ngstore.prediction.calibration.familiarity import Wording

#: How many of a text's best categories can have a confidence above 0.
CANDIDATES = 12
#: The place of the log odds among the features of `of_best`.
LOG_ODDS = 4


class Ranking(NamedTuple):
    """Each text's categories, the best first, and their scores in that order."""

    categories: Ints
    scores: Floats
    strength: Floats
    #: The coverage of the best category, or zeros if the classifier gives none.
    coverage: Floats
    #: What the scores rest on: the texts, or their writers' own words.
    texts: Texts

    @staticmethod
    def of(scores: Scores, preferred: Ints, texts: Texts) -> "Ranking":
        """Rank the categories by their scores. `preferred` lists them in the order in which they win ties."""
        order = preferred[np.argsort(-scores.values[:, preferred], axis=1, kind="stable")]
        ranked = np.take_along_axis(scores.values, order, 1)
        coverage = (
            np.zeros(len(order))
            if scores.coverage is None
            else np.take_along_axis(scores.coverage, order[:, :1], 1)[:, 0]
        )
        return Ranking(order, ranked, np.asarray(scores.strength), coverage, texts)

    @property
    def lead(self) -> Floats:
        """How far the best score is above the mean. It is never quite 0."""
        return np.asarray(np.maximum(self.scores[:, 0] - self.scores.mean(axis=1), 1e-12))

    @property
    def support(self) -> Floats:
        """How well the best category fits each text: a column for the lead, and one for the coverage."""
        return np.stack([self.lead, self.coverage], axis=1)

    def truth(self, examples: Sequence[Example]) -> Bools:
        """Return whether each ranked category is one of its document's own labels."""
        own = np.zeros(self.categories.shape, bool)
        for row, example in enumerate(examples):
            own[row, list(example.labels)] = True
        return np.take_along_axis(own, self.categories, 1)


def label_pairs(examples: Sequence[Example], width: int) -> Ints:
    """Encode each ordered pair of a document's labels as one number, and return them all sorted.

    A label is also paired with itself.
    """
    pairs = [first * width + second for e in examples for first in e.labels for second in e.labels]
    return np.sort(np.array(pairs, np.int64))


def of_best(ranking: Ranking, wording: Wording) -> Floats:
    """Return the features of each text's best category. Repetition is discounted, as it adds no evidence."""
    scores, variety = ranking.scores, wording.variety
    margin, lead = scores[:, 0] - scores[:, 1], ranking.lead
    # For scores that are log probabilities, as a softmax's are, these are the log odds of the best.
    log_odds = -np.logaddexp.reduce((scores[:, 1:CANDIDATES] - scores[:, :1]) * variety[:, None], axis=1)
    features = {
        "margin over the runner-up": np.arcsinh(margin * variety),
        "best score": _level(scores[:, 0]) * variety,
        "margin as a share of the lead": margin / lead,
        "share of known words": wording.known,
        "log odds": log_odds,
        "lead over the mean": np.log(lead * variety),
        "strength of evidence": np.log(np.maximum(ranking.strength, 1e-12) * variety),
        "length": np.log(wording.length * variety),
        "coverage": ranking.coverage,
    }
    return np.stack(list(features.values()), axis=-1)


def of_others(ranking: Ranking, sizes: Ints, pairs: Ints, truth: Bools | None = None) -> Floats:
    """Return the features of the candidates after the best, indexed by text, candidate and feature.

    Give `truth` for texts that are among the `pairs`, so that their own labels are not counted.
    """
    scores, best, others = ranking.scores, ranking.categories[:, :1], ranking.categories[:, 1:CANDIDATES]
    own = scores[:, 1:CANDIDATES]
    following = np.hstack([scores[:, 2:], scores[:, -1:]])[:, : own.shape[1]]
    log_lead = np.log(ranking.lead)[:, None]
    log_length = np.log(np.maximum(ranking.texts.lengths, 1))[:, None]

    def documents_with(first: Ints, second: Ints) -> Ints:
        keys = first * len(sizes) + second
        return np.asarray(pairs.searchsorted(keys, "right") - pairs.searchsorted(keys))

    together, with_best = documents_with(best, others), documents_with(best, best)
    if truth is not None:
        together, with_best = together - (truth[:, :1] & truth[:, 1:]), with_best - truth[:, :1]
    features = {
        "gap to the best": np.arcsinh(scores[:, :1] - own),
        "score": _level(own),
        "gap to the best as a share of the lead": (scores[:, :1] - own) / np.exp(log_lead),
        "gap to the next as a share of the lead": (own - following) / np.exp(log_lead),
        "lead of the best over the mean": log_lead,
        "length": log_length,
        "rank": np.log1p(np.arange(own.shape[1])),
        "size of the category": np.log(sizes[others]),
        "co-occurrence with the best": np.log((together + 0.1) / (with_best + 2)),
    }
    stacked = np.empty((*own.shape, len(features)))
    for place, column in enumerate(features.values()):
        stacked[..., place] = column
    return stacked


def _level(scores: Floats) -> Floats:
    """Compress scores, and clip those far below 0.

    Such a score is a distance or a log probability, whose level shifts when a fold is held out.
    """
    return np.arcsinh(np.maximum(scores, -3))

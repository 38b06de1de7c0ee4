"""The ranking of a batch's scores, from which `kernels/confidence.py` computes the features of answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ngstore.api import Bools, Example, Floats, Ints, Scores, Texts
from ngstore.kernels import ranking


class Ranking(NamedTuple):
    """Each text's categories, the best first, and their scores in that order."""

    categories: Ints
    scores: Floats
    #: How well the best category fits each text. One column has the best score's lead over the mean, and one
    #: has the best category's coverage, or zeros if the classifier gives none.
    support: Floats
    strength: Floats
    #: What the scores rest on: the texts, or their writers' own words.
    texts: Texts

    @staticmethod
    def of(scores: Scores, preferred: Ints, texts: Texts) -> "Ranking":
        """Rank the categories by scores that `Fitted` has checked.

        `preferred` lists the categories in the order in which they win ties.
        """
        categories, ranked, support = ranking.rank(scores.values, scores.coverage, preferred)
        assert scores.strength is not None
        return Ranking(categories, ranked, support, scores.strength, texts)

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

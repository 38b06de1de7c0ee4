"""A classifier in which each n-gram shares one vote among the categories whose documents hold it."""

from dataclasses import dataclass

import numpy as np

from ngstore.api import Floats, Scheme, Texts, Training, Unit, plugin


@dataclass(frozen=True)
class Shares:
    """Each n-gram's vote goes to the categories in proportion to their documents that hold it."""

    unit: Unit = plugin("word")

    def schemes(self) -> list[Scheme]:
        return [Scheme(self.unit, 1)]

    def fit(self, training: Training) -> "SharesScorer":
        return SharesScorer(training, self.schemes()[0])


@dataclass(frozen=True)
class SharesScorer:
    training: Training
    scheme: Scheme

    def score(self, texts: Texts) -> Floats:
        matches = self.training.match(self.scheme, texts)
        return matches.dot(1 / np.maximum(matches.row_sums, 1))

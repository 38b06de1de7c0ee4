"""Complement naive Bayes (Rennie, Shih, Teevan and Karger, 2003)."""

from dataclasses import dataclass

import numpy as np

from ngstore.api import Floats, Scheme, Texts, Training, Unit, plugin, sums


@dataclass(frozen=True)
class Complement:
    """Naive Bayes that scores a category by how badly the text fits all the other categories."""

    unit: Unit = plugin("word")
    n: int = 1
    alpha: float = 1.0

    def __post_init__(self) -> None:
        if self.alpha <= 0:
            raise ValueError("alpha must be above 0")

    def schemes(self) -> list[Scheme]:
        return [Scheme(self.unit, self.n)]

    def fit(self, training: Training) -> "ComplementScorer":
        return ComplementScorer(training, self.schemes()[0], self.alpha)


class ComplementScorer:
    def __init__(self, training: Training, scheme: Scheme, alpha: float) -> None:
        self._training, self._scheme, self._alpha = training, scheme, alpha
        state = training.cached(lambda: {"size": np.array([len(training.counts(scheme).ngrams)])})
        totals = training.totals(scheme).counts
        self._log_totals = np.log(totals.sum() - totals + alpha * np.asarray(state["size"]).clip(1))

    def score(self, texts: Texts) -> Floats:
        counts = texts.count(self._scheme)
        stored = self._training.lookup(self._scheme, counts.ngrams)
        ngram_totals = sums(stored.rows, stored.values, len(counts.ngrams)) + self._alpha
        # Score as if no category held any n-gram, then correct where one does: the tables stay sparse.
        known = counts.values * (stored.row_lengths > 0)[counts.rows]
        lengths = sums(counts.columns, known, len(texts))
        common = sums(counts.columns, known * np.log(ngram_totals)[counts.rows], len(texts))
        corrections = stored.with_values(np.log1p(-stored.values / ngram_totals[stored.rows]))
        return np.outer(lengths, self._log_totals) - common[:, None] - counts.dot(corrections)

"""A classifier in which each n-gram votes for the categories whose documents contain it.

It is a variant of Born's classifier (Guidotti and Ferrara, 2022). An n-gram's weights depend only on its own
counts and the category totals, so nothing is fitted, and leaving a document out is a subtraction.

The notation is that of docs/classifiers.md. d(g, k) is the number of documents of category k that contain the
n-gram g. N(k) is its sum over the n-grams, and D(g) is its sum over the categories.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ngstore.api import Floats, Ints, Matches, Postings, Reasons, Scheme, Texts, Training, Unit, plugin, sums
from ngstore.classifiers import votes
from ngstore.kernels.tally import sublinear


@dataclass(frozen=True)
class Weighted:
    """Words, word pairs and character n-grams, weighted by how well they tell the categories apart."""

    unit: Unit = plugin("word")
    words: int = 2
    char_unit: Unit = plugin("char")
    chars: int = 5
    char_weight: float = 0.5
    focus: float = 1.5
    shrink: float = 10.0
    power: float = 0.25
    balance: float = 0.1

    per_category = ()

    def __post_init__(self) -> None:
        if self.words < 1 or min(self.chars, self.focus, self.shrink) < 0 or self.power <= 0:
            raise ValueError("words and power must be above 0, and chars, focus and shrink at least 0")

    def schemes(self) -> list[Scheme]:
        return list(self.scheme_weights())

    def scheme_weights(self) -> dict[Scheme, float]:
        """Return each scheme's weight in the score. The first scheme also determines `category_scale`."""
        weights = {Scheme(self.unit, n): 1.0 for n in range(1, self.words + 1)}
        if self.chars:
            weights[Scheme(self.char_unit, self.chars)] = self.char_weight
        return weights

    def fit(self, training: Training) -> "WeightedScorer":
        return WeightedScorer(self, training)

    @property
    def born_options(self) -> votes.BornOptions:
        return self.focus, self.shrink, self.power

    def category_scale(self, totals: Floats) -> Floats:
        """Return the factor N(k)^-balance for each category, which keeps large categories from dominating."""
        return np.asarray(np.maximum(totals, 1) ** -self.balance)


class WeightedScorer:
    """A scorer that computes its weights w(g, k) from the stored counts, as it meets their n-grams."""

    def __init__(self, options: Weighted, training: Training) -> None:
        self._options = options
        self._training = training
        self._scheme_weights = options.scheme_weights()
        self._margins = {scheme: stored_margins(training, scheme) for scheme in self._scheme_weights}
        self._weights = {
            scheme: votes.Kept(partial(self._born_weights, margins))
            for scheme, margins in self._margins.items()
        }
        self._scale = options.category_scale(next(iter(self._margins.values())).totals)

    def _born_weights(self, margins: votes.Margins, postings: Postings) -> Floats:
        """Return w(g, k) for each entry of the postings."""
        options, only_born = self._options.born_options, np.ones((1, 1))
        return np.concatenate(
            [votes.terms_of(x, options, margins, only_born)[:, 0] for x in postings.parts()]
        )

    def score(self, texts: Texts) -> Floats:
        scores = np.zeros((len(texts), len(self._scale)))
        for scheme, scheme_weight in self._scheme_weights.items():
            matches = self._training.match(scheme, texts)
            born = matches.dot(sublinear(matches.distinct.counts), self._weights[scheme].of(matches))
            scores += scheme_weight * self._scale * born
        return scores

    def explain(self, texts: Texts, category: int) -> Reasons:
        parts = {}
        for scheme in self._scheme_weights:
            by_pair = self._by_pair(scheme, self._training.match(scheme, texts), np.array([category]))
            parts[scheme] = sums(texts.ngrams(scheme)[1], by_pair, 0)
        return Reasons(parts)

    def contrast(self, texts: Texts, ours: Ints, theirs: Ints) -> dict[Scheme, Floats]:
        differences = {}
        for scheme in self._scheme_weights:
            matches = self._training.match(scheme, texts)
            by_pair = partial(self._by_pair, scheme, matches)
            differences[scheme] = by_pair(ours) - by_pair(theirs)
        return differences

    def _by_pair(self, scheme: Scheme, matches: Matches, categories: Ints) -> Floats:
        """Return what each pair adds to the score of the category that is given for its text."""
        born = self._weights[scheme].of(matches)
        weights = votes.in_categories(matches, categories, partial(Matches.column, values=born))
        scale = self._scheme_weights[scheme] * self._scale[categories]
        return np.asarray(scale[matches.distinct.texts] * sublinear(matches.distinct.counts) * weights)

    def score_left_out(self, texts: Texts, labels: Sequence[tuple[int, ...]]) -> Floats:
        """Score each training text with its own documents subtracted from the counts."""
        own, options = votes.own_documents(labels, len(self._scale)), self._options
        scores, totals_left = np.zeros(own.shape), []
        for scheme, scheme_weight in self._scheme_weights.items():
            matches = self._training.match(scheme, texts)
            margins = self._margins[scheme].without(own, matches.distinct.sizes)
            totals_left.append(margins.totals)
            born = votes.left_out_sums(options.born_options, ["born"], 1, texts, matches, margins, own)
            scores += scheme_weight * born[:, :, 0, 0]
        return scores * options.category_scale(totals_left[0])


def stored_margins(training: Training, scheme: Scheme) -> votes.Margins:
    totals = np.ascontiguousarray(training.totals(scheme).documents, np.float64)
    return votes.Margins(totals, training.sizes.astype(np.float64))

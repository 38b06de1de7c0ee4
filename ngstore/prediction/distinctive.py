"""The n-grams that set one category apart from the others."""

from dataclasses import dataclass

import numpy as np

from ngstore.api import Floats, Scheme, sums
from ngstore.models.training import Source


@dataclass(frozen=True)
class Distinctive:
    unit: str
    variant: str
    n: int
    ngram: str
    #: The share of the category's documents that hold it, and of the other categories'.
    share: float
    share_elsewhere: float
    #: The log-likelihood ratio G² of those two shares being different.
    strength: float


def distinctive(source: Source, category: int, scheme: Scheme, top: int) -> list[Distinctive]:
    counts = source.counts(scheme)
    inside = counts.with_values(counts.documents).column(category)
    outside = sums(counts.rows, counts.documents, len(inside)) - inside
    size, rest = source.sizes[category], max(source.sizes.sum() - source.sizes[category], 1)
    strength = 2 * (_fit(inside, size) + _fit(outside, rest) - _fit(inside + outside, size + rest))
    candidates = np.flatnonzero(inside / size > outside / rest)
    best = candidates[np.argsort(-strength[candidates], kind="stable")[:top]]
    figures = np.stack([inside[best] / size, outside[best] / rest, strength[best]], axis=1).tolist()
    return [
        Distinctive(scheme.unit.name, scheme.variant, scheme.n, ngram, *row)
        for ngram, row in zip(counts.ngrams.spell(best), figures, strict=True)
    ]


def _fit(holding: Floats, documents: int) -> Floats:
    """The log likelihood of `holding` among `documents`, at the rate that suits them best."""
    both = np.stack([holding, documents - holding])
    return np.asarray((both * np.log(np.maximum(both, 1) / documents)).sum(axis=0))

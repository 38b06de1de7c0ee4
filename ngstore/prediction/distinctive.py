"""The n-grams that set one category apart from the others."""

import numpy as np

from ngstore.api import Floats, Scheme, sums
from ngstore.models.training import TrainingData
from ngstore.results import Distinctive
from ngstore.storage.admin.inspect import schemes_like
from ngstore.storage.backends.base import Transaction
from ngstore.storage.snapshot import Snapshot
from ngstore.storage.tables import categories, models


def distinctive(
    transaction: Transaction, name: str, unit: str | None, n: int | None, top: int
) -> list[Distinctive]:
    """List a category's `top` most distinctive n-grams under each kept scheme that matches."""
    snapshot = Snapshot(transaction)
    column = snapshot.categories.index(categories.named(transaction, name).name)
    schemes = [models.scheme_of(transaction, row) for row in schemes_like(transaction, unit, n)]
    return [found for scheme in schemes for found in _ranked(snapshot, column, scheme, top)]


def _ranked(data: TrainingData, category: int, scheme: Scheme, top: int) -> list[Distinctive]:
    """Rank the n-grams that a category over-uses, by the log-likelihood ratio of document frequencies."""
    counts = data.counts(scheme)
    inside = counts.with_values(counts.documents).column(category)
    outside = sums(counts.rows, counts.documents, len(inside)) - inside
    size, rest = data.sizes[category], max(data.sizes.sum() - data.sizes[category], 1)
    strength = 2 * (
        _log_likelihood(inside, size)
        + _log_likelihood(outside, rest)
        - _log_likelihood(inside + outside, size + rest)
    )
    candidates = np.flatnonzero(inside / size > outside / rest)
    best = candidates[np.argsort(-strength[candidates], kind="stable")[:top]]
    figures = np.stack([inside[best] / size, outside[best] / rest, strength[best]], axis=1).tolist()
    return [
        Distinctive(scheme.unit.name, scheme.variant, scheme.n, ngram, *row)
        for ngram, row in zip(counts.ngrams.spell(best), figures, strict=True)
    ]


def _log_likelihood(holding: Floats, documents: int) -> Floats:
    """Return the maximum binomial log-likelihood of `holding` successes in `documents` trials."""
    both = np.stack([holding, documents - holding])
    return np.asarray((both * np.log(np.maximum(both, 1) / documents)).sum(axis=0))

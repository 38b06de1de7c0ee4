"""Measures that treat a truncated profile as a vector or a distribution. Each ranges from 0 to 1."""

import numpy as np

from ngstore.api import Comparison, Floats, measure


@measure(symmetric=True, zero_on_self=True)
def cosine(c: Comparison) -> float:
    """Compute one minus the cosine between the two vectors of frequencies."""
    ours, theirs = c.document.frequencies[c.document_ranks], c.category.frequencies[c.category_ranks]
    return 1 - float(ours.dot(theirs)) / (c.document.norm * c.category.norm) if len(ours) else 1.0


@measure(symmetric=True, zero_on_self=True)
def jensen_shannon(c: Comparison) -> float:
    """Compute the Jensen-Shannon divergence, in bits."""
    p, q = _shared_probabilities(c)
    # Disjoint profiles are one bit apart, and each shared n-gram reduces that distance.
    return 1 + float((p * np.log2(p / (p + q)) + q * np.log2(q / (p + q))).sum()) / 2


@measure(symmetric=True, zero_on_self=True)
def hellinger(c: Comparison) -> float:
    """Compute the Hellinger distance."""
    p, q = _shared_probabilities(c)
    return float(np.sqrt(max(1 - np.sqrt(p * q).sum(), 0)))


def _shared_probabilities(c: Comparison) -> tuple[Floats, Floats]:
    """Return the shared n-grams' probabilities in the document and in the category."""
    return (
        c.document.frequencies[c.document_ranks] / c.document.mass,
        c.category.frequencies[c.category_ranks] / c.category.mass,
    )

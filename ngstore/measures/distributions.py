"""Measures that treat a cut profile as a vector or a distribution. Each runs from 0 to 1."""

import numpy as np

from ngstore.api import Comparison, Floats, measure


@measure(symmetric=True, zero_on_self=True)
def cosine(c: Comparison) -> float:
    """One minus the cosine between the two vectors of frequencies."""
    ours = c.document.frequencies[c.document_ranks] / c.document.norm
    theirs = c.category.frequencies[c.category_ranks] / c.category.norm
    return 1 - float((ours * theirs).sum())


@measure(symmetric=True, zero_on_self=True)
def jensen_shannon(c: Comparison) -> float:
    """The Jensen-Shannon divergence, in bits."""
    p, q = _shared_probabilities(c)
    # Disjoint profiles are one bit apart, and each shared n-gram takes something off that.
    return 1 + float((p * np.log2(p / (p + q)) + q * np.log2(q / (p + q))).sum()) / 2


@measure(symmetric=True, zero_on_self=True)
def hellinger(c: Comparison) -> float:
    """The Hellinger distance."""
    p, q = _shared_probabilities(c)
    return float(np.sqrt(max(1 - np.sqrt(p * q).sum(), 0)))


def _shared_probabilities(c: Comparison) -> tuple[Floats, Floats]:
    return (
        c.document.frequencies[c.document_ranks] / c.document.mass,
        c.category.frequencies[c.category_ranks] / c.category.mass,
    )

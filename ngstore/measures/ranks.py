"""The three measures of Graovac's paper. An n-gram that only one profile has costs the most in each."""

import numpy as np

from ngstore.api import Comparison, measure


@measure(symmetric=True, zero_on_self=True)
def symmetric_difference(c: Comparison) -> float:
    """Count the n-grams that are in only one of the two profiles."""
    return len(c.document) + c.category_length - 2 * len(c.document_ranks)


@measure(symmetric=True, zero_on_self=True)
def keselj(c: Comparison) -> float:
    """Sum the squared relative differences in frequency (Kešelj)."""
    ours, theirs = (
        c.document.frequencies.take(c.document_ranks),
        c.category.frequencies.take(c.category_ranks),
    )
    differences = (ours - theirs) / (ours + theirs)
    return 4 * (symmetric_difference(c) + float(differences.dot(differences)))


@measure(zero_on_self=True)
def out_of_place(c: Comparison) -> float:
    """Sum the differences between each n-gram's ranks in document and category (Cavnar and Trenkle)."""
    missing = len(c.document) - len(c.document_ranks)
    return missing * c.category_length + int(np.abs(c.document_ranks - c.category_ranks).sum())

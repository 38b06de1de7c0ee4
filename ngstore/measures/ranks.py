"""The three measures of Graovac's paper, in which an n-gram that only one side holds costs the most."""

import numpy as np

from ngstore.api import Comparison, measure


@measure(symmetric=True, zero_on_self=True)
def symmetric_difference(c: Comparison) -> float:
    """The number of n-grams that only one of the profiles holds."""
    return len(c.document) + c.category_length - 2 * len(c.document_ranks)


@measure(symmetric=True, zero_on_self=True)
def keselj(c: Comparison) -> float:
    """The sum of squared relative differences in frequency (Kešelj)."""
    ours, theirs = c.document.frequencies[c.document_ranks], c.category.frequencies[c.category_ranks]
    return 4 * (symmetric_difference(c) + float(np.square((ours - theirs) / (ours + theirs)).sum()))


@measure(zero_on_self=True)
def out_of_place(c: Comparison) -> float:
    """How far each of the document's n-grams is from its rank in the category (Cavnar and Trenkle)."""
    missing = len(c.document) - len(c.document_ranks)
    return missing * c.category_length + int(np.abs(c.document_ranks - c.category_ranks).sum())

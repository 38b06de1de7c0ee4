"""Stamatatos's (2007) variants of Kešelj's measure, which go over the document's n-grams alone."""

import numpy as np

from ngstore.api import Comparison, Floats, measure


@measure(zero_on_self=True)
def d1(c: Comparison) -> float:
    """Squared relative differences over the document's n-grams (Stamatatos)."""
    return float(_from_category(c).sum())


@measure(zero_on_self=True, corpus=True)
def d2(c: Comparison) -> float:
    """As d1, with more weight where the document differs from the corpus (Stamatatos)."""
    ranks, usual = c.document.ranks_in(c.corpus), np.zeros(len(c.document))
    usual[ranks >= 0] = c.corpus.frequencies[ranks[ranks >= 0]]
    return float(_from_category(c) @ _squared_relative_differences(c.document.frequencies, usual))


def _from_category(c: Comparison) -> Floats:
    theirs = np.zeros(len(c.document))
    theirs[c.document_ranks] = c.category.frequencies[c.category_ranks]
    return _squared_relative_differences(c.document.frequencies, theirs)


def _squared_relative_differences(ours: Floats, theirs: Floats) -> Floats:
    return np.square(2 * (ours - theirs) / (ours + theirs))

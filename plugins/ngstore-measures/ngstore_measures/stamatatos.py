"""Stamatatos's (2007) variants of Kešelj's measure, which sum over only the document's n-grams."""

import numpy as np

from ngstore.api import Comparison, Floats, measure


@measure(zero_on_self=True)
def d1(c: Comparison) -> float:
    """Sum the squared relative differences over the document's n-grams (Stamatatos)."""
    return float(_differences_from_category(c).sum())


@measure(zero_on_self=True, corpus=True)
def d2(c: Comparison) -> float:
    """Compute d1 with more weight where the document differs from the corpus (Stamatatos)."""
    ranks, in_corpus = c.document.ranks_in(c.corpus), np.zeros(len(c.document))
    in_corpus[ranks >= 0] = c.corpus.frequencies[ranks[ranks >= 0]]
    return float(
        _differences_from_category(c) @ _squared_relative_differences(c.document.frequencies, in_corpus)
    )


def _differences_from_category(c: Comparison) -> Floats:
    """Return each of the document's n-grams' squared relative difference from its category frequency."""
    theirs = np.zeros(len(c.document))
    theirs[c.document_ranks] = c.category.frequencies[c.category_ranks]
    return _squared_relative_differences(c.document.frequencies, theirs)


def _squared_relative_differences(ours: Floats, theirs: Floats) -> Floats:
    return np.square(2 * (ours - theirs) / (ours + theirs))

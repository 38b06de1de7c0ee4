import numpy as np

from ngstore.api import Comparison, measure


@measure(symmetric=True, zero_on_self=True)
def ruzicka(c: Comparison) -> float:
    """One minus the sum of the smaller frequencies over the sum of the larger, also called min-max."""
    ours, theirs = c.document.frequencies[c.document_ranks], c.category.frequencies[c.category_ranks]
    smaller = float(np.minimum(ours, theirs).sum())
    larger = c.document.mass + c.category.mass - smaller
    return 1 - smaller / larger if larger else 1.0

import numpy as np

from ngstore.api import Comparison, measure


@measure(symmetric=True, zero_on_self=True)
def ruzicka(c: Comparison) -> float:
    """Compute one minus the ratio of the summed smaller to the summed larger frequencies (min-max)."""
    ours, theirs = c.document.frequencies[c.document_ranks], c.category.frequencies[c.category_ranks]
    smaller = float(np.minimum(ours, theirs).sum())
    larger = c.document.mass + c.category.mass - smaller
    return 1 - smaller / larger if larger else 1.0

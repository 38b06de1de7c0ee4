from ngstore.api import Comparison


def dice(c: Comparison) -> float:
    """Compute the share of the two profiles that they do not have in common."""
    return 1 - 2 * len(c.document_ranks) / (len(c.document) + c.category_length)

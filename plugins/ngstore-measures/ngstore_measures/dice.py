from ngstore.api import Comparison


def dice(c: Comparison) -> float:
    """Share of the two profiles that is not in common."""
    return 1 - 2 * len(c.document_ranks) / (len(c.document) + c.category_length)

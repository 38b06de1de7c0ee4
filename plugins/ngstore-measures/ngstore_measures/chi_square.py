from ngstore.api import Comparison, measure


@measure(symmetric=True, zero_on_self=True)
def chi_square(c: Comparison) -> float:
    """Compute half the sum of (p - q)² / (p + q), from 0 for equal profiles to 1 for disjoint ones."""
    p = c.document.frequencies[c.document_ranks] / c.document.mass
    q = c.category.frequencies[c.category_ranks] / c.category.mass
    # (p - q)² = (p + q)² - 4pq, and pq is 0 for an n-gram that is not shared.
    return 1 - 2 * float((p * q / (p + q)).sum())

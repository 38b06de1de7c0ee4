"""How much of a text each category accounts for: the share of its words that the category's documents use.

Each word weighs its inverse document frequency, so a text whose rare words are foreign to its best category
has a low coverage, however clear the vote of its other words is.
"""

import numpy as np

from ngstore.api import Counts, Floats, Ints, sums
from ngstore.classifiers import left_out
from ngstore.classifiers.stacked.votes import Source


def of(counts: Counts, weights: Floats, source: Source) -> Floats:
    """Return the coverage by text and category. `weights` has the emphasis of each entry of `counts`."""
    stored = source.documents
    rarity = _rarity(sums(stored.rows, stored.values, len(stored.ngrams)), source.sizes.sum())
    mass = weights * rarity[counts.rows]
    covered = counts.with_values(mass).dot(stored.with_values(_use(stored.values)))
    return _shares(covered, sums(counts.columns, mass, counts.width))


def left_out_of(counts: Counts, weights: Floats, source: Source, own: Ints) -> Floats:
    """Return what `of` would if each text's `own` documents were subtracted from the source."""
    all_documents = source.sizes.sum() - own.sum(axis=1)
    covered, whole = np.zeros(own.size), np.zeros(len(own))
    for pairs, rows, cells, documents in left_out.blocks(counts, source.documents, own):
        texts = counts.columns[pairs]
        mass = weights[pairs] * _rarity(sums(rows, documents, len(texts)), all_documents[texts])
        covered += sums(cells, mass[rows] * _use(documents), own.size)
        whole += sums(texts, mass, len(own))
    return _shares(covered.reshape(own.shape), whole)


def _rarity(support: Floats, all_documents: Floats | Ints) -> Floats:
    return np.asarray(np.log((all_documents + 1) / (support + 1)))


def _use(documents: Ints) -> Floats:
    """Return how far a word counts as used by a category, of which this many documents have it."""
    return np.asarray(documents / (documents + 2))


def _shares(covered: Floats, whole: Floats) -> Floats:
    return np.asarray(covered / np.maximum(whole, 1e-9)[:, None])

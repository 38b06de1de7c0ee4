"""The votes: the formulas that `stacked` uses as features. Each is a sum of terms over a text's n-grams.

The notation is that of `weighted`. In addition, there are K categories, category k has n(k) documents, and
all of them together have n. N is the sum of N(k).
"""

from typing import NamedTuple

import numpy as np

from ngstore.api import Counts, Floats, Ints, Table, sums
from ngstore.classifiers import left_out
from ngstore.classifiers.weighted import Weighted, distribution_and_purity


class _Entries:
    """The statistics that the votes use, for the pairs of an n-gram g and a category k that contains it.

    `rows` gives each pair's n-gram. `documents`, `totals` and `sizes` give its d(g, k), N(k) and n(k).
    `categories` and `all_documents` give K and n for each n-gram, since leaving a text out can change them.
    """

    def __init__(
        self,
        options: Weighted,
        rows: Ints,
        documents: Ints,
        totals: Floats,
        sizes: Ints,
        categories: Ints,
        all_documents: Ints,
    ) -> None:
        self.rows, self.documents, self.sizes = rows, documents.astype(np.float64), sizes
        self.categories, self.all_documents = categories, all_documents
        self.probabilities, purity = distribution_and_purity(rows, documents, totals, categories)
        #: D(g) for each n-gram.
        self.support = np.maximum(sums(rows, self.documents, len(purity)), 1)
        self.trust = options.trust(purity, self.support)[rows]


def _born(entries: _Entries) -> Floats:
    """Return trust(g) × p(g, k)^0.25, which is the weight that `weighted` gives by default."""
    return entries.trust * np.sqrt(np.sqrt(entries.probabilities))


def _share(entries: _Entries) -> Floats:
    """Return trust(g) times the square root of the share of the category's documents that contain g."""
    return entries.trust * np.sqrt(entries.documents / entries.sizes)


def _bayes(entries: _Entries) -> Floats:
    """Return ln(1 + K × d(g, k) / D(g)), the n-gram's part of a smoothed naive Bayes log likelihood."""
    return np.log(1 + entries.documents * (entries.categories / entries.support)[entries.rows])


def _complement(entries: _Entries) -> Floats:
    """Return -ln(1 - d(g, k) / (D(g) + 1)), the n-gram's part of complement naive Bayes."""
    return np.asarray(-np.log(1 - entries.documents / (entries.support + 1)[entries.rows]))


def _frequency(entries: _Entries) -> Floats:
    """Return trust(g) × ln(1 + d(g, k))."""
    return entries.trust * np.log(1 + entries.documents)


def _presence(entries: _Entries) -> Floats:
    """Return trust(g), however many of the category's documents contain g."""
    return entries.trust


def _rarity(entries: _Entries) -> Floats:
    """Return ln(n / D(g))², the squared inverse document frequency."""
    return (np.log(np.maximum(entries.all_documents, 1) / entries.support) ** 2)[entries.rows]


#: Fitted weights are saved in this order. The first vote is multiplied by the n-gram's sublinear count in
#: the text, and the others count each distinct n-gram once.
VOTES = (_born, _share, _bayes, _complement, _frequency, _presence, _rarity)


def background_terms(totals: Floats, categories: int | Ints) -> Floats:
    """Return what every known n-gram adds to a category's votes, even if the category lacks the n-gram.

    Only the two naive Bayes votes have such a term. The last axis of the result is the vote.
    """
    grand_total = np.maximum(totals.sum(axis=-1, keepdims=True), 1)
    terms = np.zeros((*totals.shape, len(VOTES)))
    terms[..., VOTES.index(_bayes)] = -np.log1p(totals * categories / grand_total)
    terms[..., VOTES.index(_complement)] = np.log((grand_total - totals + 1) / grand_total)
    return terms


class Tables(NamedTuple):
    """One scheme's terms: the unweighted Born vote, and the weighted sum of the other votes."""

    born: Table
    others: Table


def tables(options: Weighted, stored: Counts, totals: Floats, sizes: Ints, weights: Floats) -> Tables:
    """Compute the votes' terms for each entry of `stored`. `weights` has the fitted weight of each vote."""
    born, others = np.zeros((2, len(stored.values)))
    for rows in left_out.row_slices(stored.row_lengths, left_out.BLOCK):
        block, lengths = slice(stored.starts[rows.start], stored.starts[rows.stop]), stored.row_lengths[rows]
        entries = _Entries(
            options,
            rows=np.arange(len(lengths)).repeat(lengths),
            documents=stored.documents[block],
            totals=totals[stored.columns[block]],
            sizes=sizes[stored.columns[block]],
            categories=np.full(len(lengths), len(sizes)),
            all_documents=np.full(len(lengths), sizes.sum()),
        )
        born[block] = _born(entries)
        for weight, vote in zip(weights[1:], VOTES[1:], strict=True):
            others[block] += weight * vote(entries)
    return Tables(stored.with_values(born), stored.with_values(others))


def left_out_sums(
    options: Weighted, text_counts: Counts, stored: Counts, own: Ints, totals: Floats, sizes: Ints
) -> Floats:
    """Compute the leave-one-out votes of training texts, indexed by text, category and vote.

    `totals` and `sizes` have a row per text, from which the text's `own` documents are already subtracted.
    """
    categories, all_documents = (sizes > 0).sum(axis=1), sizes.sum(axis=1)
    summed, known = np.zeros((len(VOTES), own.size)), np.zeros(len(own))
    for texts, counts, rows, cells, documents in left_out.blocks(text_counts, stored, own):
        cell_totals, cell_sizes = totals.ravel()[cells], sizes.ravel()[cells]
        entries = _Entries(
            options, rows, documents, cell_totals, cell_sizes, categories[texts], all_documents[texts]
        )
        summed[0] += sums(cells, _born(entries) * (1 + np.log(counts))[rows], own.size)
        for total, vote in zip(summed[1:], VOTES[1:], strict=True):
            total += sums(cells, vote(entries), own.size)
        known += sums(texts, np.bincount(rows, minlength=len(texts)) > 0, len(own))
    background = known[:, None, None] * background_terms(totals, categories[:, None])
    return np.asarray(summed.T.reshape(background.shape) + background)

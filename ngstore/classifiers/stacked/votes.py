"""The votes: the formulas that `stacked` uses as features. Each is a sum of terms over a text's n-grams.

The notation is that of `weighted`. In addition, there are K categories, category k has n(k) documents, and
all of them together have n. N is the sum of N(k).
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ngstore.api import Counts, Floats, Ints, Table, sums
from ngstore.classifiers import left_out
from ngstore.classifiers.stacked.emphasis import Emphasis
from ngstore.classifiers.weighted import Weighted, distribution_and_purity


class Source(NamedTuple):
    """What the store knows about a batch's n-grams. Counts that decay with time are fractions."""

    #: d(g, k), with a row for each n-gram of the batch.
    documents: Table
    #: N(k) and n(k).
    totals: Floats
    sizes: Floats | Ints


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
        sizes: Floats | Ints,
        categories: Ints,
        all_documents: Floats | Ints,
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


def _posterior(entries: _Entries) -> Floats:
    """Return d(g, k) / (D(g) + 2), the smoothed share of the documents with g that are in the category."""
    return np.asarray(entries.documents / (entries.support + 2)[entries.rows])


def _bold(entries: _Entries) -> Floats:
    """Return H(g)^1.5 × D(g) / (D(g) + 1) × sqrt(p(g, k)), which trusts a rare n-gram sooner than `_born`."""
    boost = (entries.support + 10) / (entries.support + 1)
    return np.asarray(entries.trust * boost[entries.rows] * np.sqrt(entries.probabilities))


def _prevalence(entries: _Entries) -> Floats:
    """Return the square root of the share of the category's documents that contain g, whatever its purity."""
    return np.sqrt(entries.documents / entries.sizes)


def _lift(entries: _Entries) -> Floats:
    """Return ln(1 + d(g, k) / 2π(k)), where π(k) is n(k) / n.

    Up to a constant, that is the log ratio of the category's smoothed share given g to its usual share.
    """
    return np.log(1 + entries.documents * entries.all_documents[entries.rows] / (2 * entries.sizes))


Vote = Callable[[_Entries], Floats]

# Fitted weights are saved in these orders. The first vote is multiplied by the n-gram's sublinear count in
# the text, and the others count each distinct n-gram once.
OF_TEXT = (_born, _share, _bayes, _complement, _frequency, _presence, _rarity, _posterior, _bold, _prevalence)
OF_RECENT_TEXT = (_born, _bayes, _posterior)
OF_COLUMN = (_posterior, _lift)
#: The votes of the text that are also taken on its opening.
OF_OPENING = (_born, _bayes, _posterior, _bold, _prevalence)


def background_terms(votes: Sequence[Vote], totals: Floats, categories: int | Ints) -> Floats:
    """Return what every known n-gram adds to a category's votes, even if the category lacks the n-gram.

    Only the two naive Bayes votes have such a term. The last axis of the result is the vote.
    """
    grand_total = np.maximum(totals.sum(axis=-1, keepdims=True), 1)
    terms = np.zeros((*totals.shape, len(votes)))
    if _bayes in votes:
        terms[..., votes.index(_bayes)] = -np.log1p(totals * categories / grand_total)
    if _complement in votes:
        terms[..., votes.index(_complement)] = np.log((grand_total - totals + 1) / grand_total)
    return terms


class Tables(NamedTuple):
    """The terms of one scheme's votes, for each n-gram and category."""

    #: The first vote, unweighted.
    first: Table
    #: For each horizon, the weighted sum of the other votes.
    others: list[Table]


def tables(options: Weighted, votes: Sequence[Vote], source: Source, weights: Floats) -> Tables:
    """Compute the votes' terms for each entry of a source. `weights` is indexed by horizon and vote."""
    stored, totals, sizes = source
    first, others = np.zeros(len(stored.values)), np.zeros((len(weights), len(stored.values)))
    for rows in left_out.row_slices(stored.row_lengths, left_out.BLOCK):
        block, lengths = slice(stored.starts[rows.start], stored.starts[rows.stop]), stored.row_lengths[rows]
        entries = _Entries(
            options,
            rows=np.arange(len(lengths)).repeat(lengths),
            documents=stored.values[block],
            totals=totals[stored.columns[block]],
            sizes=sizes[stored.columns[block]],
            categories=np.full(len(lengths), np.count_nonzero(sizes)),
            all_documents=np.full(len(lengths), sizes.sum()),
        )
        first[block] = votes[0](entries)
        others[:, block] = np.einsum("hv,ve->he", weights[:, 1:], [vote(entries) for vote in votes[1:]])
    return Tables(stored.with_values(first), list(map(stored.with_values, others)))


def left_out_sums(
    options: Weighted, votes: Sequence[Vote], counts: Counts, emphasis: Emphasis, source: Source, own: Ints
) -> Floats:
    """Compute the votes of texts with their `own` documents subtracted from the source.

    The result is indexed by text, category, row of `emphasis` and vote.
    """
    from scipy.sparse import csc_array

    totals, sizes = source.totals - own * counts.document_sums[:, None], source.sizes - own
    categories, all_documents = (sizes > 0).sum(axis=1), sizes.sum(axis=1)
    row_count = len(emphasis.distinct)
    summed, known = np.zeros((own.size, row_count, len(votes))), np.zeros((len(own), row_count))
    for pairs, rows, cells, documents in left_out.blocks(counts, source.documents, own):
        texts, cell_totals, cell_sizes = counts.columns[pairs], totals.ravel()[cells], sizes.ravel()[cells]
        entries = _Entries(
            options, rows, documents, cell_totals, cell_sizes, categories[texts], all_documents[texts]
        )
        counted, distinct = (np.ascontiguousarray(weights[:, pairs].T) for weights in emphasis)
        lengths = np.bincount(rows, minlength=len(texts))
        # The product of this matrix and the pairs' weights adds each pair's terms to their cells.
        terms = csc_array(
            (np.zeros(len(cells)), cells, np.append(0, lengths.cumsum())), (own.size, len(texts))
        )
        for place, vote in enumerate(votes):
            terms.data = vote(entries)
            summed[:, :, place] += terms @ (distinct if place else counted)
        known += np.transpose([sums(texts, weights * (lengths > 0), len(own)) for weights in distinct.T])
    by_text = summed.reshape(*own.shape, row_count, len(votes))
    by_text += known[:, None, :, None] * background_terms(votes, totals, categories[:, None])[:, :, None]
    return by_text

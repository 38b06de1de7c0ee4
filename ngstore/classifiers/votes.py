"""The formulas that `stacked` mixes. Each is a sum over a text's n-grams, of what their stored rows say."""

from typing import NamedTuple

import numpy as np

from ngstore.api import Counts, Floats, Ints, Table, sums
from ngstore.classifiers import left_out
from ngstore.classifiers.weighted import Weighted, spread

#: The first counts an n-gram as often as `weighted` does, and the others count it once.
NAMES = ("born", "share", "bayes", "complement", "frequency", "presence", "rarity")


class _Entries(NamedTuple):
    """The cells of some stored rows that are not 0."""

    #: For each entry: its row, d(g, k), N(k) and n(k).
    rows: Ints
    documents: Ints
    totals: Floats
    sizes: Ints
    #: For each row: the number of categories, and the sum of n(k).
    categories: Ints
    all_documents: Ints


def _terms(options: Weighted, entries: _Entries) -> list[Floats]:
    rows, held = entries.rows, entries.documents.astype(np.float64)
    shares, purity = spread(rows, entries.documents, entries.totals, entries.categories)
    support = np.maximum(sums(rows, held, len(purity)), 1)
    trust = options.trust(purity, support)[rows]
    return [
        trust * np.sqrt(np.sqrt(shares)),
        trust * np.sqrt(held / entries.sizes),
        np.log(1 + held * (entries.categories / support)[rows]),
        -np.log(1 - held / (support + 1)[rows]),
        trust * np.log(1 + held),
        trust,
        (np.log(np.maximum(entries.all_documents, 1) / support) ** 2)[rows],
    ]


def terms_everywhere(totals: Floats, categories: int | Ints) -> Floats:
    """What any stored n-gram adds for each category, even one that lacks it. The last axis is the votes."""
    whole = np.maximum(totals.sum(axis=-1, keepdims=True), 1)
    terms = np.zeros((*totals.shape, len(NAMES)))
    terms[..., NAMES.index("bayes")] = -np.log1p(totals * categories / whole)
    terms[..., NAMES.index("complement")] = np.log((whole - totals + 1) / whole)
    return terms


class Tables(NamedTuple):
    """One scheme's votes: `born` as it is, and the others added up with their weights."""

    born: Table
    others: Table


def tables(options: Weighted, stored: Counts, totals: Floats, sizes: Ints, weights: Floats) -> Tables:
    born, others = np.zeros((2, len(stored.values)))
    for rows in left_out.runs(stored.row_lengths, left_out.BLOCK):
        here, lengths = slice(stored.starts[rows.start], stored.starts[rows.stop]), stored.row_lengths[rows]
        entries = _Entries(
            rows=np.arange(len(lengths)).repeat(lengths),
            documents=stored.documents[here],
            totals=totals[stored.columns[here]],
            sizes=sizes[stored.columns[here]],
            categories=np.full(len(lengths), len(sizes)),
            all_documents=np.full(len(lengths), sizes.sum()),
        )
        born[here], *terms = _terms(options, entries)
        for weight, term in zip(weights[1:], terms, strict=True):
            others[here] += weight * term
    return Tables(stored.with_values(born), stored.with_values(others))


def left_out_sums(
    options: Weighted, seen: Counts, stored: Counts, own: Ints, totals: Floats, sizes: Ints
) -> Floats:
    """By training text, category and vote. `totals` and `sizes` have a row a text, less its `own`."""
    categories, all_documents = (sizes > 0).sum(axis=1), sizes.sum(axis=1)
    summed, known = np.zeros((len(NAMES), own.size)), np.zeros(len(own))
    for texts, counts, rows, cells, documents in left_out.blocks(seen, stored, own):
        entries = _Entries(
            rows,
            documents,
            totals.ravel()[cells],
            sizes.ravel()[cells],
            categories[texts],
            all_documents[texts],
        )
        terms = _terms(options, entries)
        terms[0] *= (1 + np.log(counts))[rows]
        for total, term in zip(summed, terms, strict=True):
            total += sums(cells, term, own.size)
        known += sums(texts, np.bincount(rows, minlength=len(texts)) > 0, len(own))
    everywhere = known[:, None, None] * terms_everywhere(totals, categories[:, None])
    return np.asarray(summed.T.reshape(everywhere.shape) + everywhere)

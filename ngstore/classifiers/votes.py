"""The votes of `weighted` and `stacked`, from the compiled loops in `kernels.votes`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ngstore.api import Floats, Ints, Matches, Postings, Texts
from ngstore.kernels import scoring, votes

NAMES: Sequence[str] = votes.NAMES
#: The counts are converted to floats this many rows at a time, which saves memory.
_ROWS_AT_A_TIME = 100_000
#: The `focus`, `shrink` and `power` of `weighted`.
BornOptions = tuple[float, float, float]


class Margins(NamedTuple):
    """N(k) and n(k): each category's sum of document frequencies, and its number of documents.

    They are fractions for counts that decay with time, and have a row for each text in leave-one-out.
    """

    totals: Floats
    sizes: Floats

    def without(self, own: Ints, distinct_ngrams: Ints) -> "Margins":
        """Return for each text the margins without its `own` documents, which have this many n-grams."""
        return Margins(self.totals - own * distinct_ngrams[:, None], self.sizes - own)


class Terms:
    """Weighted sums of the votes, for each entry of some counts. Those of a whole table are kept."""

    def __init__(self, options: BornOptions, margins: Margins, weights: Floats, precision: type[Any]) -> None:
        """Take `weights` with a row for each sum, and a column for each of `NAMES`."""
        self._options, self._margins, self._precision = options, margins, precision
        needed = 1 + np.flatnonzero(weights.any(axis=0)).max(initial=0)
        self._weights = np.ascontiguousarray(weights[:, :needed])
        self._kept: tuple[Postings, Any] | None = None

    def of(self, matches: Matches) -> Any:
        """Return the sums, indexed by entry of the matches' postings and by sum."""
        postings, kept = matches.postings, self._kept
        if kept and kept[0] is postings:
            return kept[1]
        terms = np.empty((len(postings.columns), len(self._weights)), self._precision)
        for row in range(0, len(postings.starts) - 1, _ROWS_AT_A_TIME):
            starts = postings.starts[row : row + _ROWS_AT_A_TIME + 1]
            part = slice(starts[0], starts[-1])
            counts = starts - starts[0], postings.columns[part], postings.values[part].astype(np.float64)
            votes.write_terms(*counts, *self._margins, self._options, self._weights, terms[part])
        if matches.is_whole:
            self._kept = postings, terms
        return terms


def backgrounds(margins: Margins) -> Floats:
    """Return what every known n-gram adds to the votes, indexed by category and vote."""
    return np.asarray(votes.backgrounds(*margins))


def emphasis(texts: Texts, matches: Matches) -> Floats:
    """Return for each pair its sublinear count, and then its weight at each horizon."""
    found = matches.distinct
    return np.asarray(
        scoring.emphasis(found.starts, found.firsts, found.counts, found.stream.starts, texts.lengths)
    )


def left_out_sums(
    options: BornOptions,
    names: Sequence[str],
    horizons: int,
    texts: Texts,
    matches: Matches,
    margins: Margins,
    own: Ints,
    precision: type[Any] = np.float64,
) -> Any:
    """Add up the named votes of training texts, with their `own` documents subtracted from the counts.

    `margins` are without those documents already. The result is indexed by text, category, horizon and vote.
    """
    postings, sums = matches.postings, np.empty((*own.shape, horizons, len(names)), precision)
    pairs = matches.distinct.starts, matches.rows, emphasis(texts, matches)
    chosen = np.array([NAMES.index(name) for name in names], np.int32)
    votes.left_out_sums(
        *pairs, postings.starts, postings.columns, postings.floats, *margins, own, options, chosen, sums
    )
    return sums


def own_documents(labels: Sequence[tuple[int, ...]], width: int) -> Ints:
    """Count the stored documents that each text accounts for, with a column per category."""
    own = np.zeros((len(labels), width), np.int32)
    texts = np.arange(len(labels)).repeat(np.array(list(map(len, labels)), np.int64))
    np.add.at(own, (texts, np.array([label for each in labels for label in each], np.int64)), 1)
    return own


def in_category(matches: Matches, values: Any, category: int) -> Any:
    """Return for each pair the values of its n-gram's entry in one category, or zeros if it has none."""
    postings = matches.postings
    entries = scoring.entries_in_column(matches.rows, postings.starts, postings.columns, category)
    found = np.zeros((len(entries), *values.shape[1:]))
    found[entries >= 0] = values[entries[entries >= 0]]
    return found

"""The votes of `weighted` and `stacked`, from the compiled loops in `kernels.votes`."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ngstore.api import Floats, Ints, Matches, Postings, Texts
from ngstore.kernels import tally, votes

NAMES: Sequence[str] = votes.NAMES
OPENING_VOTES: Sequence[str] = votes.OPENING_VOTES
#: The `focus`, `shrink` and `power` of `weighted`.
BornOptions = tuple[float, float, float]
Derived = TypeVar("Derived")


class Margins(NamedTuple):
    """N(k) and n(k): each category's sum of document frequencies, and its number of documents.

    They are fractions for counts that decay with time, and have a row for each text in leave-one-out.
    """

    totals: Floats
    sizes: Floats

    def without(self, own: Ints, distinct_ngrams: Ints) -> "Margins":
        """Return for each text the margins without its `own` documents, which have this many n-grams."""
        return Margins(self.totals - own * distinct_ngrams[:, None], self.sizes - own)


class Kept(Generic[Derived]):
    """Something that is worked out from the postings of matches. That of a whole table is kept."""

    def __init__(self, derive: Callable[[Postings], Derived]) -> None:
        self._derive = derive
        self._kept: tuple[Postings, Derived] | None = None

    def of(self, matches: Matches) -> Derived:
        postings, kept = matches.postings, self._kept
        if kept and kept[0] is postings:
            return kept[1]
        derived = self._derive(postings)
        if matches.is_whole:
            self._kept = postings, derived
        return derived


def terms_of(part: Postings, options: BornOptions, margins: Margins, weights: Floats) -> Floats:
    """Return weighted sums of the votes, indexed by entry of the postings and by sum.

    `weights` has a row for each sum, and a column for each of `NAMES`.
    """
    needed = 1 + np.flatnonzero(weights.any(axis=0)).max(initial=0)
    terms = np.empty((len(part.columns), len(weights)))
    counts = part.starts, part.columns, part.floats
    votes.write_terms(*counts, *margins, options, np.ascontiguousarray(weights[:, :needed]), terms)
    return terms


def backgrounds(margins: Margins) -> Floats:
    """Return what every known n-gram adds to the votes, indexed by category and vote."""
    return np.asarray(votes.backgrounds(*margins))


def emphasis(texts: Texts, matches: Matches) -> Floats:
    """Return for each pair its sublinear count, and then its weight at each horizon."""
    found = matches.distinct
    return np.asarray(
        tally.emphasis(found.starts, found.firsts, found.counts, found.stream.starts, texts.lengths)
    )


def in_categories(matches: Matches, categories: Ints, look_up: Callable[[Matches, int], Floats]) -> Floats:
    """Return for each pair what `look_up` finds for it in the category that is given for its text."""
    if len(categories) == 1 or not len(matches.rows):
        return look_up(matches, int(categories[0]))
    of_pair = categories[matches.distinct.texts]
    order = np.argsort(of_pair, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(of_pair[order])) + 1)
    grouped = np.concatenate(
        [look_up(matches._replace(rows=matches.rows[pairs]), int(of_pair[pairs[0]])) for pairs in groups]
    )
    found = np.empty_like(grouped)
    found[order] = grouped
    return found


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

"""The votes of `weighted` and `stacked`: what each n-gram adds to each category that has it.

The notation is that of docs/classifiers.md. d is the number of a category's documents that contain the
n-gram, and D is its sum over the K categories. N(k) is the sum of d over the n-grams, and n(k) is the number
of the category's documents.

Counts come as compressed sparse rows: a row for each n-gram, and an entry for each category that has it.
"""

import cython
import numpy as np
from cython import double, longlong
from cython.cimports.libc.math import log, log1p, pow, sqrt

NAMES = (
    "born", "share", "bayes", "complement", "frequency", "presence", "rarity", "posterior", "bold",
    "prevalence", "lift",
)  # fmt: skip
_COUNT = cython.declare(longlong, 11)
_BAYES = cython.declare(longlong, 2)
_COMPLEMENT = cython.declare(longlong, 3)

#: Nearly every logarithm here is of a small whole number, so those are worked out once.
_LOGS = cython.declare(double[::1], np.log(np.arange(1 << 15, dtype=np.float64).clip(1)))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _log(value: double) -> double:
    if 1 <= value < len(_LOGS) and cython.cast(longlong, value) == value:
        return _LOGS[cython.cast(longlong, value)]
    return log(value)


@cython.final
@cython.cclass
class _Voter:
    """Works out the votes of one n-gram at a time. It belongs to one call, and so to one thread."""

    focus: double
    shrink: double
    power: double
    #: How many of the first votes in `NAMES` are needed.
    vote_count: longlong
    #: 1 / N(k), ln N(k) and 1 / n(k), and then K, ln K and the sum of n(k).
    inverse_totals: double[::1]
    log_totals: double[::1]
    inverse_sizes: double[::1]
    categories: double
    log_categories: double
    all_documents: double
    #: The n-gram's entries, which the caller fills in, and their votes.
    columns: cython.int[::1]
    documents: double[::1]
    votes: double[:, ::1]

    def __init__(self, born_options: tuple, vote_count: longlong, width: longlong) -> None:
        self.focus, self.shrink, self.power = born_options
        self.vote_count = vote_count
        self.inverse_totals, self.log_totals, self.inverse_sizes, self.documents = np.zeros((4, width))
        self.columns = np.zeros(width, np.int32)
        self.votes = np.zeros((width, _COUNT))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def set_totals(self, totals: cython.const[double][::1], sizes: cython.const[double][::1]) -> cython.int:
        """Take N(k) and n(k). A category that has no document does not count."""
        self.categories = 0
        self.all_documents = 0
        category: longlong
        for category in range(len(self.columns)):
            self.categories += sizes[category] > 0
            self.all_documents += sizes[category]
            self.inverse_totals[category] = 1 / totals[category]
            self.log_totals[category] = log(totals[category])
            self.inverse_sizes[category] = 1 / sizes[category]
        self.log_categories = log(max(self.categories, 2.0))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def vote(self, length: longlong) -> cython.int:
        """Fill `votes` for an n-gram that has this many entries."""
        entry: longlong
        support: double = 0
        rates: double = 0
        rate_logs: double = 0
        for entry in range(length):
            d: double = self.documents[entry]
            rate: double = d * self.inverse_totals[self.columns[entry]]
            support += d
            rates += rate
            rate_logs += rate * (_log(d) - self.log_totals[self.columns[entry]])
        support = max(support, 1.0)
        # The purity H is 1 minus the normalised entropy of p, which is the rates scaled to sum to 1.
        purity: double = 1
        if length > 1:
            purity = 1 - (log(rates) - rate_logs / rates) / self.log_categories
            purity = purity if purity > 1e-13 else 0  # An even spread must not vote by its rounding error.
        focused: double = purity * sqrt(purity) if self.focus == 1.5 else pow(purity, self.focus)
        trust: double = focused * support / max(support + self.shrink, 1.0)
        inverse_rates: double = 1 / rates
        bold_trust: double = focused * support / (support + 1)
        log_support: double = _log(support)
        log_support_plus_one: double = _log(support + 1)
        idf: double = _log(max(self.all_documents, 1.0)) - log_support
        inverse_smoothed_support: double = 1 / (support + 2)

        for entry in range(length):
            d = self.documents[entry]
            p: double = d * self.inverse_totals[self.columns[entry]] * inverse_rates
            root_p: double = sqrt(p)
            born: double = trust * (sqrt(root_p) if self.power == 0.25 else pow(p, self.power))
            self.votes[entry, 0] = born
            if self.vote_count == 1:
                continue
            rate = d * self.inverse_sizes[self.columns[entry]]
            prevalence: double = sqrt(rate)
            share: double = trust * prevalence
            bayes: double = _log(support + self.categories * d) - log_support
            complement: double = log_support_plus_one - _log(support + 1 - d)
            frequency: double = trust * _log(1 + d)
            presence: double = trust
            rarity: double = idf * idf
            posterior: double = d * inverse_smoothed_support
            bold: double = bold_trust * root_p
            self.votes[entry, 1] = share
            self.votes[entry, 2] = bayes
            self.votes[entry, 3] = complement
            self.votes[entry, 4] = frequency
            self.votes[entry, 5] = presence
            self.votes[entry, 6] = rarity
            self.votes[entry, 7] = posterior
            self.votes[entry, 8] = bold
            self.votes[entry, 9] = prevalence
            if self.vote_count == _COUNT:
                lift: double = log1p(rate * self.all_documents / 2)
                self.votes[entry, 10] = lift
        return 0


def backgrounds(totals: cython.const[double][::1], sizes: cython.const[double][::1]) -> np.ndarray:
    """Return what every known n-gram adds to a category's votes, even if the category lacks the n-gram.

    Only the two naive Bayes votes have such a term. The result is indexed by category and vote.
    """
    terms = np.zeros((len(totals), _COUNT))
    _write_backgrounds(totals, sizes, terms)
    return terms


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _write_backgrounds(
    totals: cython.const[double][::1], sizes: cython.const[double][::1], terms: double[:, ::1]
) -> cython.int:
    category: longlong
    categories: double = 0
    grand_total: double = 0
    for category in range(len(totals)):
        categories += sizes[category] > 0
        grand_total += totals[category]
    grand_total = max(grand_total, 1.0)
    for category in range(len(totals)):
        terms[category, _BAYES] = -log1p(totals[category] * categories / grand_total)
        terms[category, _COMPLEMENT] = log((grand_total - totals[category] + 1) / grand_total)
    return 0


def write_terms(
    starts: cython.const[longlong][::1],
    columns: cython.const[cython.int][::1],
    documents: cython.const[double][::1],
    totals: cython.const[double][::1],
    sizes: cython.const[double][::1],
    born_options: tuple,
    weights: cython.const[double][:, ::1],
    terms: double[:, ::1],
) -> None:
    """Write weighted sums of the votes into `terms`, which has a row for each entry of the counts.

    `weights` has a row for each of the four or fewer columns of `terms`, with a weight for each of the first
    votes in `NAMES`. `born_options` are the `focus`, `shrink` and `power` of `weighted`.
    """
    voter: _Voter = _Voter(born_options, weights.shape[1], len(totals))
    padded: double[:, ::1] = np.pad(np.asarray(weights), ((0, 4 - len(weights)), (0, 0))).T.copy()
    totals_by_term = cython.declare(double[4])
    # Most n-grams are in a single document. For each category, this is the first such entry, or -1.
    singles: longlong[::1] = np.full(len(totals), -1, np.int64)
    row: longlong
    entry: longlong
    term: longlong
    vote: longlong
    with cython.nogil:
        voter.set_totals(totals, sizes)
        for row in range(len(starts) - 1):
            first: longlong = starts[row]
            length: longlong = starts[row + 1] - first
            if length == 1 and documents[first] == 1:
                if singles[columns[first]] >= 0:
                    for term in range(terms.shape[1]):
                        terms[first, term] = terms[singles[columns[first]], term]
                    continue
                singles[columns[first]] = first
            for entry in range(length):
                voter.columns[entry] = columns[first + entry]
                voter.documents[entry] = documents[first + entry]
            voter.vote(length)
            for entry in range(length):
                # Four separate sums can be worked on at once.
                totals_by_term[0] = totals_by_term[1] = totals_by_term[2] = totals_by_term[3] = 0
                for vote in range(voter.vote_count):
                    for term in range(4):
                        totals_by_term[term] += padded[vote, term] * voter.votes[entry, vote]
                for term in range(terms.shape[1]):
                    terms[first + entry, term] = totals_by_term[term]


def left_out_sums(
    text_starts: cython.const[longlong][::1],
    rows: cython.const[cython.int][::1],
    emphasis: cython.const[double][:, ::1],
    starts: cython.const[longlong][::1],
    columns: cython.const[cython.int][::1],
    documents: cython.const[double][::1],
    totals: cython.const[double][:, ::1],
    sizes: cython.const[double][:, ::1],
    own: cython.const[cython.int][:, ::1],
    born_options: tuple,
    chosen: cython.const[cython.int][::1],
    sums: cython.floating[:, :, :, ::1],
) -> None:
    """Add up the votes of training texts, each with its own documents subtracted from the counts.

    Args:
        text_starts: The place in `rows` of each text's first n-gram, followed by the number of them all.
        rows: The row in the counts of each text's distinct n-grams, or -1.
        emphasis: For each of those n-grams, its sublinear count and then its weight at each horizon.
        starts: The first entry of each row of the counts.
        columns: The category of each entry.
        documents: The d of each entry.
        totals: N(k) without the text, indexed by text and category, as the next two are.
        sizes: n(k) without the text.
        own: How many documents to subtract.
        born_options: The `focus`, `shrink` and `power` of `weighted`.
        chosen: The places in `NAMES` of the votes to add up. The first is multiplied by the sublinear count.
        sums: The result, indexed by text, category, horizon and chosen vote.
    """
    width: longlong = totals.shape[1]
    horizons: longlong = sums.shape[2]
    voter: _Voter = _Voter(born_options, max(chosen) + 1, width)
    counted: longlong = chosen[0]
    running: double[:, :, ::1] = np.zeros((width, horizons, _COUNT))
    background: double[:, ::1] = np.zeros((width, _COUNT))
    known: double[::1] = np.zeros(horizons)
    text: longlong
    pair: longlong
    entry: longlong
    horizon: longlong
    vote: longlong
    category: longlong
    with cython.nogil:
        for text in range(len(text_starts) - 1):
            voter.set_totals(totals[text], sizes[text])
            running[:, :, :] = 0
            known[:] = 0
            for pair in range(text_starts[text], text_starts[text + 1]):
                if rows[pair] < 0:
                    continue
                length: longlong = 0
                for entry in range(starts[rows[pair]], starts[rows[pair] + 1]):
                    voter.columns[length] = columns[entry]
                    voter.documents[length] = documents[entry] - own[text, columns[entry]]
                    length += voter.documents[length] > 0
                if length == 0:
                    continue
                voter.vote(length)
                for entry in range(length):
                    voter.votes[entry, counted] *= emphasis[pair, 0]
                for horizon in range(horizons):
                    weight: double = emphasis[pair, 1 + horizon]
                    known[horizon] += weight
                    for entry in range(length):
                        category = voter.columns[entry]
                        if voter.vote_count == 1:
                            running[category, horizon, 0] += weight * voter.votes[entry, 0]
                            continue
                        for vote in range(11):  # The compiler unrolls a loop whose length it knows.
                            running[category, horizon, vote] += weight * voter.votes[entry, vote]

            _write_backgrounds(totals[text], sizes[text], background)
            for category in range(width):
                for horizon in range(horizons):
                    for vote in range(len(chosen)):
                        sums[text, category, horizon, vote] = (
                            running[category, horizon, chosen[vote]]
                            + known[horizon] * background[category, chosen[vote]]
                        )

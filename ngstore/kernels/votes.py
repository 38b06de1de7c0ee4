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
from cython.cimports.ngstore.kernels.prefetch import prefetch

NAMES = (
    "born", "share", "bayes", "complement", "frequency", "presence", "rarity", "posterior", "bold",
    "prevalence", "lift",
)  # fmt: skip
_COUNT = cython.declare(longlong, 11)
_BAYES = cython.declare(longlong, 2)
_COMPLEMENT = cython.declare(longlong, 3)

#: Nearly every logarithm and root here is of a small whole number, so those are worked out once.
_LOGS = cython.declare(double[::1], np.log(np.arange(32768, dtype=np.float64).clip(1)))
_SQUARE_ROOTS = cython.declare(double[::1], np.sqrt(np.arange(4096)))
_FOURTH_ROOTS = cython.declare(double[::1], np.sqrt(_SQUARE_ROOTS))
#: A row's offset is fetched twice this many n-grams before it is needed, and its entries this many before.
_AHEAD = cython.declare(longlong, 4)

_OfCount = cython.struct(square_root=double, fourth_root=double, log_of_next=double)
#: What the votes of all the entries of one n-gram have in common. R is the sum of its rates d / N(k).
_Shared = cython.struct(
    support=double,
    log_support=double,
    log_support_plus_one=double,
    inverse_smoothed_support=double,
    trust=double,
    born_trust=double,  # The trust, divided by R to the `power`.
    bold_trust=double,  # The trust of the bold vote, divided by the square root of R.
    rarity=double,
)
#: The votes of one entry, in the order of `NAMES`. A struct can be returned, and stays in registers.
_Votes = cython.struct(of=double[11])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _log(value: double) -> double:
    whole: longlong = cython.cast(longlong, value)
    if cython.cast(cython.ulonglong, whole) < 32768 and whole >= value:
        return _LOGS[whole]
    return log(value)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _of_count(d: double) -> _OfCount:
    whole: longlong = cython.cast(longlong, d)
    if cython.cast(cython.ulonglong, whole) < 4096 and whole >= d:
        return _OfCount(_SQUARE_ROOTS[whole], _FOURTH_ROOTS[whole], _LOGS[whole + 1])
    return _OfCount(sqrt(d), sqrt(sqrt(d)), log(d + 1))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_opening_vote(vote: longlong) -> cython.bint:
    """Tell whether a vote is also taken on a text's opening: born, bayes, posterior, bold and prevalence."""
    return vote in (0, 2, 7, 8, 9)


#: The votes of the text that are also taken on its opening, at the other two horizons.
OPENING_VOTES = tuple([name for vote, name in enumerate(NAMES) if _is_opening_vote(vote)])


@cython.final
@cython.cclass
class _Voter:
    """Works out the votes of one n-gram at a time. It belongs to one call, and so to one thread."""

    focus: double
    shrink: double
    power: double
    #: How many of the first votes in `NAMES` are needed.
    vote_count: longlong
    #: 1 / N(k), ln N(k) and 1 / n(k), and then K and the sum of n(k), each with its logarithm.
    inverse_totals: double[::1]
    log_totals: double[::1]
    inverse_sizes: double[::1]
    categories: double
    log_categories: double
    all_documents: double
    log_all_documents: double
    #: 1 / N(k) to the `power`, and the square roots of 1 / N(k) and 1 / n(k). A root of a product is taken as
    #: the product of its factors' roots, since roots for each entry would take much of the time.
    category_roots: double[:, ::1]
    #: The n-gram's entries, which the caller fills in.
    columns: cython.int[::1]
    documents: double[::1]

    def __init__(self, born_options: tuple, vote_count: longlong, width: longlong) -> None:
        self.focus, self.shrink, self.power = born_options
        self.vote_count = vote_count
        self.inverse_totals, self.log_totals, self.inverse_sizes, self.documents = np.zeros((4, width))
        self.category_roots = np.zeros((width, 3))
        self.columns = np.zeros(width, np.int32)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def powered(self, value: double) -> double:
        return sqrt(sqrt(value)) if self.power == 0.25 else pow(value, self.power)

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
            self.category_roots[category, 0] = self.powered(self.inverse_totals[category])
            self.category_roots[category, 1] = sqrt(self.inverse_totals[category])
            self.category_roots[category, 2] = sqrt(self.inverse_sizes[category])
        self.log_categories = log(max(self.categories, 2.0))
        self.log_all_documents = _log(max(self.all_documents, 1.0))
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def shared(self, length: longlong) -> _Shared:
        """Return what `votes` needs to know of the n-gram, which has this many entries."""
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
        idf: double = self.log_all_documents - _log(support)
        return _Shared(
            support=support,
            log_support=_log(support),
            log_support_plus_one=_log(support + 1),
            inverse_smoothed_support=1 / (support + 2),
            trust=trust,
            born_trust=trust * self.powered(1 / rates),
            bold_trust=focused * support / (support + 1) * sqrt(1 / rates),
            rarity=idf * idf,
        )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def votes(self, ngram: _Shared, entry: longlong) -> _Votes:
        """Return the votes of one of the n-gram's entries. Only the first `vote_count` are set."""
        votes = cython.declare(_Votes)
        d: double = self.documents[entry]
        category: longlong = self.columns[entry]
        of_d: _OfCount = _of_count(d)
        powered_d: double = of_d.fourth_root if self.power == 0.25 else pow(d, self.power)
        votes.of[0] = ngram.born_trust * powered_d * self.category_roots[category, 0]  # born
        if self.vote_count == 1:
            return votes
        prevalence: double = of_d.square_root * self.category_roots[category, 2]
        votes.of[1] = ngram.trust * prevalence  # share
        votes.of[2] = _log(ngram.support + self.categories * d) - ngram.log_support  # bayes
        votes.of[3] = ngram.log_support_plus_one - _log(ngram.support + 1 - d)  # complement
        votes.of[4] = ngram.trust * of_d.log_of_next  # frequency
        votes.of[5] = ngram.trust  # presence
        votes.of[6] = ngram.rarity
        votes.of[7] = d * ngram.inverse_smoothed_support  # posterior
        votes.of[8] = ngram.bold_trust * of_d.square_root * self.category_roots[category, 1]  # bold
        votes.of[9] = prevalence
        if self.vote_count == 11:
            votes.of[10] = log1p(d * self.inverse_sizes[category] * self.all_documents / 2)  # lift
        return votes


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
            ngram: _Shared = voter.shared(length)
            for entry in range(length):
                votes: _Votes = voter.votes(ngram, entry)
                # Four separate sums can be worked on at once.
                totals_by_term[0] = totals_by_term[1] = totals_by_term[2] = totals_by_term[3] = 0
                for vote in range(voter.vote_count):
                    for term in range(4):
                        totals_by_term[term] += padded[vote, term] * votes.of[vote]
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
        chosen: The places in `NAMES` of the votes to add up. The first is multiplied by the sublinear count,
            and must be born or posterior.
        sums: The result, indexed by text, category, horizon and chosen vote. After the first horizon, all but
            the `OPENING_VOTES` are 0.
    """
    if NAMES[chosen[0]] not in ("born", "posterior"):
        raise ValueError("the first vote must be born or posterior")
    width: longlong = totals.shape[1]
    horizons: longlong = sums.shape[2]
    voter: _Voter = _Voter(born_options, max(chosen) + 1, width)
    # For each category, the sums of all the votes at one horizon after the other.
    running: double[:, ::1] = np.zeros((width, 3 * 11))
    counted: longlong = chosen[0]
    background: double[:, ::1] = np.zeros((width, _COUNT))
    known: double[::1] = np.zeros(3)
    text: longlong
    pair: longlong
    entry: longlong
    horizon: longlong
    vote: longlong
    category: longlong
    with cython.nogil:
        for text in range(len(text_starts) - 1):
            voter.set_totals(totals[text], sizes[text])
            running[:, :] = 0
            known[:] = 0
            for pair in range(text_starts[text], text_starts[text + 1]):
                if pair + 2 * _AHEAD < len(rows):
                    prefetch(cython.address(starts[max(rows[pair + 2 * _AHEAD], 0)]))
                    entry = starts[max(rows[pair + _AHEAD], 0)]
                    if entry + 16 < len(columns):
                        prefetch(cython.address(columns[entry]))
                        prefetch(cython.address(documents[entry]))
                        prefetch(cython.address(documents[entry + 8]))
                        prefetch(cython.address(documents[entry + 16]))
                if rows[pair] < 0:
                    continue
                length: longlong = 0
                for entry in range(starts[rows[pair]], starts[rows[pair] + 1]):
                    voter.columns[length] = columns[entry]
                    voter.documents[length] = documents[entry] - own[text, columns[entry]]
                    length += voter.documents[length] > 0
                if length == 0:
                    continue
                sublinear: double = emphasis[pair, 0]
                near: double = emphasis[pair, 2]
                far: double = emphasis[pair, 3]
                for horizon in range(3):
                    known[horizon] += emphasis[pair, 1 + horizon]
                ngram: _Shared = voter.shared(length)
                for entry in range(length):
                    votes: _Votes = voter.votes(ngram, entry)
                    category = voter.columns[entry]
                    # The compiler unrolls a loop whose length it knows, and settles the conditions on `vote`.
                    for vote in range(11):
                        if vote in (1, 10) and voter.vote_count <= vote:
                            break
                        value: double = votes.of[vote]
                        if vote in (0, 7) and vote == counted:
                            value *= sublinear
                        running[category, vote] += value
                        if _is_opening_vote(vote):
                            running[category, 11 + vote] += near * value
                            running[category, 22 + vote] += far * value

            _write_backgrounds(totals[text], sizes[text], background)
            for category in range(width):
                running[category, _COMPLEMENT] += known[0] * background[category, _COMPLEMENT]
                for horizon in range(horizons):
                    running[category, 11 * horizon + _BAYES] += known[horizon] * background[category, _BAYES]
                    for vote in range(len(chosen)):
                        sums[text, category, horizon, vote] = running[category, 11 * horizon + chosen[vote]]

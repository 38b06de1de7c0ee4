"""The features of a text's answer, and the fitted functions that turn them into confidences.

A classifier's scores may be of any scale, so the features are logarithms and ratios. The classes copy or
check the fitted arrays that they are given, since those may come from a file.
"""

import cython
import numpy as np
from cython import double, longlong
from cython.cimports.libc.math import asin, asinh, exp, log, sqrt

#: How many of a text's best categories can have a confidence above 0.
CANDIDATES = 12
#: The place of the log odds among the features of the best category.
LOG_ODDS = 4
#: Features are held within this many standard deviations, so that no odd text is extrapolated from.
REACH = 5.0
_CANDIDATES = cython.declare(longlong, CANDIDATES)
_REACH = cython.declare(double, REACH)
#: How quickly the highest possible confidence of an unfamiliar text falls, per standard deviation.
_DECAY = cython.declare(double, 0.8)
#: A text with fewer characters than this is penalised further, unless the sample has such texts.
_SCRAP = cython.declare(double, 16)
#: The weight of each out-of-domain feature, and how much it varies by chance in a text of one word.
_DOMAIN_WEIGHTS = cython.declare(double[3], [1, 0.5, 0.5])
_DOMAIN_NOISE = cython.declare(double[3], [0.6, 0.3, 0.3])

_FEATURE_COUNT = cython.declare(longlong, 9)
_Features = cython.struct(values=double[9])
_Text = cython.struct(
    length=double,
    distinct_words=double,
    known=double,
    known_pairs=double,
    variety=double,
    strength=double,
    lead=double,
    coverage=double,
)


@cython.final
@cython.cclass
class Labels:
    """The sizes of the categories, and the pairs of labels that the sample's documents have."""

    _log_sizes: cython.const[double][::1]
    #: The result of `features.label_pairs`, and the place where the pairs of each first label begin.
    _pairs: cython.const[longlong][::1]
    _starts: cython.const[longlong][::1]

    def __init__(self, sizes, pairs) -> None:
        self._log_sizes = np.log(sizes, dtype=np.float64)
        pairs = np.ascontiguousarray(pairs, np.int64)
        self._pairs = pairs
        self._starts = pairs.searchsorted(np.arange(len(sizes) + 1) * len(sizes)).astype(np.int64)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def documents_with(self, first: longlong, second: longlong) -> longlong:
        """Count the sample's documents that have both labels."""
        pair: longlong = first * len(self._log_sizes) + second
        return self._first_from(first, pair + 1) - self._first_from(first, pair)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _first_from(self, first: longlong, pair: longlong) -> longlong:
        """Return the place of the first pair that is at least `pair`, among those of one first label."""
        low: longlong = self._starts[first]
        high: longlong = self._starts[first + 1]
        while low < high:
            middle: longlong = (low + high) // 2
            if self._pairs[middle] < pair:
                low = middle + 1
            else:
                high = middle
        return low


@cython.final
@cython.cclass
class Answers:
    """A batch of ranked texts, from which the features are computed.

    Args:
        ranking: A `features.Ranking` of at least two categories.
        wording: The result of `Vocabulary.wording` for its texts.
        labels: The labels of the sample, for the same categories.
    """

    _categories: cython.const[longlong][:, ::1]
    _scores: cython.const[double][:, ::1]
    _strength: cython.const[double][::1]
    _support: cython.const[double][:, ::1]
    _wording: cython.const[double][:, ::1]
    _labels: Labels
    count: longlong
    candidates: longlong

    def __init__(self, ranking, wording: cython.const[double][:, ::1], labels: Labels) -> None:
        self._categories, self._scores = ranking.categories, ranking.scores
        self._strength, self._support = ranking.strength, ranking.support
        self._wording, self._labels = wording, labels
        self.count, self.candidates = self._scores.shape[0], min(self._scores.shape[1], _CANDIDATES)

    def of_best(self) -> np.ndarray:
        """Return the features of each text's best category."""
        result = np.empty((self.count, _FEATURE_COUNT))
        rows: double[:, ::1] = result
        row: longlong
        for row in range(self.count):
            _write(self.best_features(row), rows, row)
        return result

    def of_others(self, truth: cython.const[cython.uchar][:, :]) -> np.ndarray:
        """Return a row of features for each of the sample's texts and each candidate after its best.

        `truth` tells which of a text's ranked categories are its own labels, which are then not counted.
        """
        result = np.empty((self.count * (self.candidates - 1), _FEATURE_COUNT))
        rows: double[:, ::1] = result
        row: longlong
        place: longlong
        for row in range(self.count):
            for place in range(1, self.candidates):
                features: _Features = self.other_features(row, place, truth[row, 0], truth[row, place])
                _write(features, rows, row * (self.candidates - 1) + place - 1)
        return result

    def out_of_domain(self) -> np.ndarray:
        """Return each text's out-of-domain features."""
        result = np.empty((self.count, 3))
        rows: double[:, ::1] = result
        row: longlong
        for row in range(self.count):
            _write(_out_of_domain_features(self.text(row)), rows, row)
        return result

    def may_be_repeated(self) -> list:
        """List the texts that have few enough distinct word pairs to be one passage said several times.

        At most half of such a text's pairs are distinct, and two more where its repeats meet.
        """
        rows = []
        row: longlong
        for row in range(self.count):
            text: _Text = self.text(row)
            if (text.variety - 0.5) * (text.distinct_words - 1) <= 2.001:
                rows.append(row)
        return rows

    def at_least(self, length: double) -> list:
        """List the texts that have at least this many characters."""
        rows = []
        row: longlong
        for row in range(self.count):
            if self.text(row).length >= length:
                rows.append(row)
        return rows

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def text(self, row: longlong) -> _Text:
        return _Text(
            length=self._wording[row, 0],
            distinct_words=self._wording[row, 1],
            known=self._wording[row, 2],
            known_pairs=self._wording[row, 3],
            variety=self._wording[row, 4],
            strength=max(self._strength[row], 1e-12),
            lead=self._support[row, 0],
            coverage=self._support[row, 1],
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def best_features(self, row: longlong) -> _Features:
        """Return the features of a text's best category. Repetition adds no evidence, so it is discounted."""
        text: _Text = self.text(row)
        margin: double = self._scores[row, 0] - self._scores[row, 1]
        rivals: double = 0
        place: longlong
        for place in range(1, self.candidates):
            rivals += exp((self._scores[row, place] - self._scores[row, 1]) * text.variety)
        features = cython.declare(_Features)
        features.values[0] = asinh(margin * text.variety)
        features.values[1] = _level(self._scores[row, 0]) * text.variety
        features.values[2] = margin / text.lead
        features.values[3] = text.known
        # For scores that are log probabilities, as a softmax's are, these are the log odds of the best.
        features.values[4] = margin * text.variety - log(rivals)
        features.values[5] = log(text.lead * text.variety)
        features.values[6] = log(text.strength * text.variety)
        features.values[7] = log(text.length * text.variety)
        features.values[8] = text.coverage
        return features

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def other_features(
        self, row: longlong, place: longlong, has_best: cython.bint, has_this: cython.bint
    ) -> _Features:
        """Return the features of a later candidate. The flags give the labels of a text of the sample."""
        text: _Text = self.text(row)
        best: longlong = self._categories[row, 0]
        category: longlong = self._categories[row, place]
        score: double = self._scores[row, place]
        gap_to_best: double = self._scores[row, 0] - score
        gap_to_next: double = score - self._scores[row, min(place + 1, self._scores.shape[1] - 1)]
        together: double = self._labels.documents_with(best, category) - (has_best and has_this)
        with_best: double = self._labels.documents_with(best, best) - has_best
        features = cython.declare(_Features)
        features.values[0] = asinh(gap_to_best)
        features.values[1] = _level(score)
        features.values[2] = gap_to_best / text.lead
        features.values[3] = gap_to_next / text.lead
        features.values[4] = log(text.lead)
        features.values[5] = log(text.length)
        features.values[6] = log(place)
        features.values[7] = self._labels._log_sizes[category]
        features.values[8] = log((together + 0.1) / (with_best + 2))
        return features


@cython.final
@cython.cclass
class Logistic:
    """A logistic regression from `logistic.fit`. One of format 1 has weights for only the first features."""

    _fitted: cython.const[double][:, ::1]

    def __init__(self, fitted) -> None:
        self._fitted = np.ascontiguousarray(fitted, np.float64)
        if self._fitted.shape[0] != 3 or not 1 <= self._fitted.shape[1] <= _FEATURE_COUNT + 1:
            raise ValueError(f"a logistic regression cannot have the shape {np.shape(fitted)}")

    def predict(self, rows: cython.const[double][:, ::1]) -> np.ndarray:
        """Return the probability for each row of the features that it was fitted on."""
        result = np.empty(rows.shape[0])
        probabilities: double[::1] = result
        features = cython.declare(_Features)
        row: longlong
        place: longlong
        for row in range(rows.shape[0]):
            for place in range(self._fitted.shape[1] - 1):
                features.values[place] = rows[row, place]
            probabilities[row] = self.probability(features)
        return result

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def probability(self, features: _Features) -> double:
        intercept: longlong = self._fitted.shape[1] - 1
        log_odds: double = self._fitted[2, intercept]
        place: longlong
        for place in range(intercept):
            standardised: double = (features.values[place] - self._fitted[0, place]) / self._fitted[1, place]
            log_odds += min(max(standardised, -_REACH), _REACH) * self._fitted[2, place]
        return 1 / (1 + exp(-log_odds))


@cython.final
@cython.cclass
class Likeness:
    """A measure of how like the sample's texts a text is. `familiarity.Familiar` describes the arguments."""

    _sizes: double[2]
    _means: cython.const[double][:, ::1]
    _spreads: cython.const[double][:, ::1]

    def __init__(self, sizes, means, spreads) -> None:
        self._sizes = np.reshape(sizes, 2).tolist()
        self._means = np.ascontiguousarray(means, np.float64).reshape(2, 3)
        self._spreads = np.ascontiguousarray(spreads, np.float64).reshape(2, 3)

    def of(self, answers: Answers) -> np.ndarray:
        """Return the likeness of each text."""
        return np.array([self.of_text(answers.text(row)) for row in range(answers.count)])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def of_text(self, text: _Text) -> double:
        """Return a weighted sum of a text's standardised out-of-domain features. Lower is less familiar.

        The spread has a floor, because the features of a short text vary by chance alone.
        """
        size: double = min(max(log(text.distinct_words), self._sizes[0]), self._sizes[1])
        size -= (self._sizes[0] + self._sizes[1]) / 2
        features: _Features = _out_of_domain_features(text)
        likeness: double = 0
        place: longlong
        for place in range(3):
            mean: double = self._means[0, place] + size * self._means[1, place]
            spread: double = exp(self._spreads[0, place] + size * self._spreads[1, place])
            spread = max(spread, _DOMAIN_NOISE[place] / sqrt(text.distinct_words))
            likeness += (features.values[place] - mean) / spread * _DOMAIN_WEIGHTS[place]
        return likeness


@cython.final
@cython.cclass
class Confidence:
    """The function from answers to their confidences.

    Args:
        best: The logistic regression for the best category.
        others: The one for the candidates after it.
        familiar: The sample's `familiarity.Familiar`.
    """

    _best: Logistic
    _others: Logistic
    _likeness: Likeness
    _edge: double
    _deviation: double
    _shortest: double
    _least_variety: double
    _scope: double[4]

    def __init__(self, best, others, familiar) -> None:
        self._best, self._others = Logistic(best), Logistic(others)
        self._likeness = Likeness(familiar.sizes, familiar.means, familiar.spreads)
        self._edge, self._deviation = familiar.edge.item(), familiar.deviation.item()
        self._shortest, self._least_variety = familiar.shortest.item(), familiar.least_variety.item()
        self._scope = np.reshape(familiar.scope, 4).tolist()

    def of(self, answers: Answers, exclusive: cython.bint) -> np.ndarray:
        """Return a column for each candidate. If they are `exclusive`, they fall and sum to at most 1."""
        result = np.empty((answers.count, answers.candidates))
        confidences: double[:, ::1] = result
        guess: double = 1.0 / answers._scores.shape[1]
        row: longlong
        place: longlong
        with cython.nogil:
            for row in range(answers.count):
                best: double = self._best.probability(answers.best_features(row))
                # Nothing about a text makes its answer worse than a guess.
                confidences[row, 0] = max(self._limited(best, answers.text(row)), min(best, guess))
                for place in range(1, answers.candidates):
                    features: _Features = answers.other_features(row, place, False, False)
                    confidences[row, place] = self._others.probability(features)
                if exclusive:
                    _make_exclusive(confidences, row)
        return result

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _limited(self, confidence: double, text: _Text) -> double:
        """Lower the confidence of a text that is unfamiliar, shorter than the sample's, or repetitive."""
        likeness: double = self._likeness.of_text(text)
        ceiling: double = exp(-_DECAY * max(self._edge - likeness, 0.0) / self._deviation)
        out_of_scope: double = self._scope[0] + self._scope[1] * likeness / self._deviation
        out_of_scope += self._scope[2] * text.lead + self._scope[3] * text.coverage
        length: double = text.length * text.variety
        limited: double = min(
            confidence / (1 + exp(min(out_of_scope, 50.0))), ceiling, sqrt(length / self._shortest)
        )
        scrap: double = length / min(self._shortest, _SCRAP)
        repeated: double = text.variety / self._least_variety
        return limited * min(scrap, 1.0) * min(repeated, 1.0)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _make_exclusive(confidences: double[:, ::1], row: longlong) -> cython.void:
    """Lower a text's confidences after the first, so that they fall and all sum to at most 1."""
    highest: double = 0.99 * confidences[row, 0]
    total: double = 0
    place: longlong
    for place in range(1, confidences.shape[1]):
        highest = min(highest, confidences[row, place])
        confidences[row, place] = highest
        total += highest
    factor: double = min((1 - confidences[row, 0]) / max(total, 1e-12), 1.0)
    for place in range(1, confidences.shape[1]):
        confidences[row, place] *= factor


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _out_of_domain_features(text: _Text) -> _Features:
    """Return a text's evidence per character, and its shares of known words and known word pairs.

    All three are low for a text from another domain.
    """
    features = cython.declare(_Features)
    features.values[0] = log(text.strength / text.length)
    features.values[1] = asin(sqrt(text.known))
    features.values[2] = asin(sqrt(text.known_pairs))
    return features


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _level(score: double) -> double:
    """Compress a score, and clip one that is far below 0.

    Such a score is a distance or a log probability, whose level shifts when a fold is held out.
    """
    return asinh(max(score, -3.0))


@cython.cfunc
@cython.exceptval(check=False)
def _write(features: _Features, rows: double[:, ::1], row: longlong) -> cython.void:
    place: longlong
    for place in range(rows.shape[1]):
        rows[row, place] = features.values[place]

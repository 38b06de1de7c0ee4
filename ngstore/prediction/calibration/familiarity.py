"""Out-of-domain detection, which limits the confidence of a text that is unlike the calibration sample."""

import zlib
from functools import cache
from typing import NamedTuple

import numpy as np

from ngstore.api import Counts, Floats, Ints, Ngrams, Scheme, Texts, sums
from ngstore.models.parsing import parse

#: The quantiles of the sample below which a text is unfamiliar, and below which it is too short.
_UNFAMILIAR, _SHORT = 0.015, 0.005
#: How quickly the highest possible confidence of an unfamiliar text falls, per standard deviation.
_DECAY = 0.8
#: The mean probability that a text of the sample's kind is taken to belong to no category.
_OUT_OF_SCOPE = 0.012
#: How much the log odds of that grow as its likeness, lead and coverage fall by one standard deviation.
_SCOPE_WEIGHTS = np.array([0.5, 0.7, 1.0])
#: A text with fewer characters than this is penalised further, unless the sample has such texts.
_SCRAP = 16
#: The weight of each out-of-domain feature, and how much it varies by chance in a text of one word.
_FEATURE_WEIGHTS, _FEATURE_NOISE = np.array([1, 0.5, 0.5]), np.array([0.6, 0.3, 0.3])
#: With a lower share of distinct word pairs than this, a text repeats itself, unless the sample's do too.
_VARIED = 0.8
_PAIR_FACTORS = np.array([0x9E3779B1, 1], np.uint32)
#: The name under which calibration caches the first of `vocabularies`.
VOCABULARY = "sample vocabulary"


class Wording(NamedTuple):
    """Features of texts that do not depend on the classifier. Each has an element for each text."""

    #: The length in characters.
    length: Floats
    distinct_words: Floats
    #: The shares of its distinct words, and word pairs, that the sample has.
    known: Floats
    known_pairs: Floats
    #: The share of its word pairs that are distinct: about 1 / r for a text said r times.
    variety: Floats

    @staticmethod
    def of(texts: Texts, vocabulary: Ints) -> "Wording":
        """Measure texts against a vocabulary, which is sorted hashes of words and word pairs."""
        words, pairs = map(texts.count, schemes())
        distinct, all_words = np.maximum(words.document_sums, 1), np.maximum(words.column_sums, 1)
        by_pairs = np.maximum(pairs.document_sums, 1) / np.maximum(pairs.column_sums, 1)
        word_hashes, pair_hashes = hashes(words.ngrams, pairs.ngrams)
        return Wording(
            length=np.maximum(texts.lengths, 1).astype(np.float64),
            distinct_words=distinct,
            known=_known_share(words, word_hashes, vocabulary),
            known_pairs=_known_share(pairs, pair_hashes, vocabulary),
            variety=np.where(all_words <= 3, distinct / all_words, by_pairs),
        )


class Vocabularies(NamedTuple):
    """Hashes of words and word pairs."""

    #: Those that are known when a new text is answered.
    whole: Ints
    #: Those that are still known when a text that holds them is left out.
    left_out: Ints

    def within(self, allowed: "Vocabularies") -> "Vocabularies":
        """Keep only the hashes that are `allowed`."""
        return Vocabularies(*(own[np.isin(own, other)] for own, other in zip(self, allowed, strict=True)))


def vocabularies(texts: Texts) -> Vocabularies:
    """Return the sorted hashes of the texts' words and word pairs, and of those that two texts have."""
    one_copy = np.zeros(len(texts), bool)
    one_copy[list({text: row for row, text in enumerate(texts)}.values())] = True
    words, pairs = map(texts.count, schemes())
    every = hashes(words.ngrams, pairs.ngrams)
    shared = [
        hashed[sums(seen.rows, one_copy[seen.columns], len(hashed)) > 1]
        for seen, hashed in zip((words, pairs), every, strict=True)
    ]
    return Vocabularies(np.sort(np.concatenate(every)), np.sort(np.concatenate(shared)))


class Familiar(NamedTuple):
    """A model of what the calibration sample's texts are like."""

    #: The range of the logarithm of their numbers of distinct words.
    sizes: Floats
    #: For each out-of-domain feature, linear fits in that size of its mean and of its log spread.
    means: Floats
    spreads: Floats
    #: The likeness below which a text is unfamiliar, and the likeness's standard deviation.
    edge: Floats
    deviation: Floats
    shortest: Floats
    least_variety: Floats
    #: The log odds of being out of scope: an intercept, and weights for the standardised likeness and the
    #: columns of `Ranking.support`. A model file of format 1 lacks them, and has this default.
    scope: Floats = np.array([np.log(0.002), -1.5, 0, 0])

    @staticmethod
    def fit(wording: Wording, strength: Floats, support: Floats) -> "Familiar":
        """Fit it to the sample's wording and to the strength and the support of its held-out scores."""
        sizes = np.quantile(np.log(wording.distinct_words), [0.01, 0.99])
        design, features = _design(wording, sizes), _out_of_domain_features(wording, strength)
        means = np.linalg.lstsq(design, features, rcond=1e-8)[0].astype(np.float64)
        errors = np.abs(features - design @ means)
        spreads = np.linalg.lstsq(design, np.log(errors + 0.3 * errors.mean(axis=0) + 1e-3), rcond=1e-8)[0]
        likeness = _likeness(wording, strength, sizes, means, spreads)
        # The bounds keep a very uniform sample from making every other text unfamiliar.
        edge, deviation = np.minimum(np.quantile(likeness, _UNFAMILIAR), -3), np.maximum(likeness.std(), 1.5)
        shortest = np.quantile(wording.length, _SHORT)
        least_variety = np.minimum(np.quantile(wording.variety, 0.01), _VARIED)
        scope = _fit_scope(likeness / deviation, support)
        fitted = sizes, means, spreads, edge, deviation, shortest, least_variety, scope
        # Rounded as in `logistic.fit`, so that renaming a category changes nothing.
        return Familiar(
            *(np.atleast_1d(part).astype(np.float32).astype(np.float64).round(9) for part in fitted)
        )

    def limit(self, confidence: Floats, wording: Wording, strength: Floats, support: Floats) -> Floats:
        """Lower the confidence of a text that is unfamiliar, shorter than the sample's, or repetitive."""
        likeness = _likeness(wording, strength, self.sizes, self.means, self.spreads)
        ceiling = np.exp(-_DECAY * np.maximum(self.edge - likeness, 0) / self.deviation)
        log_odds = self.scope[0] + self.scope[1] * likeness / self.deviation + support @ self.scope[2:]
        odds = np.exp(np.minimum(log_odds, 50))
        length = wording.length * wording.variety
        limited = np.minimum(confidence / (1 + odds), np.minimum(ceiling, np.sqrt(length / self.shortest)))
        scrap, repeated = length / np.minimum(self.shortest, _SCRAP), wording.variety / self.least_variety
        return np.asarray(limited * np.minimum(scrap, 1) * np.minimum(repeated, 1))


def _fit_scope(likeness: Floats, support: Floats) -> Floats:
    """Return `Familiar.scope` for a sample's standardised likeness and its support.

    The intercept makes the mean probability in the sample `_OUT_OF_SCOPE`, which bounds the confidence that a
    store's own texts lose.
    """
    deviations = np.maximum(support.std(axis=0), 0.2 * support.mean(axis=0))
    weights = -_SCOPE_WEIGHTS / np.append(1, np.where(deviations > 0, deviations, np.inf))
    relative_odds = np.exp(np.minimum(np.c_[likeness, support] @ weights, 50))
    factor = 1e-30
    # Each step is too short, since the probabilities are concave in the factor, so it converges from below.
    for _ in range(50):
        factor *= _OUT_OF_SCOPE / np.mean(factor * relative_odds / (1 + factor * relative_odds))
    return np.array([np.log(factor), *weights])


def _out_of_domain_features(wording: Wording, strength: Floats) -> Floats:
    """Return each text's evidence per character, and its shares of known words and known word pairs.

    All three are low for a text from another domain.
    """
    shares = np.arcsin(np.sqrt([wording.known, wording.known_pairs]))
    return np.stack([np.log(np.maximum(strength, 1e-12) / wording.length), *shares], 1)


def _design(wording: Wording, sizes: Floats) -> Floats:
    """Return the design matrix of a regression on a text's size, clipped to the sample's range of sizes."""
    size = np.clip(np.log(wording.distinct_words), *sizes) - sizes.mean()
    return np.stack([np.ones(len(size)), size], 1)


def _likeness(wording: Wording, strength: Floats, sizes: Floats, means: Floats, spreads: Floats) -> Floats:
    """Return a weighted sum of each text's standardised out-of-domain features. Lower is less familiar.

    The spread has a floor, because the features of a short text vary by chance alone.
    """
    design = _design(wording, sizes)
    spread = np.maximum(np.exp(design @ spreads), np.outer(wording.distinct_words**-0.5, _FEATURE_NOISE))
    return np.asarray(
        ((_out_of_domain_features(wording, strength) - design @ means) / spread * _FEATURE_WEIGHTS).sum(
            axis=1
        )
    )


def _known_share(seen: Counts, hashed: Ints, vocabulary: Ints) -> Floats:
    """Return the share of each text's distinct n-grams whose hashes are in the vocabulary."""
    distinct = seen.document_sums
    if not len(vocabulary):
        return np.zeros(len(distinct))
    known = vocabulary.take(vocabulary.searchsorted(hashed), mode="clip") == hashed
    return np.asarray(sums(seen.columns, known[seen.rows], len(distinct)) / np.maximum(distinct, 1))


def hashes(*each: Ngrams) -> list[Ints]:
    """Hash words or word pairs that share their `words`. Model files hold these, so they must not change."""
    encoded = (word.encode(errors="surrogatepass") for word in each[0].words)
    of_words = np.fromiter(map(zlib.crc32, encoded), np.uint32, len(each[0].words))
    return [of_words[ngrams.tokens] @ _PAIR_FACTORS[-ngrams.n :] for ngrams in each]


@cache
def schemes() -> list[Scheme]:
    """Return the schemes of words and word pairs, which the default classifier has counted already."""
    return parse("weighted:chars=0").schemes()

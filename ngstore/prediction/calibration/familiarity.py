"""How far a text is like those that confidence was learnt on. Beyond them, it must not be extrapolated."""

import zlib
from functools import cache
from typing import NamedTuple

import numpy as np

from ngstore.api import Counts, Floats, Ints, Scheme, Texts, sums
from ngstore.models.parsing import parse

#: This share of the sample is taken to be at the edge of what is familiar, and of what is long enough.
_UNFAMILIAR, _SHORT = 0.015, 0.005
#: How quickly the ceiling falls beyond that edge, per standard deviation.
_DECAY = 0.8
#: The odds that a text of the usual likeness belongs to no category, and their growth per standard deviation.
_ODDS, _ODDS_GROWTH = 0.002, 1.5
#: A text under this many characters is a scrap, unless the sample has such texts.
_SCRAP = 16
#: With a lower share of distinct word pairs than this, a text repeats itself, unless the sample's do too.
_VARIED = 0.8


class Wording(NamedTuple):
    """What a text's words show, whatever the classifier. Each has an element per text."""

    #: In characters.
    length: Floats
    distinct_words: Floats
    #: The share of its distinct words that the sample has.
    known: Floats
    #: The share of its word pairs that are distinct: about 1 / r for a text said r times.
    variety: Floats

    @staticmethod
    def of(texts: Texts, vocabulary: Ints) -> "Wording":
        words, pairs = map(texts.count, _schemes())
        hashes = _hashes(words)
        known = vocabulary.searchsorted(hashes, "right") > vocabulary.searchsorted(hashes)
        distinct, all_words = np.maximum(words.document_sums, 1), np.maximum(words.column_sums, 1)
        by_pairs = np.maximum(pairs.document_sums, 1) / np.maximum(pairs.column_sums, 1)
        return Wording(
            length=np.maximum(np.fromiter(map(len, texts), np.float64, len(texts)), 1),
            distinct_words=distinct,
            known=sums(words.columns, known[words.rows], len(texts)) / distinct,
            variety=np.where(all_words <= 3, distinct / all_words, by_pairs),
        )


def vocabularies(texts: Texts) -> tuple[Ints, Ints]:
    """Sorted hashes of the texts' words, and of those that at least two different texts have."""
    words, one_copy = texts.count(_schemes()[0]), np.zeros(len(texts), bool)
    one_copy[list({text: row for row, text in enumerate(texts)}.values())] = True
    hashes = _hashes(words)
    return np.sort(hashes), np.sort(hashes[sums(words.rows, one_copy[words.columns], len(hashes)) > 1])


def fit(wording: Wording, strength: Floats) -> Floats:
    """The numbers that `limit` needs, from the sample."""
    sizes = np.quantile(np.log(wording.distinct_words), [0.01, 0.99])
    design, signs = _design(wording, sizes), _signs(wording, strength)
    means = np.linalg.lstsq(design, signs, rcond=1e-8)[0].astype(np.float64)
    errors = np.abs(signs - design @ means)
    spreads = np.linalg.lstsq(design, np.log(errors + 0.3 * errors.mean(axis=0) + 1e-3), rcond=1e-8)[0]
    likeness = _likeness(wording, strength, sizes, means, spreads)
    # However alike the sample's texts are, the edge keeps its distance.
    edges = min(float(np.quantile(likeness, _UNFAMILIAR)), -3), max(float(likeness.std()), 1.5)
    floors = np.quantile(wording.length, _SHORT), min(float(np.quantile(wording.variety, 0.01)), _VARIED)
    # Rounded as in `logistic.fit`, so that renaming a category changes nothing.
    return np.vstack([sizes, means, spreads, edges, floors]).astype(np.float32).astype(np.float64).round(9)


def limit(confidence: Floats, fitted: Floats, wording: Wording, strength: Floats) -> Floats:
    """Lower it for a text that is unfamiliar, shorter than the sample's, or repetitive."""
    sizes, means, spreads = fitted[0], fitted[1:3], fitted[3:5]
    (edge, deviation), (shortest, least_variety) = fitted[5:]
    likeness = _likeness(wording, strength, sizes, means, spreads)
    ceiling = np.exp(-_DECAY * np.maximum(edge - likeness, 0) / deviation)
    odds = _ODDS * np.exp(np.minimum(-_ODDS_GROWTH * likeness / deviation, 50))
    length, confidence = wording.length * wording.variety, confidence / (1 + odds)
    limited = np.minimum(confidence, np.minimum(ceiling, (length / shortest) ** 0.25))
    scrap, repeated = length / min(shortest, _SCRAP), wording.variety / least_variety
    return np.asarray(limited * np.minimum(scrap, 1) * np.minimum(repeated, 1))


def _signs(wording: Wording, strength: Floats) -> Floats:
    """Both are low for a text of another kind: evidence per character, and known words."""
    return np.stack(
        [np.log(np.maximum(strength, 1e-12) / wording.length), np.arcsin(np.sqrt(wording.known))], 1
    )


def _design(wording: Wording, sizes: Floats) -> Floats:
    """What is usual depends on a text's size, within the range that the sample has."""
    size = np.clip(np.log(wording.distinct_words), *sizes) - sizes.mean()
    return np.stack([np.ones(len(size)), size], 1)


def _likeness(wording: Wording, strength: Floats, sizes: Floats, means: Floats, spreads: Floats) -> Floats:
    """The signs added up, each as a distance from what is usual. Few words vary by chance alone."""
    design = _design(wording, sizes)
    spread = np.maximum(np.exp(design @ spreads), np.outer(wording.distinct_words**-0.5, [0.6, 0.3]))
    return np.asarray(((_signs(wording, strength) - design @ means) / spread).sum(axis=1))


def _hashes(words: Counts) -> Ints:
    return np.array([zlib.crc32(word.encode()) for word in words.ngrams.spell()], np.uint32)


@cache
def _schemes() -> list[Scheme]:
    """Words and word pairs, as the default classifier has counted them already."""
    return parse("weighted:chars=0").schemes()

"""Plugins that each break one rule."""

import itertools

import numpy as np

from ngstore.api import Reasons, Scheme, Smoothed, Unit, measure, plugin, unit

_calls = itertools.count()


def _unshared(c):
    return len(c.document) + c.category_length - 2 * len(c.document_ranks)


def not_a_number(c):
    return float("nan")


def divides_by_document(c):
    return 1 - len(c.document_ranks) / len(c.document)


def mean_of_nothing(c):
    return np.abs(c.document_ranks - c.category_ranks).mean()


def similarity(c):
    return len(c.document_ranks)


def drifting(c):
    return _unshared(c) + next(_calls) / 1e6


def scribbling(c):
    c.category_length += 1
    return _unshared(c)


@measure(symmetric=True)
def lopsided(c):
    return len(c.document) - len(c.document_ranks)


@measure(zero_on_self=True)
def never_zero(c):
    return 1 + _unshared(c)


def empty_tokens(text):
    return text.split(" ") if text else []


def numbered_tokens(text):
    return [f"{token}{next(_calls)}" for token in text.split()]


@unit(version="1", batch=lambda texts: [text.lower().split() for text in texts])
def two_minds(text):
    return text.split()


def more_than_one(level):
    return Smoothed(level.counts + 1, level.totals)


def needs_singletons(level):
    return Smoothed(level.counts - level.seen(1) / (level.seen(1) + 2 * level.seen(2)), level.totals)


def own_denominators(level):
    return Smoothed(level.counts, level.totals + level.counts)


def discounts_in_place(level):
    counts, totals = level.counts, level.totals
    counts -= 0.5
    return Smoothed(counts, totals)


class Overlap:
    """Sound: the others each spoil one of its methods."""

    def __init__(self, unit: Unit = plugin("word")):
        self.scheme = Scheme(unit, 1)

    def schemes(self):
        return [self.scheme]

    def fit(self, training):
        self.training = training
        return self

    def score(self, texts):
        seen = texts.count(self.scheme)
        stored = self.training.lookup(self.scheme, seen.ngrams)
        return seen.dot(stored.with_values(1 / stored.row_lengths[stored.rows] ** 2))


class WrongShape(Overlap):
    def score(self, texts):
        return super().score(texts)[:, 0]


class Distances(Overlap):
    def score(self, texts):
        return -super().score(texts)


class Noisy(Overlap):
    def score(self, texts):
        return super().score(texts) + next(_calls) / 1000


class Undeclared(Overlap):
    def schemes(self):
        return []


class Doubling(Overlap):
    def fit(self, training):
        training.counts(self.scheme).values[:] *= 2
        return super().fit(training)


class DividesByLength(Overlap):
    def score(self, texts):
        return super().score(texts) / texts.count(self.scheme).column_sums[:, None]


class ScaledByBatch(Overlap):
    def score(self, texts):
        return super().score(texts) / len(texts)


class NeverForgets(Overlap):
    most = 0

    def fit(self, training):
        self.most = max(self.most, training.sizes.sum())
        return super().fit(training)

    def score(self, texts):
        return super().score(texts) * (1 + self.training.sizes.sum() / self.most)


class NoReasons(Overlap):
    def explain(self, texts, category):
        return Reasons()


class LeavesIn(Overlap):
    def score_left_out(self, texts, labels):
        return self.score(texts)

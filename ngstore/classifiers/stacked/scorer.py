"""Scoring and explaining texts with a fitted state."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from ngstore.api import Bools, Floats, Ints, Matcher, Matches, Reasons, Scheme, Scores, Texts, Training, sums
from ngstore.classifiers.stacked import channels, checking, held_out
from ngstore.classifiers.stacked.channels import Channel, Layout
from ngstore.classifiers.stacked.learning import Learner, choose_mix, recent_name
from ngstore.classifiers.stacked.mix import ArrangedMix
from ngstore.classifiers.stacked.quoting import Readings
from ngstore.classifiers.stacked.repeats import Repeats
from ngstore.classifiers.votes import Margins
from ngstore.classifiers.weighted import Weighted, stored_margins
from ngstore.kernels import mixing

#: An audit holds the features of at most this many (text, category) pairs in memory at a time.
_CELLS = 50_000


class _Summed(NamedTuple):
    """A batch's scores under one mix, before they are centred."""

    scores: Floats
    #: The part of the scores that comes from the texts' stored copies, if any has some.
    from_copies: Floats | None
    planes: Floats
    strength: Floats
    coverage: Floats


class StackedScorer:
    """A scorer that adds up the votes with their fitted weights.

    If no weights could be learnt, its scores are the base scores plus each feature column's first vote.
    """

    def __init__(
        self, base: Weighted, balance: float, training: Training, learner: Learner, state: Any
    ) -> None:
        self._training, self._learner = training, learner
        self._layout = layout = Layout(base, training.feature_schemes, is_dated="recent sizes" in state)
        checking.check_state(state, layout, len(training.sizes))
        self._quoted_weight = float(state["quoted weight"])
        self.reads_own_words = self._quoted_weight < 1
        self._repeats = Repeats(state["repeats"])
        self._is_trained = "weights" in state
        self._weights = state.get("weights", layout.untrained()[None])
        self._biases = state.get("biases", np.zeros((1, len(training.sizes))))
        self._needed_columns = state.get("columns", np.zeros((1, len(layout.columns)), bool))
        self._class_balance_offset = -balance * np.log(training.sizes) * self._is_trained

        recent_sizes = state.get("recent sizes", np.zeros((0, len(training.sizes))))
        self._margins: dict[Channel, Margins] = {}
        self._recent: dict[Channel, Matcher] = {}
        for channel in layout.channels:
            if channel.half_life:
                sizes = recent_sizes[layout.half_lives.index(channel.half_life)]
                totals = state[recent_name(channel, "totals")]
                self._margins[channel] = Margins(np.ascontiguousarray(totals), np.ascontiguousarray(sizes))
                self._recent[channel] = Matcher(state[recent_name(channel, "counts")])
            else:
                self._margins[channel] = stored_margins(training, channel.scheme)
        self._priors, self._mixes = [], []
        for flat, biases in zip(self._weights, self._biases, strict=True):
            size_weights = layout.arranged(flat).sizes
            prior = biases + size_weights[0] * np.log(training.sizes) + self._class_balance_offset
            priors = np.array([prior, size_weights[1:] @ np.log1p(recent_sizes)])
            self._priors.append(priors.sum(axis=0))
            self._mixes.append(ArrangedMix(layout, flat, self._margins, priors, is_trained=self._is_trained))

    def score(self, texts: Texts) -> Scores:
        if len(self._mixes) == 1:
            summed = self._sum(texts, self._mixes[0])
            return self._final_scores(summed.scores, summed.strength, summed.coverage, None)
        chosen = choose_mix(self._needed_columns, self._known_columns(texts))
        scores, coverage = np.zeros((2, len(texts), len(self._training.sizes)))
        strength = np.zeros(len(texts))
        for number in set(chosen.tolist()):
            rows = np.flatnonzero(chosen == number)
            some = texts if len(rows) == len(texts) else texts.take(rows.tolist())
            scores[rows], _, _, strength[rows], coverage[rows] = self._sum(some, self._mixes[number])
        return self._final_scores(scores, strength, coverage, chosen)

    def explain(self, texts: Texts, category: int) -> Reasons:
        number = choose_mix(self._needed_columns, self._known_columns(texts))[0]
        mix, readings = self._mixes[number], Readings.of(texts)
        summed = self._sum(texts, mix)
        base = self._priors[number][category]
        if summed.from_copies is not None:
            base += summed.from_copies[0, category]
        if self._is_trained:
            base -= summed.scores.mean()
        read = readings.texts
        normalisers = self._normalisers(summed.planes)[readings.sources]
        by_scheme = mix.by_pair(
            read, partial(self._match, texts=read), np.full(len(read), category), normalisers
        )
        return self._reasons(texts, readings, by_scheme, float(base))

    def contrast(self, texts: Texts, ours: Ints, theirs: Ints) -> dict[Scheme, Floats]:
        chosen = choose_mix(self._needed_columns, self._known_columns(texts))
        matches_of = cache(partial(self._match, texts=texts))
        differences: dict[Scheme, Floats] = {}
        for number in set(chosen.tolist()):
            mix = self._mixes[number]
            normalisers = self._normalisers(mix.planes(texts, matches_of))
            against = mix.by_pair(texts, matches_of, theirs, normalisers)
            for scheme, values in mix.by_pair(texts, matches_of, ours, normalisers).items():
                is_of_mix = (chosen == number).repeat(texts.distinct(scheme).sizes)
                differences[scheme] = differences.get(scheme, 0) + (values - against[scheme]) * is_of_mix
        return differences

    def _normalisers(self, planes: Floats) -> Floats:
        """Return what the votes of each text are divided by, indexed by text and horizon."""
        if not self._is_trained:
            return np.ones((len(planes), 3))
        return channels.normalisers(planes[:, :3].transpose(0, 2, 1))[:, 0]

    def _reasons(
        self, text: Texts, readings: Readings, by_scheme: dict[Scheme, Floats], base: float
    ) -> Reasons:
        """Weigh the two readings of one text, and gather their pairs' contributions by the text's n-grams."""
        weights = np.array([self._quoted_weight, 1 - self._quoted_weight] if len(readings.split) else [1])
        parts, quoted = {}, {}
        for scheme, by_pair in by_scheme.items():
            ngrams = text.ngrams(scheme)[0]
            ngrams_read, rows_read = readings.texts.ngrams(scheme)
            rows, reading = ngrams.find(ngrams_read)[rows_read], readings.texts.distinct(scheme).texts
            values, is_in_text = by_pair * weights[reading], rows >= 0
            # Closing the gap of a quoted passage makes a few n-grams that the text does not have.
            base += float(values[~is_in_text].sum())
            parts[scheme] = sums(rows[is_in_text], values[is_in_text], len(ngrams))
            is_own = reading == len(weights) - 1
            quoted[scheme] = parts[scheme].copy()
            quoted[scheme][rows[is_in_text & is_own]] = 0
        return Reasons(parts, base, quoted=quoted)

    def score_left_out(self, texts: Texts, labels: Sequence[tuple[int, ...]]) -> Scores:
        """Score each training text with its own documents subtracted. The mix is not fitted again."""
        step, parts = max(_CELLS // len(self._training.sizes), 1), []
        for first in range(0, max(len(texts), 1), step):
            batch, own = texts.take(range(first, min(first + step, len(texts)))), labels[first : first + step]
            summed = held_out.leave_one_out(self._layout, self._training, batch, own, np.float64)
            features = summed.features(self._quoted_weight, normalised=self._is_trained)
            chosen = choose_mix(self._needed_columns, features.known_columns)
            scores = np.einsum("tkf,tf->tk", features.values, self._weights[chosen]) + self._biases[chosen]
            parts.append(self._of_held_out(scores, features))
        return self._final_scores(*map(np.concatenate, zip(*parts, strict=True)))

    def score_sample(self) -> Scores:
        """Return the held-out scores of the sample, which fitting the mix has already computed."""
        return self._final_scores(*self._of_held_out(*self._learner.sample_scores()))

    def _of_held_out(
        self, scores: Floats, features: held_out.Features
    ) -> tuple[Floats, Floats, Floats, Ints]:
        """Return the arguments of `_final_scores`. A category that leave-one-out has emptied comes last."""
        if self._is_trained:
            scores = np.where(features.nonempty, scores + self._class_balance_offset, -np.inf)
        strength = features.base[:, :, 0].max(axis=1, initial=0)
        return scores, strength, features.coverage, choose_mix(self._needed_columns, features.known_columns)

    def _sum(self, texts: Texts, mix: ArrangedMix) -> _Summed:
        """Add up the votes of a batch under one mix."""
        readings, words = Readings.of(texts, self._quoted_weight), self._layout.words
        of_words = self._match(words, readings.texts)
        planes = mix.planes(
            readings.texts, lambda x: of_words if x is words else self._match(x, readings.texts)
        )
        planes = readings.weighed(planes, self._quoted_weight)
        coverage = readings.chosen(
            held_out.coverage(of_words, self._margins[words].sizes), self._quoted_weight
        )
        from_text, from_context, strength = mix.scores(planes)
        # The copies of a text replace what its n-grams say, but its columns and its time still count.
        from_copies = self._repeats.bonus(texts, from_text)
        from_text += from_context
        if from_copies is not None:
            from_text += from_copies
        return _Summed(from_text, from_copies, planes, strength, coverage)

    def _final_scores(
        self, scores: Floats, strength: Floats, coverage: Floats, chosen: Ints | None
    ) -> Scores:
        """Centre each text's scores on 0. `chosen` has each text's mix, if there are several."""
        if not self._is_trained:
            return Scores(scores)
        mixing.centre(scores)
        evidence = strength > 0
        if chosen is not None:
            evidence |= self._needed_columns[chosen].any(axis=1)
        return Scores(scores, evidence, strength=strength, coverage=coverage)

    def _known_columns(self, texts: Texts) -> Bools:
        """Return a mask, by text and feature column, of the values that some stored document has."""
        known = np.zeros((len(texts), len(self._layout.columns)), bool)
        for place in np.flatnonzero(self._needed_columns.any(axis=0)):
            matches = self._match(self._layout.columns[place], texts)
            known[matches.distinct.texts[matches.row_lengths > 0], place] = True
        return known

    def _match(self, channel: Channel, texts: Texts) -> Matches:
        if channel.half_life:
            return self._recent[channel].match(texts, channel.scheme)
        return self._training.match(channel.scheme, texts)

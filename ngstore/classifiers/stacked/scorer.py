"""Scoring and explaining texts with a fitted state."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ngstore.api import Bools, Floats, Ints, Reasons, Scheme, Scores, Texts, Training, sums
from ngstore.classifiers.stacked import channels, coverage, emphasis, held_out, repeats, votes
from ngstore.classifiers.stacked.channels import Channel, Layout, Weights
from ngstore.classifiers.stacked.learning import Learner, choose_mix, recent_name
from ngstore.classifiers.stacked.votes import Source
from ngstore.classifiers.weighted import Weighted

#: An audit holds the features of at most this many (text, category) pairs in memory at a time.
_CELLS = 100_000


class _Mix(NamedTuple):
    """One fitted mix, with what it adds to every text's scores."""

    weights: Weights
    #: For each channel that it uses, what a known n-gram adds, indexed by horizon and category.
    backgrounds: dict[Channel, Floats]
    #: What the categories' sizes and biases add, and what their recent sizes add.
    prior: Floats
    recent_prior: Floats


class _Summed(NamedTuple):
    """A batch's scores under one mix, before they are centred."""

    scores: Floats
    #: The base scores and their normalisers, by horizon.
    base: Floats
    normalisers: Floats
    coverage: Floats


class StackedScorer:
    """A scorer that adds up the votes with their fitted weights.

    If no weights could be learnt, its scores are the base scores plus each feature column's first vote.
    """

    def __init__(
        self, base: Weighted, balance: float, training: Training, learner: Learner, state: Any
    ) -> None:
        self._training, self._learner, self._state = training, learner, state
        self._layout = layout = Layout(base, training.feature_schemes, is_dated="recent sizes" in state)
        self._quoted_weight = float(state["quoted weight"])
        self.reads_own_words = emphasis.is_own_only(self._quoted_weight)
        self._is_trained = "weights" in state
        self._weights = state.get("weights", layout.untrained()[None])
        self._biases = state.get("biases", np.zeros((1, len(training.sizes))))
        self._needed_columns = state.get("columns", np.zeros((1, len(layout.columns)), bool))
        self._scale = base.category_scale(self._totals(layout.words))
        self._class_balance_offset = -balance * np.log(training.sizes) * self._is_trained
        self._mixes = list(map(self._mix, self._weights, self._biases))

    def score(self, texts: Texts) -> Scores:
        chosen = choose_mix(self._needed_columns, self._known_columns(texts))
        width = len(self._scale)
        scores, base = np.zeros((len(texts), width)), np.zeros((len(texts), width, len(emphasis.HORIZONS)))
        covered = np.zeros(scores.shape)
        for number in set(chosen.tolist()):
            rows = np.flatnonzero(chosen == number)
            some = texts if len(rows) == len(texts) else texts.take(rows.tolist())
            scores[rows], base[rows], _, covered[rows] = self._sum(some, self._mixes[number])
        return self._final_scores(scores, base, covered, chosen, np.ones(scores.shape, bool))

    def explain(self, texts: Texts, category: int) -> Reasons:
        mix = self._mixes[choose_mix(self._needed_columns, self._known_columns(texts))[0]]
        summed = self._sum(texts, mix)
        parts: dict[Scheme, Floats] = {}
        for channel, background in mix.backgrounds.items():
            weights = mix.weights.votes[channel]
            tables = votes.tables(self._layout.base, channel.votes, self._source(texts, channel), weights)
            counted, distinct = emphasis.of(texts, channel.scheme, channel.horizons, self._quoted_weight)
            first_weights = weights[:, :1].copy()
            first_weights[0] += mix.weights.base * self._layout.text.get(channel, 0) * self._scale[category]
            others = [table.column(category) for table in tables.others]
            others += (tables.first.row_lengths > 0) * background[:, category, None]
            terms = first_weights * counted * tables.first.column(category) + distinct * others
            divisors = channels.divisors(channel, summed.normalisers)[0].T
            parts[channel.scheme] = parts.get(channel.scheme, 0) + (terms / divisors).sum(axis=0)
        quoted = {
            scheme: np.where(emphasis.of_own_words(texts, scheme, [np.inf]).distinct[0] > 0, 0, values)
            for scheme, values in parts.items()
        }
        score = self.score(texts).values[0, category]
        return Reasons(parts, float(score - sum(map(np.sum, parts.values()))), quoted=quoted)

    def score_left_out(self, texts: Texts, labels: Sequence[tuple[int, ...]]) -> Scores:
        """Score each training text with its own documents subtracted. The mix is not fitted again."""
        step, parts = max(_CELLS // len(self._scale), 1), []
        for first in range(0, max(len(texts), 1), step):
            batch = texts.take(range(first, min(first + step, len(texts))))
            summed = held_out.leave_one_out(self._layout, self._training, batch, labels[first : first + step])
            values, base, known, covered, nonempty = summed.features(
                self._quoted_weight, normalised=self._is_trained
            )
            chosen = choose_mix(self._needed_columns, known)
            scores = np.einsum("tkf,tf->tk", values, self._weights[chosen]) + self._biases[chosen]
            parts.append((scores, base, covered, chosen, nonempty))
        return self._final_scores(*map(np.concatenate, zip(*parts, strict=True)))

    def score_sample(self) -> Scores:
        """Return the held-out scores of the sample, which fitting the mix has already computed."""
        scores, (_, base, known, covered, nonempty) = self._learner.sample_scores()
        return self._final_scores(scores, base, covered, choose_mix(self._needed_columns, known), nonempty)

    def _sum(self, texts: Texts, mix: _Mix) -> _Summed:
        """Add up the votes of a batch under one mix."""
        firsts, others = {}, {}
        for channel in mix.backgrounds:
            source = self._source(texts, channel)
            firsts[channel], others[channel] = self._sum_channel(texts, channel, source, mix)
            if channel == self._layout.words:
                covered = self._coverage(texts, source)
        base = self._layout.base_scores({channel: x[..., None] for channel, x in firsts.items()}, self._scale)
        normalisers = channels.normalisers(base) if self._is_trained else np.ones_like(base[:, :1])
        from_text = mix.weights.base * (base / normalisers)[:, :, 0] + mix.prior
        from_context = np.zeros(from_text.shape) + mix.recent_prior
        for channel in mix.backgrounds:
            weighted = firsts[channel] * mix.weights.votes[channel][:, 0] + others[channel]
            total = from_context if channel.is_context else from_text
            total += (weighted / channels.divisors(channel, normalisers)).sum(axis=2)
        # The copies of a text replace what its n-grams say, but its columns and its time still count.
        from_text += repeats.bonus(self._state["repeats"], texts, from_text + self._class_balance_offset)
        return _Summed(from_text + from_context, base, normalisers, covered)

    def _coverage(self, texts: Texts, source: Source) -> Floats:
        scheme = self._layout.words.scheme
        weights = emphasis.of(texts, scheme, [np.inf], 0 if self.reads_own_words else 1)
        return coverage.of(texts.count(scheme), weights.distinct[0], source)

    def _sum_channel(
        self, texts: Texts, channel: Channel, source: Source, mix: _Mix
    ) -> tuple[Floats, Floats]:
        """Return a channel's first vote and the weighted sum of its others, by text, category and horizon."""
        counts = texts.count(channel.scheme)
        tables = votes.tables(self._layout.base, channel.votes, source, mix.weights.votes[channel])
        weights = emphasis.of(texts, channel.scheme, channel.horizons, self._quoted_weight)
        is_known = (tables.first.row_lengths > 0)[counts.rows]
        first, others = np.zeros((2, len(texts), len(self._scale), len(channel.horizons)))
        for horizon, (counted, distinct) in enumerate(zip(*weights, strict=True)):
            first[..., horizon] = counts.with_values(counted).dot(tables.first)
            known = sums(counts.columns, distinct * is_known, len(texts))
            background = known[:, None] * mix.backgrounds[channel][horizon]
            others[..., horizon] = counts.with_values(distinct).dot(tables.others[horizon]) + background
        return first, others

    def _final_scores(
        self, mixed: Floats, base: Floats, covered: Floats, chosen: Ints, nonempty: Bools
    ) -> Scores:
        """Add the class balance offset, and centre each text's scores on 0.

        A category that leave-one-out has emptied is ranked last.
        """
        strength = base[:, :, 0].max(axis=1, initial=0)
        if not self._is_trained:
            return Scores(mixed)
        scores = mixed + self._class_balance_offset
        category_count = np.maximum(nonempty.sum(axis=1, keepdims=True), 1)
        scores -= (scores * nonempty).sum(axis=1, keepdims=True) / category_count
        lowest = np.where(nonempty, scores, 0).min(axis=1, keepdims=True, initial=0)
        evidence = (strength > 0) | self._needed_columns[chosen].any(axis=1)
        return Scores(np.where(nonempty, scores, lowest - 1), evidence, strength=strength, coverage=covered)

    def _known_columns(self, texts: Texts) -> Bools:
        """Return a mask, by text and feature column, of the values that some stored document has."""
        known = np.zeros((len(texts), len(self._layout.columns)), bool)
        for place in np.flatnonzero(self._needed_columns.any(axis=0)):
            scheme = self._layout.columns[place].scheme
            counts = texts.count(scheme)
            is_stored = self._training.lookup(scheme, counts.ngrams).row_lengths > 0
            known[counts.columns[is_stored[counts.rows]], place] = True
        return known

    def _mix(self, flat: Floats, biases: Floats) -> _Mix:
        weights, backgrounds = self._layout.arranged(flat), {}
        for channel, of_votes in weights.votes.items():
            if channel in self._layout.text or of_votes.any():
                categories = int(np.count_nonzero(self._sizes(channel)))
                backgrounds[channel] = (
                    of_votes @ votes.background_terms(channel.votes, self._totals(channel), categories).T
                )
        recent_sizes = self._state.get("recent sizes", np.zeros((0, len(biases))))
        prior = biases + weights.sizes[0] * np.log(self._training.sizes)
        return _Mix(weights, backgrounds, prior, weights.sizes[1:] @ np.log1p(recent_sizes))

    def _source(self, texts: Texts, channel: Channel) -> Source:
        """Look up the texts' n-grams in a channel's counts."""
        ngrams = texts.count(channel.scheme).ngrams
        if not channel.half_life:
            return held_out.stored_source(self._training, channel.scheme, ngrams)
        documents = self._state[recent_name(channel, "counts")].select(ngrams)
        return Source(documents, self._totals(channel), self._sizes(channel))

    def _totals(self, channel: Channel) -> Floats:
        if channel.half_life:
            return np.asarray(self._state[recent_name(channel, "totals")])
        return self._training.totals(channel.scheme).documents

    def _sizes(self, channel: Channel) -> Floats | Ints:
        if channel.half_life:
            return np.asarray(self._state["recent sizes"][self._layout.half_lives.index(channel.half_life)])
        return self._training.sizes

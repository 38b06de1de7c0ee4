"""Learning from the calibration sample how much quoted passages count, and how to mix the votes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ngstore.api import Bools, Example, Floats, Ints, State, Texts, Training, with_copies
from ngstore.classifiers import mixing
from ngstore.classifiers.stacked import held_out, repeats
from ngstore.classifiers.stacked.channels import Channel, Layout
from ngstore.classifiers.stacked.held_out import Features, HeldOut
from ngstore.classifiers.stacked.quoting import OWN_WORDS
from ngstore.classifiers.stacked.recency import Timeline
from ngstore.classifiers.weighted import Weighted

#: The L2 penalties on the weights of the base score and of the category's size.
BASE_PENALTY, SIZE_PENALTY = 0.1, 15.0
#: The penalty on each vote, in units of the option `penalty`.
_VOTE_PENALTY = 1.5
#: The penalty on the votes is doubled when a typical category has this many documents.
SMALL_CATEGORY = 15
#: Quoted passages count in full only if that lowers the sample's held-out log loss by this much.
_CLEAR_GAIN = 1.0
#: One in this many of the sample is scored without its columns, so that confidence is learnt for that too.
_WITHOUT_COLUMNS = 10


class Learnt(NamedTuple):
    quoted_weight: float
    #: The mixes, the best first, each with a mask of the feature columns that it needs. The last needs none.
    mixes: Sequence[tuple[mixing.Mix, Bools]]
    #: The sample's held-out features, without their values, which would stay in memory as long as the model.
    features: Features


class Learner:
    """The fitting of a store's state. It scores the sample once, for both the mix and calibration."""

    def __init__(self, base: Weighted, penalty: float, training: Training) -> None:
        self._base, self._penalty, self._training = base, penalty, training

    def state(self) -> State:
        """Return the arrays to cache. There are no weights if the sample is too little to learn from."""
        quoted_weight, mixes, _ = self._learnt
        copies = repeats.table(self._training.repeated(), self._recent, len(self._training.categories))
        state: dict[str, Any] = {"quoted weight": np.array(quoted_weight, float), "repeats": copies}
        if mixes:
            state["weights"] = np.array([mix.weights for mix, _ in mixes])
            state["biases"] = np.array([mix.biases for mix, _ in mixes])
            state["columns"] = np.array([columns for _, columns in mixes])
        if mixes and (timeline := self._timeline):
            state["recent sizes"] = timeline.decayed_sizes(len(timeline), self._layout.half_lives)
            for channel in self._layout.channels:
                if channel.half_life:
                    source = timeline.decayed(len(timeline), channel.half_life, channel.scheme)
                    state[recent_name(channel, "counts")] = source.documents.compact()
                    state[recent_name(channel, "totals")] = source.margins.totals
        return state

    def sample_scores(self) -> tuple[Floats, Features]:
        """Return the sample's scores, each from a mix that was fitted without it, and its features."""
        quoted_weight, mixes, features = self._learnt
        if not mixes:
            features = self._held_out.features(quoted_weight, normalised=False)
            return features.values @ self._layout.untrained(), features
        known = features.known_columns.copy()
        known[::_WITHOUT_COLUMNS] = False
        chosen = choose_mix(np.array([columns for _, columns in mixes]), known)
        return np.array([mix.scores for mix, _ in mixes])[chosen, np.arange(len(chosen))], features

    @cached_property
    def _sample(self) -> Sequence[Example]:
        return self._training.sample()

    @cached_property
    def _recent(self) -> Sequence[Example]:
        return self._training.recent()

    @cached_property
    def _timeline(self) -> Timeline | None:
        return Timeline(self._recent, len(self._training.categories)) if self._recent else None

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self._base, self._training.feature_schemes, is_dated=self._timeline is not None)

    @property
    def _held_out(self) -> HeldOut:
        texts = Texts.of(self._sample)
        if self._timeline:
            return held_out.from_earlier(self._layout, self._training, self._timeline, texts)
        return held_out.leave_one_out(
            self._layout, self._training, texts, with_copies(self._sample), np.float32
        )

    @cached_property
    def _learnt(self) -> Learnt:
        quoted_weight, features, of_text = self._text_alone()
        # A record that lacks a value must not get a mix that relies on it, so there is one for each case.
        count = len(self._layout.columns)
        subsets = [*np.eye(count, dtype=bool), *([np.ones(count, bool)] if count > 1 else [])]
        mixes = [(mix, columns) for columns in subsets if (mix := self._mix(features, columns))]
        kept = features._replace(values=None)
        if not of_text and not mixes:
            return Learnt(quoted_weight, [], kept)
        of_text = of_text or self._untrained_mix(features)
        useful = sorted(
            (pair for pair in mixes if pair[0].loss < of_text.loss), key=lambda pair: pair[0].loss
        )
        return Learnt(quoted_weight, [*useful, (of_text, np.zeros(count, bool))], kept)

    def _text_alone(self) -> tuple[float, Features, mixing.Mix | None]:
        """Choose the weight of quoted passages. Return it with its features, and its mix without columns."""
        votes, no_columns = self._held_out, np.zeros(len(self._layout.columns), bool)
        own = votes.features(OWN_WORDS)
        of_own = self._mix(own, no_columns)
        if len(votes.readings.split) >= mixing.MIN_DOCUMENTS:
            whole = votes.features(1)
            of_whole = self._mix(whole, no_columns)
            if of_whole and (not of_own or of_whole.loss < of_own.loss - _CLEAR_GAIN):
                return 1, whole, of_whole
        return OWN_WORDS, own, of_own

    def _mix(self, features: Features, columns: Bools) -> mixing.Mix | None:
        """Fit a mix of the text and some feature columns. The other features get the weight 0."""
        if len(self._sample) < mixing.MIN_DOCUMENTS:
            return None
        layout, sizes = self._layout, self._training.sizes
        # Leave-one-out leaks the label of a small category, so regularise more.
        typical_size = np.median([sizes[list(example.labels)].max() for example in self._sample])
        vote_penalty = _VOTE_PENALTY * self._penalty * (1 + (SMALL_CATEGORY / typical_size) ** 2)
        penalties = layout.filled(vote_penalty, base=BASE_PENALTY, sizes=SIZE_PENALTY)
        used = layout.in_use(columns)
        return mixing.learn(
            features.values,
            self._rough_scores(features, used),
            self._sample,
            np.where(used, penalties, np.inf),
            scaled=layout.filled(1, base=1, sizes=0) > 0,
            is_dated=self._timeline is not None,
        )

    def _untrained_mix(self, features: Features) -> mixing.Mix:
        """Return the mix that is the base score alone."""
        weights = self._layout.filled(0, base=1, sizes=0)
        return mixing.Mix(weights, np.zeros(len(self._training.sizes)), features.values @ weights, np.inf)

    def _rough_scores(self, features: Features, used: Bools) -> Floats:
        """Return the scores that choose each document's candidate categories."""
        weights = self._layout.untrained() * used
        places = np.flatnonzero(weights)
        return np.where(features.nonempty, features.values[:, :, places] @ weights[places], -np.inf)


def choose_mix(needed: Bools, known: Bools) -> Ints:
    """Return for each text the first mix whose columns it has known values in."""
    return np.asarray((needed[None] <= known[:, None]).all(axis=2).argmax(axis=1))


def recent_name(channel: Channel, what: str) -> str:
    """Return the name under which the state holds the recent "counts" or "totals" of a channel."""
    return f"recent {what} {channel.half_life} {channel.scheme}"

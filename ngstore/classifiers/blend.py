"""A classifier that takes a weighted sum of other models' scores."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ngstore.api import (
    Fitted,
    Floats,
    Model,
    Neighbour,
    Reasons,
    Scheme,
    Scores,
    State,
    Texts,
    Training,
    plugin,
    sums,
)
from ngstore.classifiers import mixing

#: The L2 penalty on each fitted weight, measured per standard deviation of its model's scores.
PENALTY = 1.0


@dataclass(frozen=True)
class Blend:
    """A weighted sum of several models on a common scale, as in models=linear+weighted,weights=1+1."""

    models: tuple[Model, ...] = plugin("linear+stacked")
    weights: Literal["fitted"] | tuple[float, ...] = ()
    scale: bool = True

    per_category = ("biases",)

    def __post_init__(self) -> None:
        if not self.models or (self.weights != "fitted" and len(self.weights) not in (0, len(self.models))):
            raise ValueError("name at least one model, and give a weight for each or for none")

    def schemes(self) -> list[Scheme]:
        return [scheme for model in self.models for scheme in model.schemes()]

    def fit(self, training: Training) -> "BlendScorer":
        return BlendScorer([model.fit(training) for model in self.models], self, training)


class BlendScorer:
    """A fitted blend, which holds its fitted member models and their weights."""

    def __init__(self, members: Sequence[Fitted], options: Blend, training: Training) -> None:
        self._members, weights = members, options.weights
        self._scale = options.scale
        self.reads_own_words = any(member.reads_own_words for member in members)
        self._training = training
        state: Any = training.cached(self._state) if weights == "fitted" else {}
        self._fitted = bool(state)
        given = np.ones(len(members)) if weights in ("fitted", ()) else np.array(weights)
        self._weights: Floats = state.get("weights", given)
        self._biases: Floats = state.get("biases", np.zeros(len(training.categories)))

    def score(self, texts: Texts) -> Scores:
        return self._combine([member.score(self._given(member, texts)) for member in self._members])

    def score_sample(self) -> Scores:
        """Return held-out scores for the calibration sample."""
        combined = self._combine([member.score_sample() for member in self._members])
        return combined._replace(values=self._mix.scores) if self._fitted and self._mix else combined

    def explain(self, texts: Texts, category: int) -> Reasons:
        """Add up the members' explanations, scaled and weighted like their scores."""
        parts: dict[Scheme, Any] = defaultdict(float)
        quoted: dict[Scheme, Any] = defaultdict(float)
        base, neighbours = float(self._biases[category]), list[Neighbour]()
        for member, weight in zip(self._members, self._weights, strict=True):
            given = self._given(member, texts)
            offset, span = (x.item() for x in self._offset_and_span(member, member.score(given).values))
            reasons = _in_whole_text(member.explain(given, category), given, texts)
            base += weight * (reasons.base - offset) / span
            neighbours = neighbours or list(reasons.neighbours)
            for scheme, values in reasons.parts.items():
                parts[scheme] += weight * values / span
            for scheme, values in (reasons.quoted or {}).items():
                quoted[scheme] += weight * values / span
        return Reasons(dict(parts), base, neighbours, dict(quoted) if self.reads_own_words else None)

    def _given(self, member: Fitted, texts: Texts) -> Texts:
        """Return what a member reads. If one has found that quotes do not help, the others skip them too."""
        return texts.own if self.reads_own_words and not member.reads_own_words else texts

    def _combine(self, scores: Sequence[Scores]) -> Scores:
        """Return the weighted sum of the members' scores. The strength is the members' geometric mean."""
        evidence = np.any([np.asarray(each.evidence) for each in scores], axis=0)
        strength = np.prod([np.asarray(each.strength) for each in scores], axis=0) ** (1 / len(scores))
        values = (self._scaled(scores) * self._weights).sum(axis=2) + self._biases
        coverage = next(
            (each.coverage for each in scores if each.coverage is not None and each.coverage.any()), None
        )
        return Scores(values, evidence, strength=strength, coverage=coverage)

    def _scaled(self, scores: Sequence[Scores]) -> Floats:
        """Return the scores on their common scale, indexed by text, category and member."""
        scaled = []
        for member, each in zip(self._members, scores, strict=True):
            offset, span = self._offset_and_span(member, each.values)
            scaled.append((each.values - offset) / span)
        return np.stack(scaled, axis=2)

    def _offset_and_span(self, member: Fitted, scores: Floats) -> tuple[Floats, Floats]:
        """Return what to subtract from each text's scores, and what to divide them by afterwards.

        Margins are left alone, because they already mean the same for every text. Other scores are scaled so
        that the best is 1, and the worst or 0, whichever is lower, is 0.
        """
        if not self._scale or getattr(member.scorer, "gives_margins", False):
            return np.zeros((len(scores), 1)), np.ones((len(scores), 1))
        offset = np.minimum(scores.min(axis=1, keepdims=True), 0)
        span = scores.max(axis=1, keepdims=True) - offset
        return offset, np.where(span > 0, span, 1)

    def _state(self) -> State:
        """Return the fitted weights and biases to cache, or nothing if they could not be fitted."""
        return {"weights": self._mix.weights, "biases": self._mix.biases} if self._mix else {}

    @cached_property
    def _mix(self) -> mixing.Mix | None:
        """Fit the members' weights on their held-out scores. Return None if the sample is not enough."""
        if len(sample := self._training.sample()) < mixing.MIN_DOCUMENTS:
            return None
        scores = [member.score_sample() for member in self._members]
        features, known = self._scaled(scores), np.all([np.asarray(each.evidence) for each in scores], axis=0)
        base = np.where(known[:, None], features.sum(axis=2), -np.inf)
        penalties, scaled = np.full(len(scores), PENALTY), np.ones(len(scores), bool)
        return mixing.learn(features, base, sample, penalties, scaled, is_dated=bool(self._training.recent()))


def _in_whole_text(reasons: Reasons, part: Texts, whole: Texts) -> Reasons:
    """Move the reasons for a part of a text to the whole text's n-grams. Any that it lacks go to the base."""
    if part is whole:
        return reasons
    parts, base = {}, reasons.base
    for scheme, values in reasons.parts.items():
        rows = whole.count(scheme).entries_of(part.count(scheme))
        parts[scheme] = sums(rows[rows >= 0], values[rows >= 0], len(whole.count(scheme).ngrams))
        base += values[rows < 0].sum()
    return Reasons(parts, base, reasons.neighbours)

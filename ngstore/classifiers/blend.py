"""A weighted sum of other models' scores."""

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
)
from ngstore.classifiers import mixing

#: On each fitted weight, per standard deviation of its model's scores.
PENALTY = 1.0


@dataclass(frozen=True)
class Blend:
    """Several models added up, each on a common scale: models=linear+weighted,weights=1+1."""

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
    def __init__(self, members: Sequence[Fitted], options: Blend, training: Training) -> None:
        self._members, weights = members, options.weights
        self._scale = _scale if options.scale else _as_they_are
        self._training = training
        state: Any = training.cached(self._state) if weights == "fitted" else {}
        self._fitted = bool(state)
        given = np.ones(len(members)) if weights in ("fitted", ()) else np.array(weights)
        self._weights: Floats = state.get("weights", given)
        self._biases: Floats = state.get("biases", np.zeros(len(training.categories)))

    def score(self, texts: Texts) -> Scores:
        return self._added([member.score(texts) for member in self._members])

    def score_sample(self) -> Scores:
        added = self._added([member.score_sample() for member in self._members])
        return added._replace(values=self._mix.scores) if self._fitted and self._mix else added

    def explain(self, texts: Texts, category: int) -> Reasons:
        parts: dict[Scheme, Any] = defaultdict(float)
        base, neighbours = float(self._biases[category]), list[Neighbour]()
        for member, weight in zip(self._members, self._weights, strict=True):
            floor, span = (value.item() for value in self._scale(member, member.score(texts).values))
            reasons = member.explain(texts, category)
            base += weight * (reasons.base - floor) / span
            neighbours = neighbours or list(reasons.neighbours)
            for scheme, values in reasons.parts.items():
                parts[scheme] += weight * values / span
        return Reasons(dict(parts), base, neighbours)

    def _added(self, scores: Sequence[Scores]) -> Scores:
        evidence = np.any([np.asarray(each.evidence) for each in scores], axis=0)
        strength = np.prod([np.asarray(each.strength) for each in scores], axis=0) ** (1 / len(scores))
        return Scores(
            (self._scaled(scores) * self._weights).sum(axis=2) + self._biases, evidence, strength=strength
        )

    def _scaled(self, scores: Sequence[Scores]) -> Floats:
        """By text, category and member."""
        scales = [
            self._scale(member, each.values) for member, each in zip(self._members, scores, strict=True)
        ]
        return np.stack(
            [(x.values - floor) / span for x, (floor, span) in zip(scores, scales, strict=True)], 2
        )

    def _state(self) -> State:
        return {"weights": self._mix.weights, "biases": self._mix.biases} if self._mix else {}

    @cached_property
    def _mix(self) -> mixing.Mix | None:
        if len(sample := self._training.sample()) < mixing.FEWEST:
            return None
        scores = [member.score_sample() for member in self._members]
        features, known = self._scaled(scores), np.all([np.asarray(each.evidence) for each in scores], axis=0)
        base = np.where(known[:, None], features.sum(axis=2), -np.inf)
        return mixing.learn(features, base, sample, np.full(len(scores), PENALTY), np.ones(len(scores), bool))


def _scale(member: Fitted, scores: Floats) -> tuple[Floats, Floats]:
    """What to subtract from each text's scores and then divide them by.

    Margins already mean the same for every text. Other scores are made to reach 1 at the best, from 0
    or from the worst, whichever is lower.
    """
    if getattr(member.scorer, "gives_margins", False):
        return _as_they_are(member, scores)
    floor = np.minimum(scores.min(axis=1, keepdims=True), 0)
    span = scores.max(axis=1, keepdims=True) - floor
    return floor, np.where(span > 0, span, 1)


def _as_they_are(member: Fitted, scores: Floats) -> tuple[Floats, Floats]:
    return np.zeros((len(scores), 1)), np.ones((len(scores), 1))

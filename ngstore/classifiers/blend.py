"""A weighted sum of other models' scores."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from ngstore.api import Fitted, Floats, Model, Reasons, Scheme, Scores, Texts, Training, plugin


@dataclass(frozen=True)
class Blend:
    """Several models added up, each on a common scale: models=linear+weighted,weights=1+1."""

    models: tuple[Model, ...] = plugin("linear+weighted")
    weights: tuple[float, ...] = ()

    per_category = ()

    def __post_init__(self) -> None:
        if not self.models or len(self.weights) not in (0, len(self.models)):
            raise ValueError("name at least one model, and give a weight for each or for none")

    def schemes(self) -> list[Scheme]:
        return [scheme for model in self.models for scheme in model.schemes()]

    def fit(self, training: Training) -> "BlendScorer":
        weights = self.weights or (1.0,) * len(self.models)
        return BlendScorer([(model.fit(training), w) for model, w in zip(self.models, weights, strict=True)])


@dataclass(frozen=True)
class BlendScorer:
    members: list[tuple[Fitted, float]]

    def score(self, texts: Texts) -> Scores:
        total: Any = 0.0
        evidence: Any = False
        for member, weight in self.members:
            scores = member.score(texts)
            floor, span = _scale(member, scores.values)
            total = total + weight * (scores.values - floor) / span
            evidence = evidence | scores.evidence
        return Scores(total, evidence)

    def explain(self, texts: Texts, category: int) -> Reasons:
        parts: dict[Scheme, Any] = defaultdict(float)
        base = 0.0
        for member, weight in self.members:
            floor, span = (value.item() for value in _scale(member, member.score(texts).values))
            reasons = member.explain(texts, category)
            base += weight * (reasons.base - floor) / span
            for scheme, values in reasons.parts.items():
                parts[scheme] += weight * values / span
        return Reasons(dict(parts), base)


def _scale(member: Fitted, scores: Floats) -> tuple[Floats, Floats]:
    """What to subtract from each text's scores and then divide them by.

    Margins already mean the same for every text. Other scores are made to reach 1 at the best, from 0
    or from the worst, whichever is lower.
    """
    if getattr(member.scorer, "gives_margins", False):
        return np.zeros((len(scores), 1)), np.ones((len(scores), 1))
    floor = np.minimum(scores.min(axis=1, keepdims=True), 0)
    span = scores.max(axis=1, keepdims=True) - floor
    return floor, np.where(span > 0, span, 1)

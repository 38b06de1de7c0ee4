"""A fitted, calibrated model that decides."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from ngstore.api import Floats, Ints, Neighbour, Texts
from ngstore.errors import InputError, StoreError
from ngstore.models.corpus_stats import Census
from ngstore.models.model import Model
from ngstore.models.training import Source
from ngstore.prediction.calibration.features import Ranking
from ngstore.prediction.calibration.fit import FEWEST, calibrate

#: `decision=auto` gives sets once this share of the documents, and this many, have several labels.
SEVERAL_SHARE, SEVERAL_DOCUMENTS = 0.05, 3

Abstention = Literal["empty", "unknown script", "no evidence", "low confidence"]


class Decisions(NamedTuple):
    """For a batch of texts."""

    #: A column per category.
    scores: Floats
    #: Each text's categories from the best.
    order: Ints
    #: For the first columns of `order`; the rest are 0. None without calibration.
    confidences: Floats | None
    #: The places in `order` of each text's labels.
    chosen: Sequence[Sequence[int]]
    abstentions: Sequence[Abstention | None]
    neighbours: Sequence[Sequence[Neighbour]] | None

    def confidence(self, text: int, place: int) -> float | None:
        if self.confidences is None or self.abstentions[text] not in (None, "low confidence"):
            return None
        return float(self.confidences[text, place]) if place < self.confidences.shape[1] else 0.0


@dataclass(frozen=True)
class Score:
    label: str
    #: Higher is better.
    score: float
    confidence: float | None


@dataclass(frozen=True)
class Prediction:
    id: str | None
    #: The best label, or None when it abstains.
    label: str | None
    labels: list[str]
    #: The probability that the best label is right. None if it cannot be known.
    confidence: float | None
    scores: list[Score]
    model: str
    revision: int
    #: Why there is no label.
    abstained: Abstention | None = None
    #: The stored documents that the answer rests on, where the classifier names them.
    neighbours: list[dict[str, Any]] | None = None


class Predictor:
    """Safe to share between threads if `source` is. Sent to a worker, it is fitted again from its caches."""

    def __init__(self, model: Model, source: Source, revision: int = 0, confidence: bool = True) -> None:
        """Without `confidence`, it is calibrated only if its decisions need that."""
        require_categories(source)
        self.model = model
        self.source = source
        self.revision = revision
        self.fitted = model.fit(source)
        self.decision = _decision(model, source.census)
        sets = self.decision == "threshold"
        self.calibration = calibrate(self.fitted, source, sets=sets) if confidence or sets else None

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor, (self.model, self.source, self.revision)

    def decide(self, texts: Texts, min_confidence: float | None = None) -> Decisions:
        if min_confidence and not self.calibration:
            raise InputError(
                f"--min-confidence needs a confidence, and that needs at least {FEWEST} stored documents"
            )
        scores, sizes = self.fitted.score(texts), self.source.sizes
        ranking = Ranking.of(scores.values, sizes, list(texts))
        wanted = ranking.scores == ranking.scores[:, :1]
        confidences = None
        if self.calibration:
            sets = self.decision == "threshold"
            confidences = self.calibration.confidences(ranking, sizes, exclusive=not sets)
            candidates = wanted[:, : confidences.shape[1]]
            if sets:
                candidates |= confidences >= max(self.calibration.threshold, min_confidence or 0)
            if min_confidence:
                wanted[confidences[:, 0] < min_confidence] = False

        abstentions = list(map(self._abstention, texts, np.asarray(scores.evidence), wanted[:, 0]))
        chosen = [
            [] if why else np.flatnonzero(row).tolist() for why, row in zip(abstentions, wanted, strict=True)
        ]
        return Decisions(
            scores.values, ranking.categories, confidences, chosen, abstentions, scores.neighbours
        )

    def predictions(self, decisions: Decisions, ids: Sequence[str | None], top: int) -> list[Prediction]:
        return [self._prediction(decisions, text, name, top) for text, name in enumerate(ids)]

    def _prediction(self, decisions: Decisions, text: int, name: str | None, top: int) -> Prediction:
        chosen, abstention = decisions.chosen[text], decisions.abstentions[text]
        scores = {}
        if abstention in (None, "low confidence"):
            for place in sorted({*range(min(top, len(self.source.categories))), *chosen}):
                column = decisions.order[text, place]
                score = float(decisions.scores[text, column])
                scores[place] = Score(
                    self.source.categories[column], score, decisions.confidence(text, place)
                )
        labels = [scores[place].label for place in chosen]
        return Prediction(
            id=name,
            label=labels[0] if labels else None,
            labels=labels,
            confidence=decisions.confidence(text, 0),
            scores=list(scores.values()),
            model=self.model.spec,
            revision=self.revision,
            abstained=abstention,
            neighbours=[near._asdict() for near in decisions.neighbours[text]]
            if decisions.neighbours
            else None,
        )

    def _abstention(self, text: str, evidence: bool, confident: bool) -> Abstention | None:
        if not text.strip():
            return "empty"
        if self.source.census.is_foreign(text):
            return "unknown script"
        if not evidence:
            return "no evidence"
        return None if confident else "low confidence"


def require_categories(source: Source) -> None:
    if len(source.categories) < 2:
        has = f"only the category '{source.categories[0]}'" if source.categories else "no documents"
        raise StoreError(
            f"the store has {has}, so there is nothing to choose between: train it on at least two categories"
        )


def _decision(model: Model, census: Census) -> str:
    if model.decision != "auto":
        return model.decision
    several = census.several >= max(SEVERAL_SHARE * census.documents, SEVERAL_DOCUMENTS)
    return "threshold" if several else "best"

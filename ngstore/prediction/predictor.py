"""A fitted and calibrated model, which turns scores into labels and confidences."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ngstore.api import Features, Floats, Ints, Neighbour, Scores, Texts
from ngstore.core import taxonomy
from ngstore.core.features import features_of
from ngstore.errors import InputError, StoreError
from ngstore.messages import Message
from ngstore.models.corpus_stats import CorpusStats
from ngstore.models.model import Decision, Fitted, Model
from ngstore.models.model_data import ModelData
from ngstore.models.training import TrainingData
from ngstore.prediction.calibration import parts
from ngstore.prediction.calibration.features import Ranking
from ngstore.prediction.calibration.fit import FEWEST, Calibration, calibrate
from ngstore.results import Abstention, Prediction, Score


class Decisions(NamedTuple):
    """What a predictor has decided for a batch of texts, as arrays with a row for each text."""

    #: The scores, with a column for each category.
    scores: Floats
    #: Each text's categories, the best first.
    order: Ints
    #: The confidences of the first columns of `order`. The rest are 0. It is None without a calibration.
    confidences: Floats | None
    #: The places in `order` of each text's labels.
    chosen: Sequence[Sequence[int]]
    abstentions: Sequence[Abstention | None]
    neighbours: Sequence[Sequence[Neighbour]] | None
    #: For each text whose best label fell short, the parent label that it gets instead, and its confidence.
    parents: Mapping[int, tuple[str, float]]

    def confidence(self, text: int, place: int) -> float | None:
        """Return the confidence of the category at this place in a text's ranking, if there is one."""
        if self.confidences is None or self.abstentions[text] not in (None, "low confidence"):
            return None
        return float(self.confidences[text, place]) if place < self.confidences.shape[1] else 0.0


@dataclass(frozen=True)
class Predictor:
    """A fitted classifier with its calibration.

    It is safe to share between threads if its data is. A worker receives only the model and the data, and
    rebuilds the scorer from the data's cached states.
    """

    model: Model
    data: TrainingData
    revision: int
    fitted: Fitted
    #: The model's decision rule, with `auto` resolved.
    decision: Decision
    calibration: Calibration | None
    #: The separator between the levels of a label, if the labels are paths.
    separator: str | None = None
    #: For a served model that is not loaded, the snapshot in which it looks n-grams up during this call.
    source: TrainingData | None = None

    @staticmethod
    def fit(model: Model, data: TrainingData, revision: int = 0, *, confidence: bool = True) -> "Predictor":
        """Fit and calibrate a model. Without `confidence`, calibrate only if its decisions need that."""
        require_categories(data)
        fitted, decision = model.fit(data), _decision(model, data.stats)
        calibration = calibrate(fitted) if confidence or decision == "threshold" else None
        return Predictor(model, data, revision, fitted, decision, calibration)

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor.fit, (self.model, self.data, self.revision), {"separator": self.separator}

    @property
    def is_loaded(self) -> bool:
        """Whether it answers from memory alone, so that it needs no connection and can go to a worker."""
        return self.data.is_loaded

    def reading(self) -> AbstractContextManager[None]:
        """Let the model read from `source` until the block ends."""
        return self.data.reading(self.source) if isinstance(self.data, ModelData) else nullcontext()

    def features(self, metadata: Mapping[str, Any] | None) -> Features:
        """Return a record's values in the feature columns that the model was fitted with."""
        return features_of(metadata, self.data.feature_columns)

    def decide(self, texts: Texts, min_confidence: float | None = None) -> Decisions:
        """Score a batch of texts, and choose each one's labels or its reason to abstain."""
        with self.reading():
            return self._decide(texts, min_confidence)

    def _decide(self, texts: Texts, min_confidence: float | None) -> Decisions:
        if min_confidence and not self.calibration:
            message = Message(
                "{option.min_confidence} needs a confidence, and that needs at least {fewest} stored "
                "documents that share their category with another",
                fewest=FEWEST,
            )
            raise InputError(message, code="no_confidence", parameter="min_confidence")
        scores = self.fitted.score(texts)
        ranking = self._ranking(scores, texts)
        wanted = ranking.scores == ranking.scores[:, :1]
        confidences = None
        if self.calibration:
            sets = self.decision == "threshold"
            confidences = self._confidences(self.calibration, ranking, exclusive=not sets)
            candidates = wanted[:, : confidences.shape[1]]
            if sets:
                candidates |= confidences >= max(self.calibration.threshold, min_confidence or 0)
            if min_confidence:
                wanted[confidences[:, 0] < min_confidence] = False

        abstentions = list(map(self._abstention, texts, np.asarray(scores.evidence), wanted[:, 0]))
        chosen = [
            [] if why else np.flatnonzero(row).tolist() for why, row in zip(abstentions, wanted, strict=True)
        ]
        parents = {}
        if self.separator and min_confidence and confidences is not None:
            for text, why in enumerate(abstentions):
                if why == "low confidence":
                    order = ranking.categories[text]
                    if parent := self._parent(order, confidences[text], self.separator, min_confidence):
                        parents[text] = parent
        return Decisions(
            scores.values, ranking.categories, confidences, chosen, abstentions, scores.neighbours, parents
        )

    def _parent(
        self, order: Ints, confidences: Floats, separator: str, least: float
    ) -> tuple[str, float] | None:
        """Return the best label's deepest ancestor whose categories together reach `least` confidence."""
        names = [self.data.categories[column] for column in order[: len(confidences)]]
        for parent in reversed(taxonomy.ancestors(names[0], separator)):
            own = confidences[[taxonomy.is_within(name, parent, separator) for name in names]]
            together = float(1 - (1 - own).prod() if self.decision == "threshold" else min(own.sum(), 1))
            if together >= least:
                return parent, together
        return None

    def _ranking(self, scores: Scores, texts: Texts) -> Ranking:
        return Ranking.of(scores, tie_order(self.data), self.fitted.words_read(texts))

    def _confidences(self, calibration: Calibration, ranking: Ranking, *, exclusive: bool) -> Floats:
        """Return the confidences, lowered for a text that repeats itself or whose parts disagree."""

        def classify(texts: Texts) -> Floats:
            again = self._ranking(self.fitted.score(texts), texts)
            ranked = calibration.confidences(again, self.data.sizes, exclusive=exclusive)
            by_category = np.zeros(again.scores.shape)
            np.put_along_axis(by_category, again.categories[:, : ranked.shape[1]], ranked, 1)
            return by_category

        confidences = calibration.confidences(ranking, self.data.sizes, exclusive=exclusive)
        best = parts.without_repetition(ranking.texts, confidences[:, 0], classify)
        # Where a text may have several labels, its parts may well have different ones.
        if exclusive and calibration.lengths is not None:
            best = parts.without_conflict(
                ranking.texts, ranking.categories[:, 0], best, calibration.lengths, classify
            )
        return np.asarray(confidences * np.minimum(best / np.maximum(confidences[:, 0], 1e-12), 1)[:, None])

    def predictions(self, decisions: Decisions, ids: Sequence[str | None], top: int) -> list[Prediction]:
        """Turn decisions into a result for each text, which lists its `top` best categories."""
        return [self._prediction(decisions, text, name, top) for text, name in enumerate(ids)]

    def _prediction(self, decisions: Decisions, text: int, name: str | None, top: int) -> Prediction:
        chosen, abstention = decisions.chosen[text], decisions.abstentions[text]
        scores, guess = {}, None
        if abstention in (None, "low confidence"):
            guess = self.data.categories[decisions.order[text, 0]]
            for place in sorted({*range(min(top, len(self.data.categories))), *chosen}):
                column = decisions.order[text, place]
                score = float(decisions.scores[text, column])
                scores[place] = Score(self.data.categories[column], score, decisions.confidence(text, place))
        labels = [scores[place].label for place in chosen]
        confidence = decisions.confidence(text, 0)
        if parent := decisions.parents.get(text):
            labels, confidence, abstention = [parent[0]], parent[1], None
        neighbours = None
        if decisions.neighbours:
            neighbours = [near._asdict() for near in decisions.neighbours[text]]
        return Prediction(
            id=name,
            label=labels[0] if labels else None,
            labels=labels,
            confidence=confidence,
            best_guess=guess,
            scores=list(scores.values()),
            model=self.model.spec,
            revision=self.revision,
            abstained=abstention,
            neighbours=neighbours,
        )

    def _abstention(self, text: str, evidence: bool, confident: bool) -> Abstention | None:
        """Return the reason why a text gets no label, or None if it gets one."""
        if not text.strip():
            return "empty"
        if not self.model.encoders and self.data.stats.is_foreign(text):  # an encoder may know the language
            return "unknown script"
        if not evidence:
            return "no evidence"
        return None if confident else "low confidence"


def tie_order(data: TrainingData) -> Ints:
    """Return the categories in the order in which they win ties: by number of documents, and then by name."""
    return np.argsort(-data.sizes, kind="stable")


def require_categories(data: TrainingData) -> None:
    """Raise an error unless there are at least two categories to choose between."""
    if len(data.categories) < 2:
        has = f"only the category '{data.categories[0]}'" if data.categories else "no documents"
        raise StoreError(
            f"the store has {has}, so there is nothing to choose between: train at least two categories",
            code="too_few_categories",
        )


def _decision(model: Model, stats: CorpusStats) -> Decision:
    """Resolve the decision rule `auto`: a threshold for a multi-label corpus, and else the best label."""
    if model.decision != "auto":
        return model.decision
    return "threshold" if stats.has_label_sets else "best"

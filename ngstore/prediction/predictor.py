"""A fitted and calibrated model, which turns scores into labels and confidences."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ngstore.api import Features, Floats, Ints, Neighbour, Scores, Texts
from ngstore.core import taxonomy
from ngstore.core.documents import Document
from ngstore.core.features import features_of
from ngstore.errors import InputError, StoreError
from ngstore.kernels.ranking import chosen as chosen_places
from ngstore.messages import Message
from ngstore.models.corpus_stats import CorpusStats
from ngstore.models.model import Decision, Fitted, Model
from ngstore.models.model_data import ModelData
from ngstore.models.training import TrainingData
from ngstore.prediction.calibration.features import Ranking
from ngstore.prediction.calibration.fit import NEEDED, Calibration, calibrate
from ngstore.prediction.policy import Policy
from ngstore.results import Abstention, Prediction, Rule, Score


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
    #: The number of categories that the policy allows. The others are last in `order`.
    allowed: int
    #: The rule that has chosen each text's label, for the texts that one matches.
    rules: Mapping[int, Rule]

    def answer_confidence(self, text: int) -> float | None:
        """Return the confidence of a text's answer, or of its best guess if it has none."""
        return 1.0 if text in self.rules else self.confidence(text, 0)

    def confidence(self, text: int, place: int) -> float | None:
        """Return the confidence of the category at this place in a text's ranking, if there is one."""
        if self.confidences is None or self.abstentions[text] not in (None, "low confidence"):
            return None
        return self.confidences.item(text, place) if place < self.confidences.shape[1] else 0.0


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
    #: The categories in the order in which they win ties.
    preferred: Ints
    #: The separator between the levels of a label, if the labels are paths.
    separator: str | None = None
    #: For a served model that is not loaded, the snapshot in which it looks n-grams up during this call.
    source: TrainingData | None = None
    policy: Policy | None = None

    @staticmethod
    def fit(model: Model, data: TrainingData, revision: int = 0, *, confidence: bool = True) -> "Predictor":
        """Fit and calibrate a model. Without `confidence`, calibrate only if its decisions need that."""
        require_categories(data)
        fitted, decision = model.fit(data), _decision(model, data.stats)
        calibration = calibrate(fitted) if confidence or decision == "threshold" else None
        return Predictor(model, data, revision, fitted, decision, calibration, tie_order(data))

    def __reduce__(self) -> tuple[Any, ...]:
        return (
            Predictor.fit,
            (self.model, self.data, self.revision),
            {"separator": self.separator, "policy": self.policy},
        )

    @property
    def is_loaded(self) -> bool:
        """Whether it answers from memory alone, so that it needs no connection and can go to a worker."""
        return self.data.is_loaded

    def reading(self) -> AbstractContextManager[None]:
        """Let the model read from `source` until the block ends."""
        return self.data.reading(self.source) if isinstance(self.data, ModelData) else nullcontext()

    def features(self, record: Document) -> Features:
        """Return a record's values in the model's feature columns, and in the columns that rules read."""
        values = features_of(record.metadata, self.data.feature_columns)
        return self.policy.rule_values(record) | values if self.policy else values

    @property
    def reads_columns(self) -> bool:
        return bool(self.data.feature_columns or (self.policy and self.policy.reads_columns))

    def narrowed(self, only: Iterable[str], thresholds: Mapping[str, float]) -> "Predictor":
        """Return a predictor that answers `only` these categories, if any, with higher thresholds."""
        if thresholds and not self.calibration:
            raise _no_confidence_error()
        policy = self.policy or Policy.of({}, self.data.categories)
        return replace(self, policy=policy.narrowed(only, thresholds))

    def without_thresholds(self) -> "Predictor":
        """Return a predictor for suggestions and explanations, which are wanted however unsure it is."""
        return replace(self, policy=self.policy and self.policy.without_thresholds())

    def decide(self, texts: Texts, min_confidence: float | None = None) -> Decisions:
        """Score a batch of texts, and choose each one's labels or its reason to abstain."""
        if self.source is None:
            return self._decide(texts, min_confidence)
        with self.reading():
            return self._decide(texts, min_confidence)

    def _decide(self, texts: Texts, min_confidence: float | None) -> Decisions:
        if min_confidence and not self.calibration:
            raise _no_confidence_error()
        scores = self.fitted.score(texts)
        ranking = self._ranking(scores, texts)
        confidences, threshold = None, math.inf
        if self.calibration:
            exclusive = self.decision != "threshold"
            confidences = self.calibration.confidences(ranking, exclusive=exclusive, classify=self._of_parts)
            if not exclusive:
                threshold = max(self.calibration.threshold, min_confidence or 0)

        chosen = chosen_places(ranking.scores, confidences, min_confidence or 0, threshold)
        allowed = len(self.data.categories)
        if self.policy:
            allowed = int(self.policy.allowed.sum())
            chosen = _permitted(chosen, ranking.categories, confidences, self.policy.thresholds, allowed)
        assert scores.evidence is not None
        abstentions = list(map(self._abstention, texts, scores.evidence.tolist(), chosen))
        if any(abstentions):
            chosen = [[] if why else places for why, places in zip(abstentions, chosen, strict=True)]
        rules = {}
        for text, (rule, column) in self.policy.rulings(texts).items() if self.policy else ():
            rules[text], abstentions[text] = rule, None
            chosen[text] = [ranking.categories[text].tolist().index(column)]
        parents = {}
        if self.separator and confidences is not None and allowed:
            parents = self._parents(
                ranking.categories, confidences[:, :allowed], abstentions, min_confidence or 0
            )
        return Decisions(
            scores.values,
            ranking.categories,
            confidences,
            chosen,
            abstentions,
            scores.neighbours,
            parents,
            allowed,
            rules,
        )

    def _ranking(self, scores: Scores, texts: Texts) -> Ranking:
        permitted = self.policy.demoted(scores) if self.policy else scores
        return Ranking.of(permitted, self.preferred, self.fitted.words_read(texts))

    def _parents(
        self, order: Ints, confidences: Floats, abstentions: Sequence[Abstention | None], least: float
    ) -> dict[int, tuple[str, float]]:
        """Return the parent label and its confidence for each text that is too unsure for its own label."""
        assert self.separator
        parents = {}
        for text, why in enumerate(abstentions):
            if why == "low confidence":
                needed = max(least, self.policy.thresholds[order[text, 0]]) if self.policy else least
                if parent := self._parent(order[text], confidences[text], self.separator, needed):
                    parents[text] = parent
        return parents

    def _parent(
        self, order: Ints, confidences: Floats, separator: str, least: float
    ) -> tuple[str, float] | None:
        """Return the best label's deepest ancestor whose categories together reach `least` confidence."""
        names = [self.data.categories[column] for column in order[: len(confidences)]]
        for parent in reversed(taxonomy.ancestors(names[0], separator)):
            own = confidences[[taxonomy.is_within(name, parent, separator) for name in names]]
            together = float(1 - (1 - own).prod() if self.decision == "threshold" else min(own.sum(), 1))
            if together >= least and (not self.policy or self.policy.permits(parent, together)):
                return parent, together
        return None

    def _of_parts(self, parts: Texts) -> list[dict[int, float]]:
        """Classify parts of texts, and return the confidence of each in its best few categories."""
        assert self.calibration
        ranking = self._ranking(self.fitted.score(parts), parts)
        confidences = self.calibration.confidences(ranking, exclusive=self.decision != "threshold")
        candidates = ranking.categories[:, : confidences.shape[1]]
        return list(map(dict, map(zip, candidates.tolist(), confidences.tolist())))

    def predictions(self, decisions: Decisions, ids: Sequence[str | None], top: int) -> list[Prediction]:
        """Turn decisions into a result for each text, which lists its `top` best categories."""
        return [self._prediction(decisions, text, name, top) for text, name in enumerate(ids)]

    def _prediction(self, decisions: Decisions, text: int, name: str | None, top: int) -> Prediction:
        chosen, abstention = decisions.chosen[text], decisions.abstentions[text]
        names, scores, labels, guess = self.data.categories, [], [], None
        if abstention in (None, "low confidence") and decisions.allowed:
            guess = names[decisions.order.item(text, chosen[0] if chosen else 0)]
            places: Sequence[int] = range(min(top, decisions.allowed))
            if chosen and chosen[-1] >= top:
                places = sorted({*places, *chosen})
            for place in places:
                column = decisions.order.item(text, place)
                score = decisions.scores.item(text, column)
                scores.append(Score(names[column], score, decisions.confidence(text, place)))
            labels = [names[decisions.order.item(text, place)] for place in chosen]
        confidence = decisions.answer_confidence(text)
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
            scores=scores,
            model=self.model.spec,
            revision=self.revision,
            abstained=abstention,
            neighbours=neighbours,
            rule=decisions.rules.get(text),
        )

    def _abstention(self, text: str, evidence: bool, chosen: Sequence[int]) -> Abstention | None:
        """Return the reason why a text gets no label, or None if it gets one."""
        if not text or text.isspace():
            return "empty"
        if not self.model.encoders and self.data.stats.is_foreign(text):  # an encoder may know the language
            return "unknown script"
        if not evidence:
            return "no evidence"
        return None if chosen else "low confidence"


def _permitted(
    chosen: Sequence[Sequence[int]], order: Ints, confidences: Floats | None, thresholds: Floats, allowed: int
) -> list[list[int]]:
    """Keep the chosen places whose categories are allowed and reach their thresholds.

    A text whose best category falls short gets no label. A confidence that is not known reaches no threshold.
    """
    known = np.zeros(order.shape)
    if confidences is not None:
        known[:, : confidences.shape[1]] = confidences
    passes = known >= thresholds[order]
    passes[:, allowed:] = False
    return [
        [x for x in places if own[x]] if own[0] else [] for places, own in zip(chosen, passes, strict=True)
    ]


def _no_confidence_error() -> InputError:
    message = Message("{option.min_confidence} needs a confidence, and that needs {needed}", needed=NEEDED)
    return InputError(message, code="no_confidence", parameter="min_confidence")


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

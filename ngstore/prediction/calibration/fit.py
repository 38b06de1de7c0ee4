"""Learning from held-out scores how any classifier's scores map to the probability of being right."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ngstore.api import Example, Floats, Ints, Scores, State, Texts, with_copies
from ngstore.kernels.confidence import CANDIDATES, LOG_ODDS, Answers, Confidence, Labels
from ngstore.models import packing
from ngstore.models.held_out import category_ranks, rows_of
from ngstore.models.model import Fitted
from ngstore.models.model_data import ModelData
from ngstore.models.training import StateKey
from ngstore.prediction.calibration import familiarity, features, logistic, parts
from ngstore.prediction.calibration.familiarity import Familiar, Vocabularies, Vocabulary, Wording
from ngstore.prediction.calibration.features import Ranking
from ngstore.runtime.progress import task
from ngstore.runtime.registry import code_of

#: With fewer held-out documents than this, there is no confidence.
FEWEST = 30
#: What a confidence needs, for error messages. A text's copies do not help, since they are held out with it.
NEEDED = f"at least {FEWEST} documents that share their category, and some n-grams, with a different text"
_LOWEST_THRESHOLD = 0.2
#: The name of the calibration among a model's states.
STATE_NAME = "calibration"


class Calibration:
    """What turns one model's scores into confidences. It is made from a state of `from_scores`."""

    def __init__(self, state: Any, sizes: Ints) -> None:
        #: The confidence from which a further label is given.
        self.threshold = float(state["threshold"])
        familiar = Familiar(**{name: state[name] for name in Familiar._fields if name in state})
        self._confidence = Confidence(state["best"], state["others"], familiar)
        self._labels = Labels(sizes, state["pairs"])
        self._vocabulary = Vocabulary(state[familiarity.VOCABULARY])
        # A model file of format 1 has no lengths.
        self._lengths = parts.UsualLengths(state["lengths"]) if "lengths" in state else None

    def confidences(
        self, ranking: Ranking, *, exclusive: bool, classify: parts.Classify | None = None
    ) -> Floats:
        """Return a column for each candidate. If they are `exclusive`, they fall and sum to at most 1.

        With `classify`, they are lowered for a text that repeats itself or whose parts disagree.
        """
        answers = Answers(ranking, self._vocabulary.wording(ranking.texts), self._labels)
        confidences: Floats = self._confidence.of(answers, exclusive)
        if not classify:
            return confidences
        if rows := answers.may_be_repeated():
            parts.limit_repeated(ranking, rows, confidences, classify)
        # Where a text may have several labels, its parts may well have different ones.
        if exclusive and self._lengths and (rows := answers.at_least(self._lengths.long)):
            parts.limit_conflicting(ranking, rows, confidences, classify, self._lengths)
        return confidences


def calibrate(fitted: Fitted) -> Calibration | None:
    """Return the model's calibration, or None if there are too few documents."""
    state = cached_state(fitted)
    try:
        return Calibration(state, fitted.data.sizes) if state else None
    except packing.DAMAGE:
        if isinstance(fitted.data, ModelData) and not fitted.data.has_documents:
            raise
    # The store's cache is damaged, but its documents are not.
    state = _fit(fitted)
    return Calibration(state, fitted.data.sizes) if state else None


def cached_state(fitted: Fitted) -> State:
    """Return the arrays of the model's calibration, and fit them unless they are cached."""
    fingerprint = f"{STATE_NAME} {code_of(__name__)} {fitted.model.scoring_key}"
    reorder = _reordered if fitted.model.ignores_names else None
    return fitted.data.cached(StateKey(STATE_NAME, fingerprint, reorder, owner=None), lambda: _fit(fitted))


def _reordered(state: State, columns: Ints) -> State:
    """Return a calibration's state with each category k moved to `columns[k]`."""
    if not state:
        return state
    first, second = np.divmod(np.asarray(state["pairs"]), len(columns))
    return {**state, "pairs": np.sort(columns[first].astype(np.int64) * len(columns) + columns[second])}


def _fit(fitted: Fitted) -> State:
    """Score the sample with its documents held out, and fit a calibration to those scores."""
    data = fitted.data
    if data.stats.documents < FEWEST:
        return {}
    with task("Calibrating"):
        scores = fitted.score_sample()
    return from_scores(fitted, data.sample(), scores)


def from_scores(
    fitted: Fitted, sample: Sequence[Example], scores: Scores, allowed: Vocabularies | None = None
) -> State:
    """Fit a calibration to a sample's held-out scores. `allowed` limits the words that it may remember."""
    data = fitted.data
    # A category's only text is always wrong when it is held out, which says nothing about other answers.
    can_be_right = [any(data.sizes[k] > own.count(k) for k in own) for own in with_copies(sample)]
    rows = np.flatnonzero(np.asarray(scores.evidence) & can_be_right)
    if len(rows) < FEWEST:
        return {}
    scored = [sample[row] for row in rows.tolist()]
    texts = fitted.words_read(Texts.of(scored))
    scores = rows_of(scores, rows)
    ranking = Ranking.of(scores, category_ranks(data, sample).argsort(), texts)
    known = familiarity.vocabularies(texts)
    if allowed is not None:
        known = known.within(allowed)
    wording, truth = Vocabulary(known.left_out).wording(texts), ranking.truth(scored)

    pairs = features.label_pairs(scored, len(data.categories))
    answers = Answers(ranking, wording, Labels(data.sizes, pairs))
    further = answers.of_others(truth.view(np.uint8))
    right, further_right = truth[:, 0], truth[:, 1:CANDIDATES].ravel()
    others = logistic.fit(further, further_right)

    # A label raises the expected F1 exactly when its probability is above half the best achievable F1.
    taken = further_right[np.argsort(-logistic.predict(others, further), kind="stable")]
    true_positives = right.sum() + np.append(0, taken.cumsum())
    predicted_positives = len(right) + np.arange(len(true_positives))
    f1 = 2 * true_positives / (sum(len(example.labels) for example in scored) + predicted_positives)
    return {
        "best": logistic.fit(answers.of_best(), right, LOG_ODDS),
        "others": others,
        "pairs": pairs,
        familiarity.VOCABULARY: known.whole,
        **Familiar.fit(answers, Wording(*wording.T), ranking.support)._asdict(),
        "lengths": parts.usual_lengths(fitted),
        "threshold": np.array(max(f1.max() / 2, _LOWEST_THRESHOLD)),
    }

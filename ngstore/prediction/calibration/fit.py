"""Learning from held-out scores how any classifier's scores map to the probability of being right."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ngstore.api import Example, Floats, Ints, Scores, State, Texts, with_copies
from ngstore.models.held_out import category_ranks
from ngstore.models.model import Fitted
from ngstore.models.training import StateKey
from ngstore.prediction.calibration import familiarity, features, logistic, parts
from ngstore.prediction.calibration.familiarity import Familiar, Vocabularies, Wording
from ngstore.prediction.calibration.features import CANDIDATES, Ranking
from ngstore.runtime.progress import task
from ngstore.runtime.registry import code_of

#: With fewer held-out documents than this, there is no confidence.
FEWEST = 30
_LOWEST_THRESHOLD = 0.2
#: The name of the calibration among a model's states.
STATE_NAME = "calibration"


@dataclass(frozen=True)
class Calibration:
    """What turns one model's scores into confidences."""

    #: One logistic fit for the best category, and one for those after it.
    best: Floats
    others: Floats
    #: The labels that the sample's documents have together: see `features.label_pairs`.
    pairs: Ints
    #: The confidence from which a further label is given.
    threshold: float
    #: What the sample's texts are like: see `familiarity`.
    vocabulary: Ints
    familiar: Familiar
    #: The quantiles of the lengths of the sample's texts. A model file of format 1 has none.
    lengths: Floats | None

    def confidences(self, ranking: Ranking, sizes: Ints, *, exclusive: bool) -> Floats:
        """Return a column for each candidate. If they are `exclusive`, they fall and sum to at most 1."""
        wording = Wording.of(ranking.texts, self.vocabulary)
        # A model file of format 1 has weights for only the first features.
        best = logistic.predict(self.best, features.of_best(ranking, wording)[:, : self.best.shape[1] - 1])
        # Nothing about a text makes its answer worse than a guess.
        guess = np.minimum(best, 1 / len(sizes))
        best = np.maximum(self.familiar.limit(best, wording, ranking.strength, ranking.support), guess)[
            :, None
        ]
        others = logistic.predict(self.others, features.of_others(ranking, sizes, self.pairs))
        if exclusive:
            others = np.minimum(np.minimum.accumulate(others, axis=1), 0.99 * best)
            others *= np.minimum((1 - best) / np.maximum(others.sum(axis=1, keepdims=True), 1e-12), 1)
        return np.hstack([best, others])


def calibrate(fitted: Fitted) -> Calibration | None:
    """Return the model's calibration, or None if there are too few documents."""
    state: Any = cached_state(fitted)
    if not state:
        return None
    familiar = Familiar(**{name: state[name] for name in Familiar._fields if name in state})
    threshold = float(state["threshold"])
    return Calibration(
        state["best"],
        state["others"],
        state["pairs"],
        threshold,
        state[familiarity.VOCABULARY],
        familiar,
        state.get("lengths"),
    )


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
    coverage = None if scores.coverage is None else scores.coverage[rows]
    scores = Scores(scores.values[rows], strength=np.asarray(scores.strength)[rows], coverage=coverage)
    ranking = Ranking.of(scores, category_ranks(data, sample).argsort(), texts)
    known = familiarity.vocabularies(texts)
    if allowed is not None:
        known = known.within(allowed)
    wording, truth = Wording.of(texts, known.left_out), ranking.truth(scored)

    pairs = features.label_pairs(scored, len(data.categories))
    further = features.of_others(ranking, data.sizes, pairs, truth[:, :CANDIDATES])
    further = further.reshape(-1, further.shape[2])
    right, further_right = truth[:, 0], truth[:, 1:CANDIDATES].ravel()
    others = logistic.fit(further, further_right)

    # A label raises the expected F1 exactly when its probability is above half the best achievable F1.
    taken = further_right[np.argsort(-logistic.predict(others, further), kind="stable")]
    true_positives = right.sum() + np.append(0, taken.cumsum())
    predicted_positives = len(right) + np.arange(len(true_positives))
    f1 = 2 * true_positives / (sum(len(example.labels) for example in scored) + predicted_positives)
    return {
        "best": logistic.fit(features.of_best(ranking, wording), right, features.LOG_ODDS),
        "others": others,
        "pairs": pairs,
        familiarity.VOCABULARY: known.whole,
        **Familiar.fit(wording, ranking.strength, ranking.support)._asdict(),
        "lengths": parts.usual_lengths(fitted.words_read(Texts.of(data.first(parts.LENGTH_SAMPLE)))),
        "threshold": np.array(max(f1.max() / 2, _LOWEST_THRESHOLD)),
    }

"""From any classifier's scores to the probability that a label is right, learnt from held-out scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ngstore.api import Floats, Ints, State
from ngstore.models.model import Fitted
from ngstore.models.registry import code_of
from ngstore.models.training import TrainingData, up_to
from ngstore.prediction.calibration import features, logistic
from ngstore.prediction.calibration.features import CANDIDATES, Ranking
from ngstore.prediction.calibration.held_out import held_out
from ngstore.progress import task

#: With fewer held-out documents than this, there is no confidence.
FEWEST = 30
#: The sample is the documents with the lowest hashes, up to these limits. Thresholds need more text.
SAMPLE_DOCUMENTS = 2_000
SAMPLE_CHARACTERS = 250_000
SAMPLE_CHARACTERS_FOR_SETS = 2_000_000
_SAMPLE_FLOOR = 150
_LOWEST_THRESHOLD = 0.2


@dataclass(frozen=True)
class Calibration:
    #: One logistic fit for the best category, and one for those after it.
    best: Floats
    others: Floats
    #: The labels that the sample's documents have together: see `features.label_pairs`.
    pairs: Ints
    #: The confidence from which a further label is given.
    threshold: float

    def confidences(self, ranking: Ranking, sizes: Ints, *, exclusive: bool) -> Floats:
        """A column per candidate. If they are `exclusive`, they fall, and sum to at most 1."""
        best = logistic.predict(self.best, features.of_best(ranking))[:, None]
        others = logistic.predict(self.others, features.of_others(ranking, sizes, self.pairs))
        if exclusive:
            others = np.minimum(np.minimum.accumulate(others, axis=1), 0.99 * best)
            others *= np.minimum((1 - best) / np.maximum(others.sum(axis=1, keepdims=True), 1e-12), 1)
        return np.hstack([best, others])


def calibrate(fitted: Fitted, data: TrainingData, *, sets: bool) -> Calibration | None:
    """None if there are too few documents."""
    key = f"calibration {code_of(__name__)} {fitted.model.scoring_key} {sets}"
    reorder = _reordered if fitted.model.ignores_names else None
    state: Any = data.cached(key, lambda: _fit(fitted, data, sets=sets), reorder)
    return Calibration(**{**state, "threshold": float(state["threshold"])}) if state else None


def _reordered(state: State, columns: Ints) -> State:
    if not state:
        return state
    first, second = np.divmod(np.asarray(state["pairs"]), len(columns))
    return {**state, "pairs": np.sort(columns[first].astype(np.int64) * len(columns) + columns[second])}


def _fit(fitted: Fitted, data: TrainingData, *, sets: bool) -> State:
    if data.stats.documents < FEWEST:
        return {}

    size = up_to(SAMPLE_CHARACTERS_FOR_SETS if sets else SAMPLE_CHARACTERS, fewest=_SAMPLE_FLOOR)
    sample, parts = data.first(SAMPLE_DOCUMENTS, size), []
    if len(sample) < data.stats.documents:  # the last text may have copies beyond the sample
        sample = [example for example in sample if example.text != sample[-1].text]
    with task("Calibrating", len(sample)) as advance:
        for part in held_out(fitted, data, sample):
            parts.append(part)
            advance(len(part.examples))
    scored = [example for part in parts for example in part.examples]
    if len(scored) < FEWEST:
        return {}

    pairs = features.label_pairs(scored, len(data.categories))
    by_part = [features.of_others(p.ranking, data.sizes, pairs, p.truth[:, :CANDIDATES]) for p in parts]
    further = np.concatenate([rows.reshape(-1, rows.shape[2]) for rows in by_part])
    further_right = np.concatenate([part.truth[:, 1:CANDIDATES].ravel() for part in parts])
    right = np.concatenate([part.truth[:, 0] for part in parts])
    others = logistic.fit(further, further_right)

    # A label raises the expected F1 just when its probability is above half the best F1 to be had.
    taken = further_right[np.argsort(-logistic.predict(others, further), kind="stable")]
    hits = right.sum() + np.append(0, taken.cumsum())
    f1 = 2 * hits / (sum(len(example.labels) for example in scored) + len(right) + np.arange(len(hits)))
    return {
        "best": logistic.fit(np.concatenate([features.of_best(part.ranking) for part in parts]), right),
        "others": others,
        "pairs": pairs,
        "threshold": np.array(max(f1.max() / 2, _LOWEST_THRESHOLD)),
    }

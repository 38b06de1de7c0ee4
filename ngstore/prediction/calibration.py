"""From any classifier's scores to the probability that a label is right, learnt from held-out scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ngstore.api import Floats, Ints, State
from ngstore.documents import digest
from ngstore.models.model import Fitted
from ngstore.models.training import Source
from ngstore.prediction import logistic
from ngstore.prediction.held_out import held_out
from ngstore.progress import task

#: With fewer held-out documents than this, there is no confidence.
FEWEST = 30
#: The sample is the documents with the lowest hashes, up to these limits. Thresholds need more of them.
SAMPLE_DOCUMENTS = 2_000
SAMPLE_CHARACTERS = 250_000
SAMPLE_CHARACTERS_FOR_SETS = 2_000_000
_SAMPLE_FLOOR = 150
#: How many of a text's best categories can have a confidence above 0.
CANDIDATES = 12

_CODE = digest(Path(__file__).read_text(encoding="utf-8"))[:12]


@dataclass(frozen=True)
class Calibration:
    #: One logistic fit for the best category, and one for those after it.
    best: Floats
    others: Floats
    #: The confidence from which a further label raised the held-out micro-F1.
    threshold: float

    def confidences(self, ranked: Floats, sizes: Ints, lengths: Ints, *, exclusive: bool) -> Floats:
        """A column per candidate. `ranked` and `sizes` have every category, in each text's order."""
        features = _features(ranked, sizes, lengths)
        best = logistic.predict(self.best, features[:, :1])
        others = logistic.predict(self.others, features[:, 1:])
        if exclusive:
            others = np.minimum(np.minimum.accumulate(others, axis=1), 0.99 * best)
            others *= np.minimum((1 - best) / np.maximum(others.sum(axis=1, keepdims=True), 1e-12), 1)
        return np.hstack([best, others])


def calibrate(fitted: Fitted, source: Source, *, sets: bool) -> Calibration | None:
    """None if there are too few documents."""
    state = source.remember(
        f"calibration {_CODE} {fitted.model.scoring_key} {sets}", lambda: _fit(fitted, source, sets=sets)
    )
    if not state:
        return None
    best, others, threshold = (np.asarray(state[name]) for name in ("best", "others", "threshold"))
    return Calibration(best, others, float(threshold))


def rank(scores: Floats, sizes: Ints) -> Ints:
    """Each text's categories from the best. Ties go to the one with more documents, then by name."""
    preferred = np.argsort(-sizes, kind="stable")
    return preferred[np.argsort(-scores[:, preferred], axis=1, kind="stable")]


def _fit(fitted: Fitted, source: Source, *, sets: bool) -> State:
    if source.census.documents < FEWEST:
        return {}

    def size(lengths: Sequence[int]) -> int:
        within = np.cumsum(lengths).searchsorted(SAMPLE_CHARACTERS_FOR_SETS if sets else SAMPLE_CHARACTERS)
        return max(int(within), _SAMPLE_FLOOR)

    sample = source.first(SAMPLE_DOCUMENTS, size)
    features, truths, labels = [], [], 0
    with task("Calibrating", len(sample)) as advance:
        for part in held_out(fitted, source, sample):
            order = rank(part.scores, part.sizes)
            lengths = np.array([len(example.text) for example in part.examples], np.int64)
            features.append(_features(np.take_along_axis(part.scores, order, 1), part.sizes[order], lengths))
            truths.append(np.take_along_axis(part.truth, order[:, :CANDIDATES], 1))
            labels += sum(len(example.labels) for example in part.examples)
            advance(len(part.examples))
    if sum(map(len, truths)) < FEWEST:
        return {}

    right = np.concatenate([truth[:, 0] for truth in truths])
    further = np.concatenate([part[:, 1:].reshape(-1, part.shape[2]) for part in features])
    further_right = np.concatenate([truth[:, 1:].ravel() for truth in truths])
    others = logistic.fit(further, further_right)
    # A label raises the expected F1 exactly when its probability is above half the best F1 (Lipton et al.).
    taken = further_right[np.argsort(-logistic.predict(others, further), kind="stable")]
    hits = right.sum() + np.append(0, taken.cumsum())
    f1 = 2 * hits / (labels + len(right) + np.arange(len(hits)))
    return {
        "best": logistic.fit(np.concatenate([part[:, 0] for part in features]), right),
        "others": others,
        "threshold": np.array(max(f1.max() / 2, 0.2)),
    }


def _features(ranked: Floats, sizes: Ints, lengths: Ints) -> Floats:
    """By text, candidate and feature. Scores may be of any scale, so most features are ratios or logs."""
    own, best, mean = ranked[:, :CANDIDATES], ranked[:, :1], ranked.mean(axis=1, keepdims=True)
    lead = best - mean + 1e-12
    length = np.maximum(lengths, 1)[:, None]
    # For the best category the gap is to the runner-up; for the others, to the best.
    gap = np.hstack([best - ranked[:, 1:2], best - own[:, 1:]])
    following = np.hstack([ranked[:, 1:], ranked[:, -1:]])
    place = np.arange(own.shape[1])
    next_gap = own - following[:, np.maximum(place, 1)]
    columns = [
        gap / lead,
        np.log(gap / lead + 0.02),
        gap / (np.abs(best) + np.abs(own) + 1e-12),
        next_gap / lead,
        np.log(lead),
        np.arcsinh(own),
        np.arcsinh(own / length),
        np.log(length),
        np.log(place + 1),
        np.log(sizes[:, :CANDIDATES]),
    ]
    return np.stack(np.broadcast_arrays(*columns), axis=-1)

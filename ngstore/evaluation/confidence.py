"""How far a run's confidences can be trusted, and what abstaining below one would give."""

from collections.abc import Sequence

import numpy as np

from ngstore.api import Floats
from ngstore.results import Coverage, Reliability
from ngstore.storage.tables.runs import Outcome

BINS = 15


def reliability(outcomes: Sequence[Outcome]) -> list[Reliability]:
    confidences, right = _answers(outcomes)
    bins = np.minimum((confidences * BINS).astype(int), BINS - 1)
    members = (bins == index for index in np.unique(bins))
    return [Reliability(float(confidences[m].mean()), float(right[m].mean()), int(m.sum())) for m in members]


def calibration_error(outcomes: Sequence[Outcome]) -> float | None:
    bins = reliability(outcomes)
    gaps = [abs(part.confidence - part.accuracy) for part in bins]
    return float(np.average(gaps, weights=[part.documents for part in bins])) if bins else None


def coverage(outcomes: Sequence[Outcome]) -> list[Coverage]:
    """At every threshold of three decimals that makes a difference, from the highest."""
    confidences, right = _answers(outcomes)
    steps = np.floor(confidences * 1000).astype(int)
    answered = np.bincount(steps, minlength=1001)[::-1].cumsum()[::-1]
    hits = np.bincount(steps, right, 1001)[::-1].cumsum()[::-1]
    return [
        Coverage(step / 1000, float(answered[step] / len(outcomes)), float(hits[step] / answered[step]))
        for step in np.unique(steps)[::-1].tolist()
    ]


def _answers(outcomes: Sequence[Outcome]) -> tuple[Floats, Floats]:
    """Sorted, so that not even the last digit of a sum depends on the order of the test documents."""
    pairs = sorted((o.confidence, o.correct) for o in outcomes if o.confidence is not None)
    confidences, right = np.array(pairs, np.float64).reshape(-1, 2).T
    return confidences, right

"""The calibration of a run's confidences, and the effect of abstaining below a threshold."""

from collections.abc import Sequence

import numpy as np

from ngstore.api import Floats
from ngstore.results import Coverage, Reliability
from ngstore.storage.tables.runs import Outcome

BINS = 15


def reliability(outcomes: Sequence[Outcome]) -> list[Reliability]:
    """Return a reliability diagram: the mean confidence and the accuracy in each bin of confidence."""
    confidences, right = _confidences_and_correctness(outcomes)
    bins = np.minimum((confidences * BINS).astype(int), BINS - 1)
    members = (bins == index for index in np.unique(bins))
    return [Reliability(float(confidences[m].mean()), float(right[m].mean()), int(m.sum())) for m in members]


def calibration_error(outcomes: Sequence[Outcome]) -> float | None:
    """Return the expected calibration error, or None if no answer has a confidence."""
    bins = reliability(outcomes)
    gaps = [abs(part.confidence - part.accuracy) for part in bins]
    return float(np.average(gaps, weights=[part.documents for part in bins])) if bins else None


def mean_confidence(outcomes: Sequence[Outcome]) -> float | None:
    """Return the mean confidence, in which an abstention counts as 0, or None if no answer has one."""
    confidences, _ = _confidences_and_correctness(outcomes)
    return _mean_with_abstentions(confidences, outcomes)


def overconfidence(outcomes: Sequence[Outcome]) -> float | None:
    """Return the mean confidence minus the share of the best labels that are right."""
    confidences, right = _confidences_and_correctness(outcomes)
    return _mean_with_abstentions(confidences - right, outcomes)


def _mean_with_abstentions(values: Floats, outcomes: Sequence[Outcome]) -> float | None:
    """Average the values together with a 0 for each abstention, which is how accuracy counts those."""
    abstentions = sum(outcome.label is None and outcome.confidence is None for outcome in outcomes)
    return float(values.sum() / (len(values) + abstentions)) if len(values) else None


def coverage(outcomes: Sequence[Outcome]) -> list[Coverage]:
    """Return the share answered and the accuracy at each confidence threshold, from the highest.

    Thresholds have three decimals, and those that would change nothing are left out.
    """
    confidences, right = _confidences_and_correctness(outcomes)
    steps = np.floor(confidences * 1000).astype(int)
    answered = np.bincount(steps, minlength=1001)[::-1].cumsum()[::-1]
    correct = np.bincount(steps, right, 1001)[::-1].cumsum()[::-1]
    return [
        Coverage(step / 1000, float(answered[step] / len(outcomes)), float(correct[step] / answered[step]))
        for step in np.unique(steps)[::-1].tolist()
    ]


def _confidences_and_correctness(outcomes: Sequence[Outcome]) -> tuple[Floats, Floats]:
    """Return the answers' confidences, and 1 or 0 for whether each answer was right.

    They are sorted, so that rounding in a sum does not depend on the order of the test documents.
    """
    pairs = sorted((o.confidence, o.correct) for o in outcomes if o.confidence is not None)
    confidences, right = np.array(pairs, np.float64).reshape(-1, 2).T
    return confidences, right

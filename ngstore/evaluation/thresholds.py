"""Choosing each category's threshold, so that its answers reach a precision."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ngstore.api import Floats
from ngstore.core.policy import retirements
from ngstore.errors import InputError
from ngstore.evaluation.setup import Setup
from ngstore.evaluation.slices import Slicer
from ngstore.evaluation.trials import Trial
from ngstore.messages import Message
from ngstore.prediction.calibration.fit import NEEDED
from ngstore.prediction.serving.predictors import Predictors
from ngstore.results import ChosenThreshold, ChosenThresholds
from ngstore.runtime.workers import Workers
from ngstore.storage.tables import categories
from ngstore.storage.tables.runs import Outcome
from ngstore.updates import policy
from ngstore.updates.edit import Editor

#: The prior standard deviation of a category's error in the log odds of its confidences.
_OFFSET_SPREAD = 0.7
_NEWTON_STEPS = 20


def choose(editor: Editor, predictors: Predictors, workers: Workers, precision: float) -> ChosenThresholds:
    """Choose the thresholds from a default evaluation's answers, and store them unless it is a dry run."""
    if not 0 < precision < 1:
        raise InputError(Message("{option.precision} is above 0 and below 1"), parameter="precision")
    setup = Setup(None, None, 0, [1.0], None, None, None, 1, Slicer(()), None)
    with editor.database.reading() as transaction:
        trial = Trial(predictors.model(transaction, None))
        runner = setup.runner(transaction, [trial], confidence=True)
        names, revision = [row.name for row in categories.in_order(transaction)], transaction.state.revision
    # The old thresholds are being replaced, and a rule's answers are subject to none.
    runner.policy = retirements(runner.policy)
    retired = {entry.category for entry in runner.policy.values()}
    in_use = [name for name in names if name not in retired]
    if not in_use:
        raise InputError("every category is retired, so there is no threshold to choose")
    [(_, parts)] = runner.run([trial], workers)
    outcomes = [outcome for part in parts for outcome in part.outcomes]
    chosen = _from_outcomes(outcomes, in_use, precision)
    thresholds = {row.category: row.threshold for row in chosen.categories}
    update = replace(editor, seen=revision).run(policy.set_thresholds, thresholds)
    return replace(chosen, revision=update.revision, dry_run=update.dry_run)


def _from_outcomes(outcomes: Sequence[Outcome], names: Sequence[str], wanted: float) -> ChosenThresholds:
    """Choose a threshold for each of these categories, and see what they do to the same outcomes."""
    proposals = defaultdict(list)
    for verdict in (verdict for outcome in outcomes for verdict in outcome.verdicts):
        if verdict.predicted and verdict.confidence is not None:
            proposals[verdict.category].append((verdict.confidence, verdict.expected))
    if not proposals:
        message = f"thresholds need a confidence in each part of an evaluation, and that needs {NEEDED}"
        raise InputError(message, code="no_confidence")
    # The confidences may be too high or too low in all the categories alike.
    confidences, right = np.array([pair for pairs in proposals.values() for pair in pairs]).T
    common = _offset(confidences, right, 0.0)

    rows, hits = [], 0.0
    for name in names:
        confidences, right = np.array(sorted(proposals[name], reverse=True)).reshape(-1, 2).T
        threshold = _threshold(confidences, right, common, wanted) if len(right) else wanted
        kept = right[confidences >= threshold]
        hits += kept.sum()
        rows.append(
            ChosenThreshold(name, threshold, len(right), len(kept), float(kept.mean()) if len(kept) else None)
        )
    least = {row.category: row.threshold for row in rows}
    answered = sum((x.confidence or 0) >= least.get(x.label or "", np.inf) for x in outcomes)
    given = sum(row.answered for row in rows)
    return ChosenThresholds(
        0, False, rows, len(outcomes), answered / len(outcomes), float(hits / given) if given else None
    )


def _threshold(confidences: Floats, right: Floats, common: float, wanted: float) -> float:
    """Return the lowest threshold at which a category's expected precision is the one wanted.

    The confidences are in descending order. A threshold that is read straight off a category's few errors
    would fit those alone. So the errors only shift its confidences, and the precision is expected from these.
    """
    offset = _offset(confidences, right, common)
    probabilities = _shifted(confidences, offset)
    expected = probabilities.cumsum() / np.arange(1, len(probabilities) + 1)
    reaching = np.flatnonzero(expected >= wanted)
    if len(reaching):
        return float(np.floor(confidences[reaching[-1]] * 1000) / 1000)
    # No answer was sure enough. A later one is, if its own shifted confidence reaches the precision.
    needed = _shifted(np.array([wanted]), -offset)[0]
    return float(np.ceil(needed * 1000) / 1000)


def _offset(confidences: Floats, right: Floats, prior: float) -> float:
    """Return the most probable shift of the log odds that makes these confidences calibrated."""
    offset = prior
    for _ in range(_NEWTON_STEPS):
        probabilities = _shifted(confidences, offset)
        gradient = (right - probabilities).sum() - (offset - prior) / _OFFSET_SPREAD**2
        curvature = (probabilities * (1 - probabilities)).sum() + 1 / _OFFSET_SPREAD**2
        offset += float(np.clip(gradient / curvature, -1, 1))
    return offset


def _shifted(confidences: Floats, offset: float) -> Floats:
    """Add an offset to the log odds of some probabilities."""
    weighted = confidences * np.exp(offset)
    return np.asarray(weighted / (weighted + 1 - confidences))

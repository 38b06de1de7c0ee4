"""Testing a pruned model on held-out documents, which gives its cost and its own calibration.

Leave-one-out on the pruned counts would flatter it: an n-gram that two texts hold survives the pruning, but
would not have if one of the two had never been stored. So each fold is fitted and pruned on its own.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ngstore.api import Example, Ints, Scores, State
from ngstore.models import held_out
from ngstore.models.model import Fitted
from ngstore.models.sampling import SAMPLE_CHARACTERS_FOR_SETS
from ngstore.models.training import TrainingData
from ngstore.prediction.calibration import familiarity, fit
from ngstore.prediction.model_files.extraction import extract
from ngstore.prediction.model_files.pruning import Pruner
from ngstore.prediction.predictor import tie_order
from ngstore.results import PruningCost
from ngstore.runtime.progress import task


class Validation(NamedTuple):
    #: None, and an empty state, if there are too few documents to hold out.
    cost: PruningCost | None
    calibration: State


def validate(fitted: Fitted, pruner: Pruner) -> Validation:
    """Score a sample of the documents with and without pruning, each by a model that has not seen it."""
    model, data = fitted.model, fitted.data
    # The cost is a small difference, so it needs more long texts than a store's calibration does.
    sample = data.sample(SAMPLE_CHARACTERS_FOR_SETS)
    if len(sample) < fit.FEWEST:
        return Validation(None, {})
    whole_parts, pruned_parts = [], []
    with task("Testing the pruned model", len(sample)) as advance:
        for split in held_out.splits(data, sample):
            rest = split.rest
            whole_parts += held_out.of_split(model.fit(rest), split)
            shipped = pruner.without(rest.held_out).prune(extract(model, rest).data)
            pruned_parts += held_out.of_split(model.fit(shipped), split)
            advance(len(split.scored))
    whole, pruned = (held_out.in_order(data, sample, parts) for parts in (whole_parts, pruned_parts))
    tested = sum(len(examples) for examples, _ in whole_parts)
    if tested < fit.FEWEST:
        return Validation(None, {})
    right, right_if_pruned = (_count_right(data, sample, scores) for scores in (whole, pruned))
    cost = PruningCost(tested, right / tested, right_if_pruned / tested)

    allowed = familiarity.Vocabularies(_hashes_kept(pruner, 0), _hashes_kept(pruner, 1))
    return Validation(cost, fit.from_scores(fitted, sample, pruned, allowed))


def _count_right(data: TrainingData, sample: Sequence[Example], scores: Scores) -> int:
    """Count the documents whose best category is one of their own. An abstention is wrong."""
    preferred = tie_order(data)
    best = preferred[scores.values[:, preferred].argmax(axis=1)]
    right = [category in example.labels for category, example in zip(best.tolist(), sample, strict=True)]
    return int((np.asarray(scores.evidence) & right).sum())


def _hashes_kept(pruner: Pruner, texts_left_out: int) -> Ints:
    """Return the hashes of the words and word pairs that survive the pruning."""
    kept = [pruner.kept(scheme, texts_left_out) for scheme in familiarity.schemes()]
    return np.concatenate([familiarity.hashes(ngrams) for ngrams in kept])

"""Scores of training documents from a model that has not seen them."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from ngstore.api import Bools, Example, Ints, Scores, Texts, chunks
from ngstore.models.model import Fitted
from ngstore.models.training import TrainingData, Without
from ngstore.prediction.calibration.features import Ranking
from ngstore.prediction.folds import folds

#: The most that one fold takes from the training documents.
_HELD_SHARE = 0.2


class HeldOut(NamedTuple):
    """Only documents for which the classifier had evidence. A fold may lack some categories."""

    examples: Sequence[Example]
    ranking: Ranking
    #: Which of the ranked categories are each document's own.
    truth: Bools


def held_out(fitted: Fitted, data: TrainingData, examples: Sequence[Example]) -> Iterator[HeldOut]:
    """A text at a time where the classifier can leave one out, else by as few folds as will do.

    The copies of a text go out together, so `examples` must hold all of them or none.
    """
    ranks = _ranks(data, examples)
    if fitted.leaves_out:
        everything = np.arange(len(data.categories))
        of_copies: dict[str, list[int]] = {}
        for example in examples:
            of_copies.setdefault(example.text, []).extend(example.labels)
        for chunk in chunks(examples, lambda example: example.text):
            labels = [tuple(of_copies[example.text]) for example in chunk]
            scores = fitted.score_left_out(Texts(example.text for example in chunk), labels)
            yield _with_truth(chunk, scores, everything, ranks)
        return
    count = ceil(len(examples) / (_HELD_SHARE * data.stats.documents) - 1e-9)
    for fold in folds(examples, count, ranks=ranks.tolist()):
        rest = Without(data, fold)
        if len(rest.categories) > 1:
            refitted = fitted.model.fit(rest)
            for chunk, texts in rest.batches:
                yield _with_truth(chunk, refitted.score(texts), rest.columns, ranks)


def _ranks(data: TrainingData, examples: Sequence[Example]) -> Ints:
    """Each category's place by size and then by its documents, so that no rename can change it."""
    members: list[list[int]] = [[] for _ in data.categories]
    for position, example in enumerate(examples):
        for label in example.labels:
            members[label].append(position)
    return np.argsort(sorted(range(len(members)), key=lambda k: (-data.sizes[k], members[k])))


def _with_truth(examples: Sequence[Example], scores: Scores, columns: Ints, ranks: Ints) -> HeldOut:
    rows = np.flatnonzero(np.asarray(scores.evidence))
    examples = [examples[row] for row in rows.tolist()]
    ranking = Ranking.of(
        scores.values[rows], ranks[columns].argsort(), [example.text for example in examples]
    )
    ranking = ranking._replace(categories=columns[ranking.categories])
    truth = np.zeros((len(examples), len(ranks)), bool)
    for row, example in enumerate(examples):
        truth[row, list(example.labels)] = True
    return HeldOut(examples, ranking, np.take_along_axis(truth, ranking.categories, 1))

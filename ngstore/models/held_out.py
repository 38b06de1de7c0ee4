"""Scoring training documents with a model that has not seen them.

Each argument `fitted` is a `model.Fitted`, which cannot be imported here without a cycle.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import ceil
from typing import Any

import numpy as np

from ngstore.api import Example, Ints, Scores, Texts, chunks, with_copies
from ngstore.models.folds import folds
from ngstore.models.training import TrainingData, Without

Scored = tuple[Sequence[Example], Scores]

#: The most that one fold takes from the training documents.
_HELD_SHARE = 0.2


def held_out(fitted: Any, examples: Sequence[Example]) -> Iterator[Scored]:
    """Yield chunks of training documents with their held-out scores.

    This uses leave-one-out if the classifier supports it, and otherwise as few folds as possible. The copies
    of a text are held out together, so `examples` must hold all of them or none.
    """
    data = fitted.data
    if fitted.leaves_out:
        for pairs in chunks(zip(examples, with_copies(examples), strict=True), lambda pair: pair[0].text):
            chunk, labels = zip(*pairs, strict=True)
            yield chunk, fitted.score_left_out(Texts.of(chunk), labels)
        return
    for rest in splits(data, examples):
        yield from of_split(fitted.model.fit(rest), rest)


def splits(data: TrainingData, examples: Sequence[Example]) -> Iterator[Without]:
    """Hold out each fold of `examples` in turn, unless that leaves fewer than two categories."""
    count = ceil(len(examples) / (_HELD_SHARE * data.stats.documents) - 1e-9)
    for fold in folds(examples, count, ranks=category_ranks(data, examples).tolist()):
        rest = Without(data, fold)
        if len(rest.categories) > 1:
            yield rest


def of_split(refitted: Any, rest: Without) -> list[Scored]:
    """Score the documents that `rest` holds out, with a column for each category of the whole data."""
    parts: list[Scored] = []
    for batch, texts in rest.batches:
        scores = refitted.score(texts)
        # A category that the fold has emptied comes last.
        last = np.nextafter(scores.values.min(axis=1, keepdims=True), -np.inf)
        values = last.repeat(rest.whole_width, axis=1)
        values[:, rest.columns] = scores.values
        parts.append((batch, scores._replace(values=values)))
    return parts


def of_sample(fitted: Any) -> Scores:
    """Score the sample that confidence is calibrated on."""
    sample = fitted.data.sample()
    return in_order(fitted.data, sample, held_out(fitted, sample))


def in_order(data: TrainingData, sample: Sequence[Example], parts: Iterable[Scored]) -> Scores:
    """Join scores in the sample's order. A document that could not be held out has no evidence."""
    row_of = {example.id: row for row, example in enumerate(sample)}
    values = np.zeros((len(sample), len(data.sizes)))
    evidence, strength = np.zeros(len(sample), bool), np.zeros(len(sample))
    for examples, scores in parts:
        rows = [row_of[example.id] for example in examples]
        values[rows], evidence[rows], strength[rows] = scores.values, scores.evidence, scores.strength
    return Scores(values, evidence, strength=strength)


def category_ranks(data: TrainingData, examples: Sequence[Example]) -> Ints:
    """Rank the categories by size and then by their documents, so that no rename changes the order."""
    members: list[list[int]] = [[] for _ in data.categories]
    for position, example in enumerate(examples):
        for label in example.labels:
            members[label].append(position)
    return np.argsort(sorted(range(len(members)), key=lambda k: (-data.sizes[k], members[k])))

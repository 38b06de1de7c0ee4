"""Scores of training documents from a model that has not seen them. `fitted` is a `model.Fitted`."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

import numpy as np

from ngstore.api import Example, Ints, Scores, Texts, chunks, with_copies
from ngstore.models.folds import folds
from ngstore.models.training import TrainingData, Without

#: The most that one fold takes from the training documents.
_HELD_SHARE = 0.2


def held_out(fitted: Any, examples: Sequence[Example]) -> Iterator[tuple[Sequence[Example], Scores]]:
    """A text at a time where the classifier can leave one out, else by as few folds as will do.

    The copies of a text go out together, so `examples` must hold all of them or none.
    """
    data = fitted.data
    if fitted.leaves_out:
        for pairs in chunks(zip(examples, with_copies(examples), strict=True), lambda pair: pair[0].text):
            chunk, labels = zip(*pairs, strict=True)
            yield chunk, fitted.score_left_out(Texts(example.text for example in chunk), labels)
        return
    count = ceil(len(examples) / (_HELD_SHARE * data.stats.documents) - 1e-9)
    for fold in folds(examples, count, ranks=category_ranks(data, examples).tolist()):
        rest = Without(data, fold)
        if len(rest.categories) > 1:
            refitted = fitted.model.fit(rest)
            for batch, texts in rest.batches:
                scores = refitted.score(texts)
                # A category that the fold has emptied comes last.
                last = np.nextafter(scores.values.min(axis=1, keepdims=True), -np.inf)
                values = last.repeat(len(data.sizes), axis=1)
                values[:, rest.columns] = scores.values
                yield batch, scores._replace(values=values)


def of_sample(fitted: Any) -> Scores:
    """In the sample's order. A document that could not be held out has no evidence."""
    sample = fitted.data.sample()
    row_of = {example.id: row for row, example in enumerate(sample)}
    values = np.zeros((len(sample), len(fitted.data.sizes)))
    evidence, strength = np.zeros(len(sample), bool), np.zeros(len(sample))
    for examples, scores in held_out(fitted, sample):
        rows = [row_of[example.id] for example in examples]
        values[rows], evidence[rows], strength[rows] = scores.values, scores.evidence, scores.strength
    return Scores(values, evidence, strength=strength)


def category_ranks(data: TrainingData, examples: Sequence[Example]) -> Ints:
    """Each category's place by size and then by its documents, so that no rename can change it."""
    members: list[list[int]] = [[] for _ in data.categories]
    for position, example in enumerate(examples):
        for label in example.labels:
            members[label].append(position)
    return np.argsort(sorted(range(len(members)), key=lambda k: (-data.sizes[k], members[k])))

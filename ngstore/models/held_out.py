"""Scoring training documents with a model that has not seen them.

Each argument `fitted` is a `model.Fitted`, which cannot be imported here without a cycle.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from ngstore.api import Example, Ints, Scores, Texts, chunks, with_copies
from ngstore.models.folds import folds
from ngstore.models.training import TrainingData, Without

Scored = tuple[Sequence[Example], Scores]

#: The most that one fold takes from the training documents.
_HELD_SHARE = 0.2
#: A block is scored by a model that is out of date by up to its length, but each block costs a fit.
_FEWEST_BLOCKS = 2


class Split(NamedTuple):
    """The data to fit a model on, and the documents to score with it. `rest` may hold out others too."""

    rest: Without
    #: The documents to score, in chunks.
    batches: Sequence[tuple[Sequence[Example], Texts]]

    @property
    def scored(self) -> list[Example]:
        return [example for chunk, _ in self.batches for example in chunk]


def held_out(fitted: Any, examples: Sequence[Example]) -> Iterator[Scored]:
    """Yield chunks of training documents with their held-out scores, whatever their times.

    This uses leave-one-out if the classifier supports it, and otherwise as few folds as possible. The copies
    of a text are held out together, so `examples` must hold all of them or none.
    """
    if fitted.leaves_out:
        for pairs in chunks(zip(examples, with_copies(examples), strict=True), lambda pair: pair[0].text):
            chunk, labels = zip(*pairs, strict=True)
            yield chunk, fitted.score_left_out(Texts.of(chunk), labels)
    else:
        yield from _refitted(fitted, _by_fold(fitted.data, examples))


def of_any(fitted: Any, examples: Sequence[Example]) -> Iterator[Scored]:
    """Yield what `held_out` does, but take the scores of the sample's documents from `score_sample`.

    Leave-one-out keeps what was learnt from the sample, which may have bent to a wrong label in it. A sample
    with times or feature columns is not scored on all that is known, so its scores cannot be used.
    """
    data = fitted.data
    if (
        fitted.leaves_out
        and hasattr(fitted.scorer, "score_sample")
        and not (data.recent() or data.feature_columns)
    ):
        row_of = {example.id: row for row, example in enumerate(data.sample())}
        if sampled := [example for example in examples if example.id in row_of]:
            yield sampled, rows_of(fitted.score_sample(), [row_of[example.id] for example in sampled])
        examples = [example for example in examples if example.id not in row_of]
    yield from held_out(fitted, examples)


def rows_of(scores: Scores, rows: Sequence[int] | Ints) -> Scores:
    """Return the checked scores of some of the texts, without their neighbours."""
    evidence, strength = np.asarray(scores.evidence)[rows], np.asarray(scores.strength)[rows]
    coverage = None if scores.coverage is None else scores.coverage[rows]
    return Scores(scores.values[rows], evidence, strength=strength, coverage=coverage)


def of_sample(fitted: Any) -> Scores:
    """Score the sample that confidence is calibrated on. If it is dated, use only earlier documents."""
    data = fitted.data
    sample = data.sample()
    parts = _refitted(fitted, _by_time(data, sample)) if data.recent() else held_out(fitted, sample)
    return in_order(data, sample, parts)


def splits(data: TrainingData, sample: Sequence[Example]) -> Iterator[Split]:
    """Hold out each part of a sample of `data` in turn, unless that leaves fewer than two categories."""
    return _by_time(data, sample) if data.recent() else _by_fold(data, sample)


def of_split(refitted: Any, split: Split) -> list[Scored]:
    """Score the documents of a split, with a column for each category of the whole data."""
    parts: list[Scored] = []
    for batch, texts in split.batches:
        scores = refitted.score(texts)
        # A category that the split has emptied comes last.
        last = np.nextafter(scores.values.min(axis=1, keepdims=True), -np.inf)
        values = last.repeat(split.rest.whole_width, axis=1)
        values[:, split.rest.columns] = scores.values
        coverage = None
        if scores.coverage is not None:
            coverage = np.zeros(values.shape)
            coverage[:, split.rest.columns] = scores.coverage
        parts.append((batch, scores._replace(values=values, coverage=coverage)))
    return parts


def _refitted(fitted: Any, parts: Iterable[Split]) -> Iterator[Scored]:
    for split in parts:
        yield from of_split(fitted.model.fit(split.rest), split)


def _by_fold(data: TrainingData, examples: Sequence[Example]) -> Iterator[Split]:
    """Score each stratified fold of `examples` from all the other documents."""
    ranks = category_ranks(data, examples).tolist()
    for fold in folds(examples, _fold_count(data, examples), ranks=ranks):
        rest = Without(data, fold)
        if len(rest.categories) > 1:
            yield Split(rest, rest.batches)


def _by_time(data: TrainingData, latest: Sequence[Example]) -> Iterator[Split]:
    """Score each block of the latest documents, which come oldest first, from the documents before it."""
    size = ceil(len(latest) / max(_fold_count(data, latest), _FEWEST_BLOCKS))
    for start in range(0, len(latest), size):
        rest = Without(data, latest[start:])
        if len(rest.categories) > 1:
            block = chunks(latest[start : start + size], lambda example: example.text)
            yield Split(rest, [(chunk, Texts.of(chunk)) for chunk in block])


def _fold_count(data: TrainingData, examples: Sequence[Example]) -> int:
    return ceil(len(examples) / (_HELD_SHARE * data.stats.documents) - 1e-9)


def in_order(data: TrainingData, sample: Sequence[Example], parts: Iterable[Scored]) -> Scores:
    """Join scores in the sample's order. A document that could not be held out has no evidence."""
    row_of = {example.id: row for row, example in enumerate(sample)}
    values, coverage = np.zeros((2, len(sample), len(data.sizes)))
    evidence, strength = np.zeros(len(sample), bool), np.zeros(len(sample))
    for examples, scores in parts:
        rows = [row_of[example.id] for example in examples]
        values[rows], evidence[rows], strength[rows] = scores.values, scores.evidence, scores.strength
        if scores.coverage is not None:
            coverage[rows] = scores.coverage
    return Scores(values, evidence, strength=strength, coverage=coverage)


def category_ranks(data: TrainingData, examples: Sequence[Example]) -> Ints:
    """Rank the categories by size and then by their documents, so that no rename changes the order."""
    members: list[list[int]] = [[] for _ in data.categories]
    for position, example in enumerate(examples):
        for label in example.labels:
            members[label].append(position)
    return np.argsort(sorted(range(len(members)), key=lambda k: (-data.sizes[k], members[k])))

"""Replaying documents in order: a step of them is answered from the earlier ones, and then learnt."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil, floor, inf

import numpy as np

from ngstore.api import Example
from ngstore.core.documents import Document
from ngstore.errors import InputError
from ngstore.evaluation import confidence, metrics
from ngstore.messages import Message
from ngstore.models.sampling import FEWEST_DATED
from ngstore.models.training import InMemory
from ngstore.readers.labels import majority
from ngstore.results import Period
from ngstore.storage.tables.runs import Outcome

#: Unless the user chooses their size, a replay has at most this many steps. Each step fits the model again.
DEFAULT_STEPS = 20
#: The steps are reported in at most this many periods, of at least this many documents where possible.
_PERIODS, _SMALLEST_PERIOD = 10, 20


@dataclass(frozen=True)
class Replay:
    """The documents to replay, in order, and how many of them are answered in each step."""

    documents: Sequence[Document]
    size: int

    @staticmethod
    def of(documents: Iterable[Document], size: int | None) -> "Replay":
        """Put the documents in order of time, and choose a size if none is given."""
        ordered = in_time_order(documents)
        return Replay(ordered, size or max(ceil(len(ordered) / DEFAULT_STEPS), 1))

    @property
    def steps(self) -> range:
        return range(ceil(len(self.documents) / self.size))

    def step(self, number: int) -> Sequence[Document]:
        return self.documents[number * self.size : (number + 1) * self.size]

    def learn(self, data: InMemory, steps: range) -> InMemory:
        """Return the data as a store would hold it after training on each of these steps.

        A document replaces an earlier one that has the same id.
        """
        new = {x.id: x for number in steps for x in _one_for_each_id(self.step(number))}
        if not new:
            return data
        if replaced := [example for example in data.examples() if example.id in new]:
            data = data.reduced(replaced)
        categories = sorted({*data.categories, *(label for x in new.values() for label in x.labels)})
        column = {name: index for index, name in enumerate(categories)}
        examples = [
            Example(name or "", x.text, tuple(sorted(map(column.__getitem__, x.labels))), x.features, x.time)
            for name, x in new.items()
        ]
        return data.extended(categories, [column[name] for name in data.categories], examples, by_id=True)

    def periods(self, outcomes: Sequence[Outcome]) -> list[Period]:
        """Group the steps into periods of about equal length, and return the metrics of each."""
        steps = len(self.steps)
        count = max(min(_PERIODS, steps, len(self.documents) // _SMALLEST_PERIOD), 1)
        periods = []
        for first, beyond in pairwise(steps * number // count for number in range(count + 1)):
            rows = slice(first * self.size, beyond * self.size)
            own, times = outcomes[rows], [x.time for x in self.documents[rows] if x.time is not None]
            periods.append(
                Period(
                    first_step=first + 1,
                    last_step=beyond,
                    first_day=_day(times[0]) if times else None,
                    last_day=_day(times[-1]) if times else None,
                    documents=len(own),
                    accuracy=metrics.figures(own).accuracy,
                    mean_confidence=confidence.mean_confidence(own),
                    overconfidence=confidence.overconfidence(own),
                )
            )
        return periods


def in_time_order(documents: Iterable[Document]) -> list[Document]:
    """Sort documents by time. Those without one come first, and ties keep their order."""
    return sorted(documents, key=lambda document: -inf if document.time is None else document.time)


def has_enough_times(documents: Sequence[Document]) -> bool:
    """Tell whether enough documents have a time for a replay to be the default evaluation."""
    dated = sum(document.time is not None for document in documents)
    return dated >= min(len(documents) / 2, FEWEST_DATED)


def halves(stored: Sequence[Document]) -> tuple[list[Document], list[Document]]:
    """Divide the stored documents into earlier ones to start from, and later ones to replay.

    The earlier ones are at least half, and have two categories. A document without a time is among them,
    unless none has a time.
    """
    ordered, start = in_time_order(stored), len(stored) // 2
    if any(document.time is not None for document in stored):
        start = max(start, sum(document.time is None for document in stored))
    labels = {label for document in ordered[:start] for label in document.labels}
    while len(labels) < 2 and start < len(ordered):
        labels.update(ordered[start].labels)
        start += 1
    if start == len(ordered) and len(labels) > 1:
        message = Message(
            "there is nothing to replay, since no document comes after the first of a second category: "
            "add documents, or cross-validate with {option.folds}"
        )
        raise InputError(message, parameter="replay")
    return ordered[:start], ordered[start:]


def _one_for_each_id(documents: Sequence[Document]) -> list[Document]:
    """Merge the rows that share an id as an import does: the first one gets the labels that most have."""
    rows: dict[str | None, list[Document]] = {}
    for document in documents:
        rows.setdefault(document.id, []).append(document)
    merged = []
    for copies in rows.values():
        labels, _ = majority(Counter(frozenset(copy.labels) for copy in copies))
        merged.append(replace(copies[0], labels=tuple(labels)))
    return merged


def _day(time: float) -> str:
    """Return the day of a time in UTC. A run keeps nothing more exact, because it outlives an erasure."""
    return str(np.datetime64(floor(time), "s").astype("datetime64[D]"))

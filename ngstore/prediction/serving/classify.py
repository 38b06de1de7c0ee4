"""Answering a stream of documents."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace

from ngstore.api import Texts
from ngstore.core.documents import Document, digest, id_for
from ngstore.errors import InputError
from ngstore.prediction.predictor import Predictor
from ngstore.prediction.serving.batches import Batches
from ngstore.readers.inputs import Input
from ngstore.results import Prediction
from ngstore.runtime.progress import task
from ngstore.runtime.workers import Workers

Answered = tuple[Document, Prediction]

#: How many scores, of a text for a category, are in memory at a time.
_CELLS = 2_000_000


@dataclass(frozen=True)
class Classification:
    """The settings of one call, as `Store.classify` describes them."""

    #: Gives a predictor that is good until the block ends. It is told whether there is much to do.
    ready: Callable[[bool], AbstractContextManager[Predictor]]
    workers: Workers
    top: int
    min_confidence: float | None
    #: Is given each row, the hash of its text and its answer, if they are to be saved.
    save: Callable[[Sequence[tuple[Document, str, Prediction]]], object] | None = None
    #: Is given the documents that got no label, if they are to be kept.
    keep: Callable[[Sequence[Document]], object] | None = None
    #: A name to record for both, in place of each document's own source.
    source: str | None = None

    def __post_init__(self) -> None:
        if self.top < 0:
            raise InputError("`top` is 0 or more", parameter="top")
        if not 0 <= (self.min_confidence or 0) <= 1:
            raise InputError("`min_confidence` is from 0 to 1", parameter="min_confidence")

    def answers(self, documents: Iterable[Document]) -> Iterator[Answered]:
        """All from one revision."""
        to_save, to_keep, batches = [], [], Batches(documents, self.workers)
        # A caller who stops early still has the answers so far saved.
        with self.ready(batches.bulk) as predictor, suppress(GeneratorExit):
            for document, answer in batches.map(_classify, predictor, (self.top, self.min_confidence)):
                answer = answer if answer.id else replace(answer, id=id_for(document.text))
                source = self.source or document.source
                if self.save:
                    to_save.append(
                        (
                            replace(document, text="", source=source, columns=None),
                            digest(document.text),
                            answer,
                        )
                    )
                if self.keep and answer.abstained not in (None, "empty"):
                    to_keep.append(replace(document, id=answer.id, source=source, columns=None))
                yield document, answer
        if self.keep and to_keep:  # first, since a guard may stop it
            self.keep(to_keep)
        if self.save and to_save:
            self.save(to_save)

    def of_files(self, given: Input, least_confident: int | None) -> Iterator[Answered]:
        if least_confident is not None:
            yield from self._least_confident(given, least_confident)
        else:
            yield from self._as_they_arrive(given) if given.live else self._with_progress(given)
        given.note_left_out()

    def _with_progress(self, documents: Iterable[Document]) -> Iterator[Answered]:
        with task("Classifying") as advance:
            for pair in self.answers(documents):
                yield pair
                advance(1)

    def _as_they_arrive(self, documents: Iterable[Document]) -> Iterator[Answered]:
        """Each by the revision of its moment."""
        list(self.answers([]))  # a missing store or model is told before the first line
        for document in documents:
            yield from list(self.answers([document]))

    def _least_confident(self, documents: Iterable[Document], count: int) -> list[Answered]:
        """Where confidence cannot be known, or is equal, the smaller lead over the runner-up comes first."""
        answers = replace(self, top=max(self.top, 2)).answers(documents)
        chosen = heapq.nsmallest(count, (pair for pair in answers if pair[1].abstained != "empty"), _sureness)
        return [(document, self._within_top(answer)) for document, answer in chosen]

    def _within_top(self, answer: Prediction) -> Prediction:
        listed = [x for place, x in enumerate(answer.scores) if place < self.top or x.label in answer.labels]
        return replace(answer, scores=listed)


def _sureness(pair: Answered) -> tuple[float, float]:
    scores = pair[1].scores
    return pair[1].confidence or 0, scores[0].score - scores[1].score if scores else -1


def _classify(job: tuple[Predictor, tuple[int, float | None]], batch: Sequence[Document]) -> list[Prediction]:
    predictor, (top, min_confidence) = job
    answers, step = [], max(_CELLS // len(predictor.data.categories), 1)
    for some in (batch[first : first + step] for first in range(0, len(batch), step)):
        decisions = predictor.decide(Texts(document.text for document in some), min_confidence)
        answers += predictor.predictions(decisions, [document.id for document in some], top)
    return answers

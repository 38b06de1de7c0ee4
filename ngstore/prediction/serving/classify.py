"""Answering texts for one call of `classify`, and saving the answers if it asks for that."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, TypeGuard

from ngstore.api import Texts
from ngstore.core.documents import Document, clean_text, digest, id_for
from ngstore.core.grounds import Grounds
from ngstore.errors import InputError
from ngstore.messages import Message
from ngstore.prediction.grounds import grounds_of
from ngstore.prediction.predictor import Predictor
from ngstore.prediction.serving.batches import BULK_CHARACTERS, Batches
from ngstore.readers.inputs import Input
from ngstore.results import Answers, Prediction
from ngstore.runtime.progress import task
from ngstore.runtime.workers import Workers

if TYPE_CHECKING:  # A model file must not load the database code.
    from ngstore.prediction.serving.predictors import Predictors

Answered = tuple[Document, Prediction]
#: The least confidence of any answer, or of each of some categories.
MinConfidence = float | Mapping[str, float] | None

#: At most this many pairs of a text and a category are scored at a time. Each takes about 100 bytes.
_CELLS = 500_000


def are_plain(texts: object) -> TypeGuard[str | Sequence[str]]:
    """Tell whether an input is a string or a list of strings, which needs no reader."""
    if isinstance(texts, list | tuple):
        return all(isinstance(text, str) for text in texts)
    return isinstance(texts, str)


def is_one(texts: object) -> bool:
    """Tell whether an input is a single text, document or row, which gets a prediction and not a list."""
    return isinstance(texts, str | Document | Mapping)


@dataclass  # It is made for every call, and a frozen one takes four times as long to make.
class Classification:
    """The settings of one call, as `Store.classify` describes them."""

    #: The models of a store, or the one predictor of a model file.
    predictors: "Predictors | Predictor"
    model: str | None
    workers: Workers
    top: int
    min_confidence: MinConfidence
    #: The categories that may be answered, if not all.
    only: Sequence[str] = ()
    #: If answers are to be saved, the function that is given each row, its text's hash, its answer and
    #: the grounds for that.
    save: Callable[[Sequence[tuple[Document, str, Prediction, Grounds]]], object] | None = None
    #: If the documents that get no label are to go to the inbox, the function that is given them.
    keep: Callable[[Sequence[Document]], object] | None = None
    #: The source to record for what is saved or kept, in place of each document's own.
    source: str | None = None

    def __post_init__(self) -> None:
        if self.top < 0:
            raise InputError(Message("{option.top} is 0 or more"), parameter="top")
        self._least: float | None = None
        self._thresholds: Mapping[str, float] = {}
        if self.min_confidence is None:
            return
        if hasattr(self.min_confidence, "items"):  # This is a mapping or a pandas series.
            self._thresholds = dict(self.min_confidence.items())
        else:
            self._least = self.min_confidence
        values = self._thresholds.values() if self._least is None else [self._least]
        if not all(isinstance(name, str) for name in self._thresholds):
            message = Message(
                "{option.min_confidence} is a number, or maps the names of categories to numbers"
            )
            raise InputError(message, parameter="min_confidence")
        if not all(isinstance(value, Real) and 0 <= float(value) <= 1 for value in values):
            raise InputError(Message("{option.min_confidence} is from 0 to 1"), parameter="min_confidence")

    def of_plain_texts(self, texts: str | Sequence[str]) -> Prediction | Answers:
        """Return the answer to one string, or a list of the answers to several."""
        if not isinstance(texts, str):
            if len(texts) == 1 and not (self.save or self.keep):
                return Answers([self._of_clean_text(next(_as_documents(texts)).text)])
            return Answers(answer for _, answer in self.answers(_as_documents(texts)))
        if self.save or self.keep:
            [(_, answer)] = self.answers(_as_documents([texts]))
            return answer
        return self._of_clean_text(clean_text(texts))

    def _of_clean_text(self, text: str) -> Prediction:
        """Answer one text, with none of the steps that a batch needs."""
        with self._ready(bulk=len(text) >= BULK_CHARACTERS) as predictor:
            decisions = predictor.decide(Texts([text]), self._least)
            return predictor.predictions(decisions, [id_for(text)], self.top)[0]

    def of_files(
        self, given: Input, least_confident: int | None, rows: Iterable[Document] | None = None
    ) -> Iterator[Answered]:
        """Yield each row of an input with its answer, or only this many of the least confident.

        `rows` takes the place of the input's own rows, to answer only some of them.
        """
        rows = given if rows is None else rows
        if least_confident is not None:
            yield from self._least_confident(rows, least_confident)
        elif given.live:
            yield from self._as_they_arrive(rows)
        else:
            yield from self._with_progress(rows)
        given.note_left_out()

    def answers(self, documents: Iterable[Document]) -> Iterator[Answered]:
        """Yield each document with its answer, all from one revision. Then save or keep what is asked for."""
        to_save, to_keep, batches = [], [], Batches(documents, self.workers)
        # A caller who stops early still has the answers so far saved.
        with self._ready(bulk=batches.bulk) as predictor, suppress(GeneratorExit):
            settings = self.top, self._least, self.save is not None
            for document, (answer, grounds) in batches.map(_classify, predictor, settings):
                source = self.source or document.source
                if self.save:
                    row = replace(document, text="", source=source, columns=None)
                    to_save.append((row, digest(document.text), answer, grounds))
                if self.keep and answer.abstained not in (None, "empty"):
                    to_keep.append(replace(document, id=answer.id, source=source, columns=None))
                yield document, answer
        if self.keep and to_keep:  # This comes first, because a guard may stop it.
            self.keep(to_keep)
        if self.save and to_save:
            self.save(to_save)

    def _ready(self, *, bulk: bool) -> AbstractContextManager[Predictor]:
        """Give a predictor that is valid until the block ends."""
        ready: AbstractContextManager[Predictor]
        if isinstance(self.predictors, Predictor):
            ready = nullcontext(self.predictors)
        else:
            ready = self.predictors.ready(self.model, bulk=bulk)
        return self._narrowed(ready) if self.only or self._thresholds else ready

    @contextmanager
    def _narrowed(self, ready: AbstractContextManager[Predictor]) -> Iterator[Predictor]:
        with ready as predictor:
            yield predictor.narrowed(self.only, self._thresholds)

    def _with_progress(self, documents: Iterable[Document]) -> Iterator[Answered]:
        with task("Classifying") as advance:
            for pair in self.answers(documents):
                yield pair
                advance(1)

    def _as_they_arrive(self, documents: Iterable[Document]) -> Iterator[Answered]:
        """Answer each document as soon as it is read, from the revision that the store has then."""
        list(self.answers([]))  # This reports a missing store or model before the first line arrives.
        for document in documents:
            yield from list(self.answers([document]))

    def _least_confident(self, documents: Iterable[Document], count: int) -> list[Answered]:
        """Return the answers with the lowest confidence, with ties broken by the lead over the runner-up."""
        answers = replace(self, top=max(self.top, 2)).answers(documents)
        not_empty = (pair for pair in answers if pair[1].abstained != "empty")
        chosen = heapq.nsmallest(count, not_empty, _confidence_and_lead)
        return [(document, self._within_top(answer)) for document, answer in chosen]

    def _within_top(self, answer: Prediction) -> Prediction:
        """Return an answer with the scores of only its labels and its `top` best categories."""
        listed = [x for place, x in enumerate(answer.scores) if place < self.top or x.label in answer.labels]
        return replace(answer, scores=listed)


def _as_documents(texts: Sequence[str]) -> Iterator[Document]:
    for number, text in enumerate(texts, 1):
        try:
            yield Document(clean_text(text))
        except InputError as error:
            raise error.at(f"document {number}") from None


def _confidence_and_lead(pair: Answered) -> tuple[float, float]:
    answer = pair[1]
    lead = answer.scores[0].score - answer.scores[1].score if answer.scores else -1
    return answer.confidence or 0, lead


def _classify(
    job: tuple[Predictor, tuple[int, float | None, bool]], batch: Sequence[Document]
) -> list[tuple[Prediction, Grounds]]:
    """Answer one batch, with the grounds if they are wanted. This is the function that a worker runs."""
    predictor, (top, min_confidence, with_grounds) = job
    answers: list[tuple[Prediction, Grounds]] = []
    step = max(_CELLS // len(predictor.data.categories), 1)
    for first in range(0, len(batch), step):
        part = batch[first : first + step]
        texts = Texts.of(part)
        decisions = predictor.decide(texts, min_confidence)
        found = predictor.predictions(decisions, [x.id or id_for(x.text) for x in part], top)
        why = grounds_of(predictor, texts, decisions) if with_grounds else [Grounds()] * len(part)
        answers += zip(found, why, strict=True)
    return answers

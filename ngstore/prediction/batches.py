"""Classifying a stream of documents, a batch at a time and perhaps on several workers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

from ngstore.api import Texts, chunks
from ngstore.documents import Document
from ngstore.prediction.predictor import Prediction, Predictor
from ngstore.store.snapshot import Snapshot
from ngstore.workers import Workers

Result = TypeVar("Result")

#: Smaller than a chunk to count, so that the work can be shared out evenly.
BATCH_CHARACTERS = 2_000_000


def in_batches(
    predictor: Predictor,
    work: Callable[[tuple[Predictor, Any], Sequence[Document]], Sequence[Result]],
    option: Any,
    documents: Iterable[Document],
    workers: Workers,
) -> Iterator[tuple[Document, Result]]:
    """Each document with its part of `work((predictor, option), batch)`, in order."""
    batches = chunks(documents, lambda document: document.text, BATCH_CHARACTERS)
    head = list(islice(batches, 2))
    source = predictor.source
    if isinstance(source, Snapshot) and (len(head) > 1 or workers.scheduler):
        if not source.load(predictor.model.schemes()):
            workers = Workers()  # look-ups need the connection, which stays here
        elif workers.parallel:
            predictor = Predictor(predictor.model, source.detached(), predictor.revision)
    in_flight: deque[list[Document]] = deque()

    def sent() -> Iterator[list[Document]]:
        for batch in chain(head, batches):
            in_flight.append(batch)
            yield [Document(document.text, document.labels, document.id) for document in batch]

    for results in workers.map(work, (predictor, option), sent()):
        yield from zip(in_flight.popleft(), results, strict=True)


def classify(job: tuple[Predictor, tuple[int, float | None]], batch: Sequence[Document]) -> list[Prediction]:
    predictor, (top, min_confidence) = job
    decisions = predictor.decide(Texts(document.text for document in batch), min_confidence)
    return predictor.predictions(decisions, [document.id for document in batch], top)

"""Classifying a stream of documents, a batch at a time and perhaps on several workers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

from ngstore.api import Texts, chunks
from ngstore.documents import Document
from ngstore.prediction.predictor import Prediction, Predictor
from ngstore.storage.snapshot import Snapshot
from ngstore.workers import Workers

Result = TypeVar("Result")

#: Smaller than a chunk, so that the work can be shared out evenly.
SHARED_BATCH_CHARACTERS = 2_000_000
#: From this much text on, loading a model costs less than looking its n-grams up.
BULK_CHARACTERS = 1_000_000


class Batches:
    """Reads ahead on being made, to know whether the input is large."""

    def __init__(self, documents: Iterable[Document], workers: Workers) -> None:
        size = SHARED_BATCH_CHARACTERS if workers.parallel else None
        rest = chunks(documents, lambda document: document.text, size)
        head = list(islice(rest, 2))
        self._batches = chain(head, rest)
        self._workers = workers
        characters = sum(len(document.text) for batch in head for document in batch)
        self.bulk = characters >= BULK_CHARACTERS or len(head) > 1 or workers.scheduler is not None

    def through(
        self,
        work: Callable[[tuple[Predictor, Any], Sequence[Document]], Sequence[Result]],
        predictor: Predictor,
        option: Any = None,
        prepare: Callable[[list[Document]], Iterable[Document]] = list,
    ) -> Iterator[tuple[Document, Result]]:
        """Each document with its part of `work((predictor, option), batch)`, in order."""
        source, workers = predictor.source, self._workers
        if workers.parallel and isinstance(source, Snapshot):
            if self.bulk and source.holds(predictor.model.schemes()):
                predictor = Predictor(predictor.model, source.detached(), predictor.revision)
            else:
                workers = Workers()  # look-ups need the connection, which stays here
        in_flight: deque[list[Document]] = deque()

        def sent() -> Iterator[list[Document]]:
            for batch in (list(prepare(read)) for read in self._batches):
                in_flight.append(batch)
                yield [Document(document.text, document.labels, document.id) for document in batch]

        for results in workers.map(work, (predictor, option), sent()):
            yield from zip(in_flight.popleft(), results, strict=True)


def classify(job: tuple[Predictor, tuple[int, float | None]], batch: Sequence[Document]) -> list[Prediction]:
    predictor, (top, min_confidence) = job
    decisions = predictor.decide(Texts(document.text for document in batch), min_confidence)
    return predictor.predictions(decisions, [document.id for document in batch], top)

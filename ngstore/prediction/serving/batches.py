"""Classifying a stream of documents, a batch at a time and perhaps on several workers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

from ngstore.api import chunks
from ngstore.core.documents import Document
from ngstore.prediction.predictor import Predictor
from ngstore.runtime.workers import Workers

Result = TypeVar("Result")

#: A larger batch would repeat fewer look-ups, but allocating its memory would cost more than that saves.
BATCH_CHARACTERS = 3_000_000
#: Workers get smaller batches, so that the work is shared out evenly.
SHARED_BATCH_CHARACTERS = 2_000_000
#: From this much text on, loading a model costs less than looking its n-grams up.
BULK_CHARACTERS = 1_000_000


class Batches:
    """A stream of documents in batches. It reads two batches ahead, to know whether the input is large."""

    def __init__(self, documents: Iterable[Document], workers: Workers) -> None:
        size = SHARED_BATCH_CHARACTERS if workers.parallel else BATCH_CHARACTERS
        rest = chunks(documents, lambda document: document.text, size)
        head = list(islice(rest, 2))
        self._batches = chain(head, rest)
        self._workers = workers
        characters = sum(len(document.text) for batch in head for document in batch)
        self.bulk = characters >= BULK_CHARACTERS or len(head) > 1 or workers.scheduler is not None

    def map(
        self,
        work: Callable[[tuple[Predictor, Any], Sequence[Document]], Sequence[Result]],
        predictor: Predictor,
        option: Any = None,
        prepare: Callable[[list[Document]], Iterable[Document]] = list,
    ) -> Iterator[tuple[Document, Result]]:
        """Call `work((predictor, option), batch)` on each batch, and yield each document with its result.

        The order is kept. `prepare` may change or filter a batch before the work is done. `work` may read
        only each document's text, labels, id and values in the predictor's feature columns.
        """
        # Look-ups need the connection, which stays in this process.
        workers = self._workers if self.bulk and predictor.is_loaded else Workers()
        in_flight: deque[list[Document]] = deque()

        def sent() -> Iterator[list[Document]]:
            for batch in (list(prepare(read)) for read in self._batches):
                in_flight.append(batch)
                if workers.parallel or predictor.data.feature_columns:
                    yield [
                        Document(x.text, x.labels, x.id, features=predictor.features(x.metadata))
                        for x in batch
                    ]
                else:
                    yield batch

        for results in workers.map(work, (predictor, option), sent()):
            yield from zip(in_flight.popleft(), results, strict=True)

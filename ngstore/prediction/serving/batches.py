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

#: A loaded model is no quicker on a larger batch, which takes more memory.
BATCH_CHARACTERS = 500_000
#: A model that is too large to load gets larger batches, which repeat fewer look-ups.
LOOKUP_BATCH_CHARACTERS = 3_000_000
#: From this much text on, loading a model costs less than looking its n-grams up.
BULK_CHARACTERS = 500_000


class Batches:
    """A stream of documents in batches. It reads two batches ahead, to know whether the input is large."""

    def __init__(self, documents: Iterable[Document], workers: Workers) -> None:
        rest = chunks(documents, _text, BATCH_CHARACTERS)
        head = list(islice(rest, 2))
        self._batches: Iterator[list[Document]] = chain(head, rest)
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
        only each document's text, labels, id and values in the columns that the predictor reads.
        """
        workers, batches = self._workers, self._batches
        if not self.bulk or not predictor.is_loaded:
            workers = Workers()  # Look-ups need the connection, which stays in this process.
        if not predictor.is_loaded:
            batches = chunks(chain.from_iterable(batches), _text, LOOKUP_BATCH_CHARACTERS)
        in_flight: deque[list[Document]] = deque()

        def sent() -> Iterator[list[Document]]:
            for batch in (list(prepare(read)) for read in batches):
                in_flight.append(batch)
                if workers.parallel or predictor.reads_columns:
                    yield [Document(x.text, x.labels, x.id, features=predictor.features(x)) for x in batch]
                else:
                    yield batch

        # A model builds its hash tables during its first batch. Workers that are forked afterwards share
        # them. An encoder has none, and may start threads that a fork would break.
        here = 0 if workers.scheduler or predictor.model.encoders else 1
        job, to_do = (predictor, option), sent()
        for results in chain(Workers().map(work, job, islice(to_do, here)), workers.map(work, job, to_do)):
            yield from zip(in_flight.popleft(), results, strict=True)


def _text(document: Document) -> str:
    return document.text

"""One way to run independent pieces of work: here, on this machine's cores, or on a Dask cluster.

A worker is sent all that it needs, and never opens the store.
"""

import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TypeVar

from ngstore.errors import InputError, NgstoreError
from ngstore.runtime import progress

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    jobs: int = 1
    #: The address of a Dask scheduler, which is used instead of `jobs`.
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise InputError(f"`jobs` must be at least 1, not {self.jobs}", parameter="jobs")

    @property
    def parallel(self) -> bool:
        return self.jobs > 1 or self.scheduler is not None

    def map(
        self, function: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]
    ) -> Iterator[Result]:
        """`function(shared, item)` for each item, in order. Only a few items are in flight at a time."""
        items = iter(items)
        head = list(islice(items, 2 if self.parallel else 0))
        items = chain(head, items)
        if not self.scheduler and len(head) < 2:
            yield from (function(shared, item) for item in items)
            return
        pool = _cluster(self.scheduler, shared) if self.scheduler else _processes(self.jobs, shared)
        with pool as (submit, size):
            running: deque[Any] = deque()
            for item in items:
                running.append(submit(function, item))
                if len(running) > size:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()


#: In a worker process: what all of its pieces of work share.
_shared: Any = None


@contextmanager
def _processes(jobs: int, shared: object) -> Iterator[tuple[Callable[..., Any], int]]:
    import multiprocessing
    from concurrent.futures import process

    pool: Any
    method = multiprocessing.get_start_method(allow_none=True) or multiprocessing.get_all_start_methods()[0]
    if method == "fork":  # the workers then share the model's memory, and nothing need be copied
        pool = process.ProcessPoolExecutor(jobs, initializer=_start, initargs=(lambda: shared,))
    else:  # the standard pool would run the user's script again in each worker
        from joblib.externals import loky

        parcel = _Parcel(pickle.dumps(shared))
        pool = loky.ProcessPoolExecutor(jobs, initializer=_start, initargs=(parcel.open,))
    try:
        yield lambda function, item: pool.submit(_call, function, item), jobs
    except process.BrokenProcessPool as error:
        raise NgstoreError(
            "a worker process was killed, perhaps for memory: try fewer `jobs`", parameter="jobs"
        ) from error
    finally:
        pool.shutdown(**{"cancel_futures" if method == "fork" else "kill_workers": True})


def _start(shared: Callable[[], object]) -> None:
    global _shared
    _shared = shared
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()


def _end_with(parent: int) -> None:
    """An orphan would hold its parent's connection open, and with it the store's lock."""
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)


def _call(function: Callable[[Any, Any], Any], item: object) -> Any:
    with progress.shown_on(None):
        return function(_shared(), item)


@contextmanager
def _cluster(address: str, shared: object) -> Iterator[tuple[Callable[..., Any], int]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise NgstoreError(
            "`scheduler` needs Dask: pip install 'dask[distributed]'", parameter="scheduler"
        ) from None
    try:
        client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise NgstoreError(
            f"cannot reach the Dask scheduler at {address}: {error}", parameter="scheduler"
        ) from error
    with client:
        # Submitted rather than scattered, so that the scheduler can supply it again when a worker dies.
        parcel = client.submit(_Parcel, pickle.dumps(shared), pure=False)

        def submit(function: object, item: object) -> Any:
            return client.submit(_Parcel.call, parcel, function, pickle.dumps(item), pure=False)

        if not (threads := sum(client.nthreads().values())):
            progress.note(f"Waiting for a worker to join {address}.")
        try:
            yield submit, 2 * max(threads, 1)
        except KilledWorker as error:
            raise NgstoreError(f"workers died on one piece of work, perhaps for memory: {error}") from error


class _Parcel:
    """Travels as bytes, which Dask does not search for futures, and is opened once on each worker."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed
        self._opened: list[Any] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self._packed,)

    def open(self) -> Any:
        if not self._opened:
            self._opened.append(pickle.loads(self._packed))
        return self._opened[0]

    def call(self, function: Callable[[Any, Any], Any], item: bytes) -> Any:
        return function(self.open(), pickle.loads(item))

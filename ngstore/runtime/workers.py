"""Execution of independent tasks in this process, in a process pool, or on a Dask cluster.

A worker is sent all the data that it needs, and never opens the store.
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
from ngstore.messages import Message
from ngstore.runtime import progress

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    """The choice of where tasks run: in `jobs` local processes, or on a Dask cluster."""

    jobs: int = 1
    #: The address of a Dask scheduler, which is used instead of `jobs`.
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise InputError(
                Message("{option.jobs} must be at least 1, not {n}", n=self.jobs), parameter="jobs"
            )

    @property
    def parallel(self) -> bool:
        return self.jobs > 1 or self.scheduler is not None

    def map(
        self, function: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item]
    ) -> Iterator[Result]:
        """Yield `function(shared, item)` for each item, in order.

        `shared` is sent to each worker once. Only a few items are in progress at a time, which limits memory.
        """
        items = iter(items)
        head = list(islice(items, 2 if self.parallel else 0))
        items = chain(head, items)
        if not self.scheduler and len(head) < 2:
            yield from (function(shared, item) for item in items)
            return
        pool = _dask_cluster(self.scheduler, shared) if self.scheduler else _process_pool(self.jobs, shared)
        with pool as (submit, size):
            running: deque[Any] = deque()
            for item in items:
                running.append(submit(function, item))
                if len(running) > size:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()


#: In a worker process, this is a function that returns the data that all its tasks share.
_shared: Any = None


@contextmanager
def _process_pool(jobs: int, shared: object) -> Iterator[tuple[Callable[..., Any], int]]:
    """Start local workers. Yield a function that submits a task, and how many tasks to keep queued."""
    import multiprocessing
    from concurrent.futures import process

    pool: Any
    method = multiprocessing.get_start_method(allow_none=True) or multiprocessing.get_all_start_methods()[0]
    if method == "fork":  # Forked workers share the model's memory, so nothing is copied.
        pool = process.ProcessPoolExecutor(jobs, initializer=_initialize_worker, initargs=(lambda: shared,))
    else:  # The standard pool would run the user's script again in each worker.
        from joblib.externals import loky

        pickled = _Pickled(pickle.dumps(shared))
        pool = loky.ProcessPoolExecutor(jobs, initializer=_initialize_worker, initargs=(pickled.open,))
    try:
        yield lambda function, item: pool.submit(_run_in_worker, function, item), jobs
    except process.BrokenProcessPool as error:
        message = Message("a worker process was killed, perhaps for memory: try fewer {option.jobs}")
        raise NgstoreError(message, parameter="jobs") from error
    finally:
        pool.shutdown(**{"cancel_futures" if method == "fork" else "kill_workers": True})


def _initialize_worker(shared: Callable[[], object]) -> None:
    """Prepare a new worker process: keep the shared data, set signal handlers and watch the parent."""
    global _shared
    _shared = shared
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, args=(os.getppid(),), daemon=True).start()


def _exit_with_parent(parent: int) -> None:
    """Exit this worker as soon as its parent has died.

    An orphan would keep its parent's connection open, and with it the store's lock.
    """
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)


def _run_in_worker(function: Callable[[Any, Any], Any], item: object) -> Any:
    """Run one task on the shared data, with progress reports turned off."""
    with progress.shown_on(None):
        return function(_shared(), item)


@contextmanager
def _dask_cluster(address: str, shared: object) -> Iterator[tuple[Callable[..., Any], int]]:
    """Connect to Dask. Yield a function that submits a task, and how many tasks to keep queued."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        message = Message("{option.scheduler} needs Dask: pip install 'dask[distributed]'")
        raise NgstoreError(message, parameter="scheduler") from None
    try:
        client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        cause = f"cannot reach the Dask scheduler at {address}: {error}"
        raise NgstoreError(cause, parameter="scheduler") from error
    with client:
        # The data is submitted and not scattered, so that the scheduler can resend it if a worker dies.
        pickled = client.submit(_Pickled, pickle.dumps(shared), pure=False)

        def submit(function: object, item: object) -> Any:
            return client.submit(_Pickled.call, pickled, function, pickle.dumps(item), pure=False)

        if not (threads := sum(client.nthreads().values())):
            progress.note(f"Waiting for a worker to join {address}.")
        try:
            yield submit, 2 * max(threads, 1)
        except KilledWorker as error:
            raise NgstoreError(f"workers died on one piece of work, perhaps for memory: {error}") from error


class _Pickled:
    """A pickled value that each worker unpickles once. Dask does not search bytes for futures."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed
        self._opened: list[Any] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return _Pickled, (self._packed,)

    def open(self) -> Any:
        """Return the value, unpickling it on the first call."""
        if not self._opened:
            self._opened.append(pickle.loads(self._packed))
        return self._opened[0]

    def call(self, function: Callable[[Any, Any], Any], item: bytes) -> Any:
        """Call a function with this value and a pickled item."""
        return function(self.open(), pickle.loads(item))

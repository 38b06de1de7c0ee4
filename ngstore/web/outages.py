"""Watching whether the store can be reached, and answering from memory while it cannot."""

import asyncio
import logging
import time
from collections.abc import Callable
from threading import Semaphore
from typing import TypeVar

from anyio import CapacityLimiter, fail_after, to_thread

from ngstore.errors import NgstoreError, StoreError
from ngstore.prediction.serving.standby import Standby, is_outage
from ngstore.web.housekeeper import Housekeeper
from ngstore.web.settings import ANSWERING_THREADS

T = TypeVar("T")

_POLL_SECONDS = 1.0
#: After this many seconds of silence from the database, the model in memory answers in its place.
_SLOW_SECONDS = 2.0
#: After this many, a request that needs the database fails.
_HUNG_SECONDS = 10.0
#: A poll that hangs is left behind, since a new connection may work. This limits how many are.
_MOST_POLLS = 8

_log = logging.getLogger(__name__)


class StoreWatch:
    """What a worker knows about its store. Nothing here waits for a database that hangs."""

    def __init__(self, standby: Standby, housekeeper: Housekeeper, grace: float) -> None:
        self.standby, self.grace, self._housekeeper = standby, grace, housekeeper
        self._failure: Exception | None = None
        self._asked_at: float | None = None
        self._polls = Semaphore(_MOST_POLLS)
        # Each kind of work has its own threads, so that those which wait for the database starve no others.
        self._polling = CapacityLimiter(1)
        self._with_store = CapacityLimiter(ANSWERING_THREADS)
        self._from_memory = CapacityLimiter(ANSWERING_THREADS)

    @property
    def revision(self) -> int:
        return self.standby.revision

    @property
    def is_current(self) -> bool:
        """Whether the database replies. A request may have reached it since a poll last failed."""
        has_failed = self._failure is not None and self.standby.age > _POLL_SECONDS
        return not has_failed and self._silence() < _SLOW_SECONDS

    def is_ready(self) -> bool:
        return self._housekeeper.has_model if self.is_current else self.standby.can_answer(self.grace)

    def category_names(self) -> list[str]:
        """List the categories, or none if one of them may have been erased too long ago."""
        return self.standby.categories if self.is_current or self.standby.age <= self.grace else []

    async def run(self) -> None:
        """Poll the store until this is cancelled."""
        while True:
            self._asked_at = self._asked_at or time.monotonic()
            failure: Exception | None = None
            try:
                with fail_after(_HUNG_SECONDS):
                    await to_thread.run_sync(self._poll, abandon_on_cancel=True, limiter=self._polling)
            except TimeoutError:
                failure = _no_reply()
            except Exception as error:  # The watch must outlive any failure, which requests then report.
                failure, self._asked_at = error, None
            else:
                self._asked_at = None
            self._record(failure)
            await asyncio.sleep(_POLL_SECONDS)

    async def answer(self, with_store: Callable[[], T], from_memory: Callable[[], T] | None) -> T:
        """Return the result of `with_store`, or that of `from_memory` if the database fails or is silent."""

        def has_fallback() -> bool:
            return from_memory is not None and self.standby.can_answer(self.grace)

        def is_too_late() -> bool:
            return self._silence() > (_SLOW_SECONDS if has_fallback() else _HUNG_SECONDS)

        if self.is_current or not has_fallback():
            try:
                return await self._in_thread(with_store, is_too_late)
            except NgstoreError as error:
                if not (has_fallback() and is_outage(error)):
                    raise
        assert from_memory
        return await to_thread.run_sync(from_memory, limiter=self._from_memory)

    async def _in_thread(self, work: Callable[[], T], is_too_late: Callable[[], bool]) -> T:
        """Run `work` in a thread, and leave it behind once it is too late."""
        if is_too_late():
            raise _no_reply()
        task = asyncio.create_task(to_thread.run_sync(work, abandon_on_cancel=True, limiter=self._with_store))
        try:
            while not is_too_late():
                await asyncio.wait([task], timeout=0.25)
                if task.done():
                    return task.result()
        finally:
            task.cancel()
        raise _no_reply(". What this request was to save may still be saved")

    def _silence(self) -> float:
        """Return the seconds for which the database has been asked, and has replied to nobody."""
        return min(time.monotonic() - self._asked_at, self.standby.age) if self._asked_at else 0

    def _poll(self) -> None:
        if not self._polls.acquire(blocking=False):
            raise TimeoutError
        try:
            self.standby.refresh()
        finally:
            self._polls.release()

    def _record(self, failure: Exception | None) -> None:
        """Remember how a poll ended, and log the start and the end of an outage."""
        if is_outage(failure) and not is_outage(self._failure):
            _log.warning("The store cannot be reached: %s", failure)
        elif is_outage(self._failure) and not is_outage(failure):
            _log.info("The store can be reached again.")
        self._failure = failure


def _no_reply(more: str = "") -> StoreError:
    return StoreError(f"the database does not reply{more}", code="unreachable")

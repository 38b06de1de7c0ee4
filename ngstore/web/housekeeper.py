"""Background work that no request should have to wait for."""

import logging
import time
from contextlib import suppress
from threading import Event, Thread

from ngstore.errors import NgstoreError
from ngstore.prediction.serving.standby import is_outage
from ngstore.store import Store

_POLL_SECONDS = 1.0
#: Compacting waits for a pause in the writes, in which each worker can load its model, up to a longest delay.
_PAUSE_SECONDS, _LONGEST_DELAY = 3.0, 60.0

_log = logging.getLogger(__name__)


class Housekeeper(Thread):
    """A thread that loads the model of each new revision, and compacts the store after an erasure."""

    def __init__(self, store: Store) -> None:
        super().__init__(name="housekeeper", daemon=True)
        self._store = store
        self._stopping = Event()
        #: Whether the last attempt to load the default model showed that it can answer.
        self.has_model = False
        #: The time since which an erasure may be pending. A server that was killed can have left one.
        self._unchecked_since: float | None = time.monotonic()

    def note_write(self) -> None:
        """Record that a request has changed the store, and so may have left an erasure pending."""
        self._unchecked_since = self._unchecked_since or time.monotonic()

    def stop(self) -> None:
        """Stop the thread, and finish any pending erasure."""
        self._stopping.set()
        self.join()
        if self._unchecked_since:
            self._finish_erasure()

    def run(self) -> None:
        """Poll the store. Load the first model at once, and a later one when two polls have seen it."""
        seen = loaded = None
        changed_at = time.monotonic()
        while not self._stopping.wait(_POLL_SECONDS):
            # The time that a load takes is no pause, since nothing watches the store meanwhile.
            now = time.monotonic()
            with suppress(NgstoreError):  # Requests report the same errors to their clients.
                revision = self._store.status().revision
                is_new = revision != seen
                if is_new:
                    seen, changed_at = revision, now
                if revision != loaded and not (is_new and self.has_model):
                    self._load_model()
                    loaded = revision
            since = self._unchecked_since
            if since and (now - max(since, changed_at) > _PAUSE_SECONDS or now - since > _LONGEST_DELAY):
                self._finish_erasure()

    def _load_model(self) -> None:
        """Load the default model. Raise only in an outage, after which another attempt may succeed."""
        try:
            self._store.load_model()
            self.has_model = True
        except NgstoreError as error:
            if is_outage(error):
                raise
            self.has_model = False

    def _finish_erasure(self) -> None:
        """Compact the store if an erasure is pending. After a failure, schedule another attempt."""
        self._unchecked_since = None
        is_pending = False
        try:
            if is_pending := self._store.status().erasure_pending:
                # A loaded model can go on answering while Postgres has the tables locked.
                with suppress(NgstoreError):
                    self._store.load_model()
                self._store.compact()
                _log.info("Rewrote the store, to finish an erasure.")
        except NgstoreError as error:
            problem = "An erasure is still pending" if is_pending else "Cannot check for a pending erasure"
            _log.warning("%s: %s", problem, error)
            self._unchecked_since = time.monotonic() + _LONGEST_DELAY

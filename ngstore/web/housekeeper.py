"""Work that no request should wait for: loading a new revision's model, and the rewrite after an erasure."""

import logging
import time
from contextlib import suppress
from threading import Event, Thread

from ngstore.errors import NgstoreError
from ngstore.store import Store

_POLL_SECONDS = 1.0
#: A rewrite waits for a pause this long, in which every worker can load its model; but not for ever.
_PAUSE_SECONDS, _LONGEST_DELAY = 3.0, 60.0

_log = logging.getLogger(__name__)


class Housekeeper(Thread):
    def __init__(self, store: Store) -> None:
        super().__init__(name="housekeeper", daemon=True)
        self._store = store
        self._stopping = Event()
        #: Since when an erasure may have been unfinished. A server that was killed can have left one.
        self._unchecked_since: float | None = time.monotonic()

    def note_write(self) -> None:
        self._unchecked_since = self._unchecked_since or time.monotonic()

    def stop(self) -> None:
        self._stopping.set()
        self.join()
        if self._unchecked_since:
            self._finish_erasure()

    def run(self) -> None:
        seen = loaded = None
        changed_at = time.monotonic()
        while not self._stopping.wait(_POLL_SECONDS):
            with suppress(NgstoreError):  # the requests report these
                revision, now = self._store.status().revision, time.monotonic()
                if revision != seen:
                    seen, changed_at = revision, now
                elif revision != loaded:
                    loaded = revision
                    self._store.load_model()
            since, now = self._unchecked_since, time.monotonic()
            if since and (now - max(since, changed_at) > _PAUSE_SECONDS or now - since > _LONGEST_DELAY):
                self._finish_erasure()

    def _finish_erasure(self) -> None:
        self._unchecked_since = None
        try:
            if self._store.status().erasure_pending:
                with suppress(NgstoreError):  # a loaded model answers while Postgres has its tables locked
                    self._store.load_model()
                self._store.compact()
                _log.info("Rewrote the store, to finish an erasure.")
        except NgstoreError as error:
            _log.warning("An erasure is still pending: %s", error)
            self._unchecked_since = time.monotonic() + _LONGEST_DELAY

"""A model file that is loaded again whenever it is replaced."""

import asyncio
import logging
import os
from collections.abc import Hashable
from datetime import UTC, datetime

from anyio import CapacityLimiter, to_thread

from ngstore.errors import NgstoreError
from ngstore.model_file import load
from ngstore.web.settings import ANSWERING_THREADS

_POLL_SECONDS = 0.5

_log = logging.getLogger(__name__)


class ServedFile:
    """The last good model at a path. A request reads `model` once, so a reload never affects it."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._version = _version_of(path)
        self._load()
        #: Why the file that is there now was not loaded.
        self.error: str | None = None
        self.answering = CapacityLimiter(ANSWERING_THREADS)

    @property
    def revision(self) -> int:
        return self.model.revision

    @property
    def is_current(self) -> bool:
        return self.error is None

    def is_ready(self) -> bool:
        return True

    def category_names(self) -> list[str]:
        return [category.name for category in self.model.categories()]

    async def run(self) -> None:
        """Poll the file until this is cancelled."""
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            await to_thread.run_sync(self._reload_if_changed)

    def _reload_if_changed(self) -> None:
        # The version is read first, so a file that changes while it is loaded is loaded again.
        version = _version_of(self._path)
        if version == self._version:
            return
        self._version = version
        try:
            self._load()
        except Exception as error:  # No file, however bad, may stop the model that works.
            self.error = str(error) if isinstance(error, NgstoreError) else type(error).__name__
            _log.warning("Still answering from revision %d: %s", self.revision, self.error)
        else:
            self.error = None
            _log.info("Loaded the model file again, at revision %d.", self.revision)

    def _load(self) -> None:
        model = load(self._path)
        model.classify("A model that cannot answer must not replace one that can.")
        self.model, self.loaded_at = model, datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _version_of(path: str) -> Hashable:
    """Return a value that changes when the file is written, replaced or linked elsewhere."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns

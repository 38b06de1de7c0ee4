"""Timeouts for clients that stall. Uvicorn times out only a connection that is idle between requests."""

import asyncio
from typing import NamedTuple

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class _Limit(NamedTuple):
    #: How long a client may keep the server waiting.
    seconds: float
    #: Sending this much of a body, or reading this much of a reply, earns one of those seconds back.
    bytes_per_second: int


_WHILE_RUNNING, _WHILE_STOPPING = _Limit(15, 1_000), _Limit(3, 50_000)
_CHECK_SECONDS = 1.0


class TimedConnection(HttpToolsProtocol):
    """A connection that counts the time spent waiting for its client. The server's own work is not timed."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._limit = _WHILE_RUNNING
        self._seconds_waited = 0.0
        self._unsent_bytes = 0
        self._timer = self.loop.call_later(_CHECK_SECONDS, self._check)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def on_headers_complete(self) -> None:
        self._seconds_waited = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._credit(len(body))
        super().on_body(body)

    def on_response_complete(self) -> None:
        self._seconds_waited = 0
        super().on_response_complete()

    def shutdown(self) -> None:
        self._limit, self._seconds_waited = _WHILE_STOPPING, 0
        super().shutdown()

    def _check(self) -> None:
        """Add to the time spent waiting, and drop the client if that is over the limit."""
        unsent_bytes = self.transport.get_write_buffer_size()
        if unsent_bytes or self._is_waiting_for_request():
            self._seconds_waited += _CHECK_SECONDS
        self._credit(max(self._unsent_bytes - unsent_bytes, 0))
        self._unsent_bytes = unsent_bytes
        if self._seconds_waited >= self._limit.seconds:
            self.transport.abort()  # `close` would wait for the client to read the unsent bytes.
        else:
            self._timer = self.loop.call_later(_CHECK_SECONDS, self._check)

    def _is_waiting_for_request(self) -> bool:
        """Return whether the server is ready for more of a request than the client has sent."""
        if self.cycle is None or self.cycle.response_complete:
            return True
        held_back_by_server = self.flow.read_paused or self.cycle.waiting_for_100_continue or self.pipeline
        return self.cycle.more_body and not held_back_by_server

    def _credit(self, size: int) -> None:
        """Reduce the time spent waiting, because the client has sent or read `size` bytes."""
        self._seconds_waited = max(self._seconds_waited - size / self._limit.bytes_per_second, 0)

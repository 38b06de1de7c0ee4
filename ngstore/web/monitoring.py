"""The routes for probes and metrics, and the record of each request."""

import json
import logging
from datetime import UTC, datetime
from http import HTTPMethod

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from starlette.types import Scope

from ngstore.web.api import router
from ngstore.web.errors import RESPONSES, Failure, Refusal

probes = APIRouter()
routes = router(prefix="", responses={401: RESPONSES[401], 501: {"model": Failure}})

_log = logging.getLogger(__name__)
_access_log = logging.getLogger("ngstore.web.access")


@probes.get("/health")
async def health() -> dict[str, str]:
    """Report that the server is up. This needs no token, and says nothing about the store."""
    return {"status": "ok"}


@probes.get("/ready", responses={503: {"model": Failure, "description": "It cannot answer."}})
async def ready(request: Request) -> dict[str, str]:
    """Report whether the server can answer. This needs no token, and never waits for the database."""
    source = request.app.state.source
    if source.is_ready():
        return {"status": "ok" if source.is_current else "stale"}
    if source.is_current:
        raise Refusal(503, "not_ready", "the model is still loading, or the store has none that can answer")
    raise Refusal(503, "not_ready", "the store is missing or cannot be reached")


@routes.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(request: Request) -> Response:
    """Return Prometheus metrics, added up over the workers. Either token will do."""
    state = request.app.state
    if not state.metrics:
        raise Refusal(501, "not_installed", "metrics need the package prometheus-client on the server")
    text = await to_thread.run_sync(state.metrics.exposition, limiter=state.scraping)
    return Response(text, media_type="text/plain; version=0.0.4")


def record(scope: Scope, status: int, seconds: float, *, as_json: bool) -> None:
    """Count and log a request by its route, and never by its address, which can hold an id or a search."""
    route, answers = getattr(scope.get("route"), "path", "(no route)"), scope.get("answers", ())
    if counters := scope["app"].state.metrics:
        counters.count(route, status, seconds, answers)
    if as_json:
        entry = {
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "method": scope["method"] if scope["method"] in HTTPMethod.__members__ else None,
            "route": route,
            "status": status,
            "seconds": round(seconds, 6),
            "texts": len(answers),
            "abstentions": sum(answer.label is None for answer in answers),
            "revision": answers[0].revision if answers else None,
        }
        _access_log.info(json.dumps(entry))
    elif status >= 400 or (scope["path"].startswith("/api/") and scope["path"] != "/api/classify"):
        _log.info("%s %d", route, status)

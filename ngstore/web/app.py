"""The FastAPI application, with its routes, its middleware and its background thread."""

import asyncio
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from importlib.metadata import version
from importlib.util import find_spec

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from ngstore.store import Store
from ngstore.web import (
    api,
    errors,
    files,
    finding_api,
    finding_pages,
    labelling_pages,
    model_file_api,
    monitoring,
    overview_api,
    overview_pages,
    pages,
)
from ngstore.web.gate import Gate
from ngstore.web.housekeeper import Housekeeper
from ngstore.web.outages import StoreWatch
from ngstore.web.served_file import ServedFile
from ngstore.web.settings import MAX_BATCH, MAX_BODY_BYTES, MAX_UPLOAD_BYTES, Settings

_DESCRIPTION = f"""Classify texts, and change the documents that the answers come from.

A body has at most {MAX_BODY_BYTES:,} bytes, an upload {MAX_UPLOAD_BYTES:,},
and a list {MAX_BATCH:,} items."""


def create_app(settings: Settings) -> FastAPI:
    """Create the application, which serves either a store with its page or a model file."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with (
            nullcontext() if settings.model_file else _housekeeping(app.state.store, app.state.housekeeper)
        ):
            watching = asyncio.create_task(app.state.source.run())
            yield
            watching.cancel()

    # The interactive docs would load their scripts from another host.
    app = FastAPI(
        title="ngstore",
        version=version("ngstore"),
        description=_DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.include_router(monitoring.probes)
    app.include_router(monitoring.routes)
    if settings.model_file:
        app.state.source = ServedFile(settings.model_file)
        app.include_router(model_file_api.routes)
    else:
        app.state.store = Store(settings.db, wait=settings.wait)
        app.state.housekeeper = Housekeeper(app.state.store)
        app.state.source = StoreWatch(app.state.store.standby(), app.state.housekeeper, settings.grace)
        app.include_router(overview_api.routes)
        app.include_router(overview_pages.routes, include_in_schema=False)
        app.include_router(api.routes)
        app.include_router(files.routes)
        app.include_router(files.screens, include_in_schema=False)
        app.include_router(pages.routes, include_in_schema=False)
        app.include_router(labelling_pages.routes, include_in_schema=False)
        app.include_router(finding_api.routes)
        app.include_router(finding_pages.routes, include_in_schema=False)
    app.state.metrics, app.state.scraping = None, CapacityLimiter(1)
    if find_spec("prometheus_client"):  # Only /metrics needs it.
        from ngstore.web.metrics import Metrics

        app.state.metrics = Metrics(settings, app.state.source)
    # Windows reads MIME types from its registry, where they can be wrong. A browser refuses a wrong type.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/static", StaticFiles(packages=[("ngstore.web", "static")]))
    errors.install(app)
    app.add_middleware(Gate, settings=settings)
    return app


@asynccontextmanager
async def _housekeeping(store: Store, housekeeper: Housekeeper) -> AsyncIterator[None]:
    """Run the housekeeper while the server is up, and close the store afterwards."""
    housekeeper.start()
    yield
    await to_thread.run_sync(housekeeper.stop)
    store.close()

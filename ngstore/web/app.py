"""The FastAPI application, with its routes, its middleware and its background thread."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from importlib.metadata import version

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from ngstore.model_file import load
from ngstore.store import Store
from ngstore.web import (
    api,
    errors,
    files,
    finding_api,
    finding_pages,
    labelling_pages,
    model_file_api,
    overview_api,
    overview_pages,
    pages,
)
from ngstore.web.gate import Gate
from ngstore.web.housekeeper import Housekeeper
from ngstore.web.settings import MAX_BATCH, MAX_BODY_BYTES, MAX_UPLOAD_BYTES, Settings

_ANSWERING_THREADS = 8
_DESCRIPTION = f"""Classify texts, and change the documents that the answers come from.

A body has at most {MAX_BODY_BYTES:,} bytes, an upload {MAX_UPLOAD_BYTES:,},
and a list {MAX_BATCH:,} items."""


def create_app(settings: Settings) -> FastAPI:
    """Create the application, which serves either a store with its page or a model file."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        # Classifying has its own threads, so that requests which wait for the write lock cannot starve it.
        app.state.answering = CapacityLimiter(_ANSWERING_THREADS)
        async with (
            nullcontext() if settings.model_file else _housekeeping(app.state.store, app.state.housekeeper)
        ):
            yield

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
    app.include_router(api.open_routes)
    if settings.model_file:
        app.state.model_file = load(settings.model_file)
        app.include_router(model_file_api.routes)
    else:
        app.state.store = Store(settings.db, wait=settings.wait)
        app.state.housekeeper = Housekeeper(app.state.store)
        app.include_router(overview_api.routes)
        app.include_router(overview_pages.routes, include_in_schema=False)
        app.include_router(api.routes)
        app.include_router(files.routes)
        app.include_router(files.screens, include_in_schema=False)
        app.include_router(pages.routes, include_in_schema=False)
        app.include_router(labelling_pages.routes, include_in_schema=False)
        app.include_router(finding_api.routes)
        app.include_router(finding_pages.routes, include_in_schema=False)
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

"""The routes and screens that bring a user's file in, and give the records back as one."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse

from ngstore import results
from ngstore.readers.options import ReadOptions
from ngstore.report.spreadsheets import write_download
from ngstore.web import schemas, uploads
from ngstore.web.api import Reading, Writing, checked_model, router
from ngstore.web.pages import render_screen
from ngstore.web.wording import vocabulary_for

routes = router()
screens = APIRouter()

_BYTES = {"schema": {"type": "string", "format": "binary"}}
_FILE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": _BYTES}}}
_MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def _file_options(given: schemas.File) -> ReadOptions:
    """Return the options that say what an uploaded file is called, and where its table is."""
    name = re.sub(r"[\x00-\x1f/\\]", "_", given.name)
    return ReadOptions(upload_name=name, sheet=given.sheet, header_row=given.header_row)


@routes.post("/upload/preview", openapi_extra=_FILE_BODY)
async def preview(
    store: Reading, given: Annotated[schemas.File, Query()], request: Request
) -> results.Preview:
    """Return a file's sheets, its first rows and a guess at each column's role. Nothing is stored."""
    async with uploads.received(request) as path:
        return await to_thread.run_sync(partial(store.preview, path, options=_file_options(given)))


@routes.post("/upload", openapi_extra=_FILE_BODY)
async def upload(
    store: Writing, given: Annotated[schemas.Upload, Query()], request: Request
) -> results.TrainingSummary | results.InboxUpdate:
    """Train on a file in any format that the command line reads, put its texts in the inbox, or do both."""
    is_lines = given.to == "inbox" and given.name.lower().endswith(".txt") and not given.text_column
    options = replace(
        _file_options(given),
        input_format="lines" if is_lines else None,
        text_columns=tuple(given.text_column),
        feature_columns=tuple(given.feature_column),
        keep_columns=tuple(given.keep_column),
        ignore_columns=tuple(given.ignore_column),
        **given.model_dump(
            include={"label_column", "id_column", "label_separator", "time_column", "date_order", "keep_all"}
        ),
    )
    change: Callable[..., Any] = store.add_to_inbox
    if given.to != "inbox":
        change = partial(store.train, inbox=given.to == "both", override=given.override)
    settings = given.model_dump(include={"author", "dry_run", "yes"})
    async with uploads.received(request) as path:
        summary: results.TrainingSummary | results.InboxUpdate = await to_thread.run_sync(
            partial(change, path, compact=False, options=options, **settings)
        )
    return vocabulary_for(request).word_result(summary)


@routes.get(
    "/download",
    response_class=Response,
    responses={200: {"content": dict.fromkeys(_MEDIA_TYPES.values(), _BYTES)}},
)
def download(store: Reading, format: Literal["csv", "xlsx"] = "csv", model: str | None = None) -> Response:
    """Return every record with its own columns and its labels, or the model's answer if it still waits."""
    file = io.BytesIO()
    write_download(store.download(model=checked_model(store, model)), file, format)
    headers = {"content-disposition": f'attachment; filename="labelled.{format}"'}
    return Response(file.getvalue(), headers=headers, media_type=_MEDIA_TYPES[format])


@screens.get("/upload")
def upload_screen(store: Reading) -> HTMLResponse:
    """Show the form that uploads a file."""
    return render_screen(store, "upload", store.status())


@screens.get("/download")
def download_screen(store: Reading) -> HTMLResponse:
    """Say what a download holds, and offer its formats."""
    return render_screen(store, "download", store.status())

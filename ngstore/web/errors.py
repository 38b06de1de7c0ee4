"""Error responses, each with a status, a code for programs and a message for people."""

import json
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from ngstore.errors import ConfirmationError, ConflictError, InputError, NgstoreError
from ngstore.web.rendering import rendered
from ngstore.web.wording import vocabulary_for, wants_html


class Problem(BaseModel):
    code: str = Field(description="The kind of failure, as in the Python API.")
    message: str
    parameter: str | None = Field(description="The field that caused the failure, or would fix it.")
    confirmation: str | None = Field(
        None, description="Sent as `yes`, it allows the change that a guard describes."
    )


class Failure(BaseModel):
    error: Problem


_MEANINGS = {
    400: "The request cannot be used.",
    401: "The token is missing or wrong.",
    403: "The token may only classify, or the request is from another site.",
    404: "It names a document, category, model or revision that the store does not have.",
    409: "A document has `changed`, a guard `needs_confirmation`, or the store is not ready for this.",
    413: "The body is over the limit.",
    422: "The body does not fit the schema.",
    503: "The store is busy or cannot be reached, or a plugin has failed.",
}
RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": Failure, "description": meaning} for status, meaning in _MEANINGS.items()
}
#: These codes mean that the store's state does not allow the request, so a retry will not help.
_NOT_READY = ("no_store", "too_few_categories", "no_confidence", "no_predictions", "cannot_undo")


class Refusal(HTTPException):
    """A request that the server rejects by its own rules, without calling the store."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(status, message)
        self.code = code


def error_response(
    status: int, code: str, message: str, parameter: str | None = None, **more: str
) -> Response:
    """Build the JSON response for a failure. `more` adds fields to its `error` object."""
    body = json.dumps({"error": {"code": code, "message": message, "parameter": parameter, **more}})
    return Response(body, status, {"www-authenticate": "Bearer"} if status == 401 else {}, "application/json")


def install(app: FastAPI) -> None:
    """Register the handler that turns every expected exception into an error response."""
    for kind in (NgstoreError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _reply)


async def _reply(request: Request, error: Exception) -> Response:
    """Answer a failed request, with an error page for a browser and with JSON for anything else."""
    status, code, message, parameter = _described(error)
    message = vocabulary_for(request).word(message)
    if wants_html(request):
        return rendered("error.html", status, message=message, screen="")
    more = {"confirmation": error.confirmation} if isinstance(error, ConfirmationError) else {}
    response = error_response(status, code, message, parameter, **more)
    response.headers.update(getattr(error, "headers", None) or {})
    return response


def _described(error: Exception) -> tuple[int, str, str, str | None]:
    """Return an exception's HTTP status, error code, message and parameter."""
    if isinstance(error, NgstoreError):
        return _status(error), error.code, error.message, error.parameter
    if isinstance(error, RequestValidationError):
        # The reply names the first invalid field, but does not repeat its value.
        first = error.errors()[0]
        place = [str(part) for part in first["loc"][1:]] if first["type"] != "json_invalid" else []
        return 422, "bad_request", f"{'.'.join(place) or 'the body'}: {first['msg']}", next(iter(place), None)
    assert isinstance(error, HTTPException)
    code = getattr(error, "code", "not_found" if error.status_code == 404 else "bad_request")
    return error.status_code, code, error.detail, None


def _status(error: NgstoreError) -> int:
    """Return the HTTP status for one of the library's errors."""
    if isinstance(error, ConfirmationError | ConflictError) or error.code in _NOT_READY:
        return 409
    if isinstance(error, InputError):
        return 404 if error.code.startswith("unknown_") else 400
    return 503

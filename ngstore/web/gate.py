"""The middleware that checks each request's host, origin, token and size."""

import ipaddress
import logging
import time
import traceback
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ngstore.runtime.progress import shown_on
from ngstore.web import monitoring
from ngstore.web.errors import Refusal, error_response
from ngstore.web.settings import MAX_BODY_BYTES, MAX_UPLOAD_BYTES, Settings
from ngstore.web.sign_in import Sessions, matches_secret, sign_in_form
from ngstore.web.wording import wants_html

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]
#: A probe comes by any name, such as a container's. Its reply holds nothing that a rebound page could use.
_PROBES = ("/health", "/ready")
_READ_TOKEN_PATHS = ("/api/classify", "/metrics")
_OPEN_PATHS = ("/static/sign_in.js", "/static/page.css")
_LONGEST_SIGN_IN = 10_000

_log = logging.getLogger(__name__)


class Gate:
    """ASGI middleware that authenticates requests, adds security headers, and logs routes and failures."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._hosts = {name.lower() for name in settings.hosts}
        self._sessions = Sessions(settings.token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        status, started = 0, time.perf_counter()

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        try:
            limit = MAX_UPLOAD_BYTES if scope["path"].startswith("/api/upload") else MAX_BODY_BYTES
            response = await self._intercept(Request(scope, _limited(receive, _LONGEST_SIGN_IN)), limit)
            with shown_on(None):
                await (response or self._app)(scope, _limited(receive, limit), sending)
        except Refusal as refusal:
            await error_response(refusal.status_code, refusal.code, refusal.detail)(scope, receive, sending)
        except ClientDisconnect:
            return
        except Exception as error:
            # The error's message may quote a user's text, so only its type and its traceback are logged.
            _log.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            if not status:
                failure = error_response(500, "failed", "the server failed; its log says where")
                await failure(scope, receive, sending)
        monitoring.record(scope, status, time.perf_counter() - started, as_json=self._settings.access_log)

    async def _intercept(self, request: Request, limit: int) -> Response | None:
        """Check a request, and return None if the application may handle it.

        A browser that has to sign in gets a response from here. Any other rejection raises `Refusal`.
        """
        path, headers, scope = request.scope["path"], request.headers, request.scope
        if path in _PROBES:
            return None
        self._check_host_and_origin(headers.get("host", ""), headers.get("origin"))
        if path in _OPEN_PATHS:
            return None
        if path == "/" and request.method == "POST":
            return await self._sessions.sign_in(request)
        if path == "/sign-out" and request.method == "POST":
            return self._sessions.sign_out(request)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        bearer = token.strip() if scheme.lower() == "bearer" else ""
        may_write = matches_secret(bearer, self._settings.token)
        if not bearer and self._sessions.is_signed_in(request):
            if request.method not in ("GET", "HEAD") and "origin" not in headers:
                raise Refusal(403, "bad_origin", "a request with the page's cookie must come from the page")
            may_write = True
        if not may_write and not matches_secret(bearer, self._settings.read_token):
            if wants_html(request) and path != "/metrics":
                return sign_in_form(request)
            raise Refusal(401, "bad_token", "give the server's token, as `Authorization: Bearer TOKEN`")
        if not may_write and path not in _READ_TOKEN_PATHS:
            raise Refusal(403, "read_only", "this token may only classify")
        if int(headers.get("content-length") or 0) > limit:
            raise _too_large(limit)
        scope["may_write"] = may_write
        return None

    def _check_host_and_origin(self, host: str, origin: str | None) -> None:
        """Reject a request for an unknown host name, or one that another site's page has sent.

        Checking the name prevents DNS rebinding. An IP address cannot be rebound, so any is accepted.
        """
        name = _host_name(f"//{host}")
        if name != "localhost" and name not in self._hosts and not _is_ip_address(name):
            raise Refusal(400, "bad_host", "this server does not go by that name: its operator can allow it")
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            raise Refusal(403, "bad_origin", "requests from another site's pages are refused")


def _host_name(url: str) -> str:
    """Return the host name in a URL, or "" if the URL is malformed."""
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""


def _is_ip_address(name: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(name))
    return False


def _limited(receive: Receive, limit: int) -> Receive:
    """Wrap `receive` so that it fails after `limit` bytes, because a chunked body declares no length."""
    size = 0

    async def receiving() -> Message:
        nonlocal size
        message = await receive()
        if (size := size + len(message.get("body", b""))) > limit:
            raise _too_large(limit)
        return message

    return receiving


def _too_large(limit: int) -> Refusal:
    return Refusal(413, "too_large", f"the body is over the limit of {limit:,} bytes")

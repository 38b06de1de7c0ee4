"""Signing a browser in and out. It exchanges the token for a cookie, which its scripts cannot read."""

import hashlib
import hmac
import re
from urllib.parse import parse_qs

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from ngstore.web.rendering import rendered

_COOKIE_SECONDS = 30 * 24 * 3600
#: The address of a screen, relative to the page's folder. It cannot name another folder or host.
_SCREEN = re.compile(r"([\w-]+(/[\w-]+)*)?(\?[!-~]*)?", re.ASCII)


class Sessions:
    """Gives, recognises and takes back the cookie that stands for one token."""

    def __init__(self, token: str) -> None:
        self._token = token
        # A browser shares cookies among the ports of a host, so the cookie's name depends on the token.
        derived = hmac.new(token.encode(), b"page cookie", hashlib.sha512).hexdigest()
        self._name, self._value = f"ngstore-{derived[:8]}", derived[64:]

    def is_signed_in(self, request: Request) -> bool:
        """Tell whether a request carries the cookie."""
        return matches_secret(request.cookies.get(self._name, ""), self._value)

    async def sign_in(self, request: Request) -> Response:
        """Exchange the token for a cookie. The token is read only from the body, because URLs get logged."""
        form = parse_qs((await request.body()).decode(errors="replace"))
        wanted = form.get("next", [""])[0]
        screen = wanted if _SCREEN.fullmatch(wanted) else ""
        given = form.get("token", [""])[0].strip()
        # People paste the whole address that the server printed.
        if not any(matches_secret(token, self._token) for token in (given, given.partition("#token=")[2])):
            return rendered("sign_in.html", 401, wrong=True, root="./", next=screen)
        return self._redirect(request, screen, self._value, _COOKIE_SECONDS)

    def sign_out(self, request: Request) -> Response:
        """Make the browser drop its cookie."""
        return self._redirect(request, "", "", 0)

    def _redirect(self, request: Request, screen: str, value: str, seconds: int) -> Response:
        """Set the cookie, and send the browser to a screen."""
        response = RedirectResponse(f"./{screen}", 303)
        secure = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
        # Without a path, the browser limits the cookie to the folder of the address that it posted to
        # (RFC 6265, section 5.1.4). Behind a proxy, only the browser knows that folder.
        response.set_cookie(self._name, value, seconds, path=None, httponly=True, secure=secure)
        return response


def sign_in_form(request: Request) -> Response:
    """Render the form that asks for the token, and then leads to the screen that the request was for."""
    path, query = request.scope["path"].removeprefix("/"), request.scope["query_string"].decode("latin-1")
    root = "../" * path.count("/") or "./"
    return rendered("sign_in.html", 401, wrong=False, root=root, next=f"{path}?{query}" if query else path)


def matches_secret(given: str, secret: str | None) -> bool:
    """Compare a value with a secret in constant time. A secret that is not set matches nothing."""
    return bool(secret) and hmac.compare_digest(given.encode(errors="replace"), str(secret).encode())

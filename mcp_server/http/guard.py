"""The checks that every HTTP request passes: its Host, its Origin and its token."""

import base64
import ipaddress
import os
import secrets
import socket
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, *, host: str, token: str | None) -> None:
        self._app = app
        self._token = token
        self._is_exposed = not is_loopback(host)
        names = [host, *os.environ.get("VAKRA_ALLOWED_HOSTS", "").split(",")]
        if self._is_exposed:
            names.append(socket.gethostname())
        self._names = {name.strip().lower() for name in names} - {""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refuse(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refuse(self, scope: Scope) -> JSONResponse | None:
        headers, path = Headers(scope=scope), scope["path"]
        is_page = path.endswith("/docs") and not path.startswith("/v1/")
        if not self._knows(_hostname(f"//{headers.get('host', '')}")):
            return _refusal(421, "Unknown Host. Add its name to VAKRA_ALLOWED_HOSTS.")
        if _is_from_another_site(headers, is_page):
            return _refusal(403, "Requests from other web sites are refused.")
        if self._token and path != "/healthz" and not _has_token(headers, self._token):
            refusal = _refusal(401, "Send the server's token: 'Authorization: Bearer TOKEN'.")
            # A browser can only be asked for a password. It then sends it with the page's requests.
            for scheme in ("Bearer", 'Basic realm="The password is the token"'):
                refusal.headers.append("WWW-Authenticate", scheme)
            return refusal
        return None

    def _knows(self, host: str) -> bool:
        # DNS rebinding needs a name, so off loopback any address will do.
        return is_loopback(host) or host in self._names or bool(self._is_exposed and _address(host))


def _refusal(status: int, message: str) -> JSONResponse:
    return JSONResponse({"error": message}, status)


def _is_from_another_site(headers: Headers, is_page: bool) -> bool:
    origin = headers.get("origin")
    if origin is None:
        # A browser sends no Origin with an image or a link, but does say where it came from.
        return headers.get("sec-fetch-site") == "cross-site" and not is_page
    is_own = origin.lower().partition("://")[2] == headers["host"].lower()
    return not is_own and not is_loopback(_hostname(origin))


def _has_token(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            given = base64.b64decode(given).decode().partition(":")[2]
        except ValueError:
            return False
    elif scheme.lower() != "bearer":
        return False
    return secrets.compare_digest(given.strip().encode(), token.encode())


def _hostname(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


@lru_cache(maxsize=64)
def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None

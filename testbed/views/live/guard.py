"""Lets through only requests from whoever was given the page's address."""

import hmac

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def guard(token: str) -> Middleware:
    """It sets no cookie, because a browser would send that to other users' ports too."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Any other name may be a stranger's, pointed at this address. The port may be a tunnel's.
        if request.host.rsplit(":", 1)[0] not in _LOOPBACK_NAMES:
            raise _refusal("this page answers only as 127.0.0.1 or localhost")
        own = f"http://{request.host}"
        if request.headers.get("Origin", own) != own:
            raise _refusal("requests from other origins are refused")
        given = request.query.get("token") or request.headers.get("Authorization", "").partition(" ")[2]
        if not (given.isascii() and hmac.compare_digest(given, token)):
            raise _refusal("the token is missing or wrong. Use the address that was printed")
        # A form on another site cannot send JSON, even from a browser that names no origin.
        if request.method == "POST" and request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType(text="send application/json")
        response = await handler(request)
        response.headers.update(_HEADERS)
        return response

    return check


def _refusal(cause: str) -> web.HTTPForbidden:
    refusal = web.HTTPForbidden(text=cause)
    refusal.force_close()  # after a request to upgrade, aiohttp may not read the connection's next one
    return refusal

"""The headers that tell a browser what not to do with any of our responses."""

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sonopinion.web.cookies import is_https

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; "
    "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)

_ALWAYS = {
    b"content-security-policy": CONTENT_SECURITY_POLICY.encode(),
    b"x-content-type-options": b"nosniff",
    b"x-frame-options": b"DENY",
    b"referrer-policy": b"no-referrer",
    b"cross-origin-opener-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"cache-control": b"no-store",
}
_STATIC = {b"cache-control": b"no-cache"}  # kept, but checked, so an upgrade shows at once
_HTTPS = {b"strict-transport-security": b"max-age=15552000"}


class SecurityHeaders:
    """Adds each header that the response hasn't set itself."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        wanted = _ALWAYS | _STATIC if scope["path"].startswith("/static/") else _ALWAYS
        if is_https(Request(scope)):
            wanted = wanted | _HTTPS

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = list(message.get("headers", ()))
                names = {name for name, _ in own}
                message["headers"] = own + [each for each in wanted.items() if each[0] not in names]
            await send(message)

        await self._app(scope, receive, send_with_headers)

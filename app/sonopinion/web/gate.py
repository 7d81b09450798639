"""Stops an unknown caller before the body is read, and limits that body's size.

Everything is closed unless listed here, so a new route can't be left open by mistake.
"""

import hmac
from urllib.parse import urlencode

from fastapi import Request, params
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sonopinion.accounts.logins import caller_with_login, csrf_token_of
from sonopinion.accounts.roles import Caller
from sonopinion.accounts.tokens import caller_with_token
from sonopinion.cases.service import Service
from sonopinion.errors import (
    ForbiddenError,
    InvalidInputError,
    SonopinionError,
    UnauthenticatedError,
)
from sonopinion.web import cookies
from sonopinion.web.problems import problem_response, wants_page

MAX_BODY_MB = 1
"""For everything but an upload."""

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_PROBES = ("/healthz", "/readyz")
_LOGIN_PAGES = ("/login", "/welcome")
# They take only JSON, which another site's form can't send.
_LOGIN_CALLS = ("/api/v1/session", "/api/v1/password")


def is_public(method: str, path: str) -> bool:
    if method in _SAFE_METHODS:
        return path in _PROBES + _LOGIN_PAGES or path.startswith(("/static/", "/login/"))
    return method == "POST" and path in _LOGIN_CALLS


class Gate:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Request(scope)
        request.state.caller = None
        try:
            await self._admit(request)
        except SonopinionError as error:
            browsing = wants_page(request) and "authorization" not in request.headers
            if browsing and isinstance(error, UnauthenticatedError):
                await _to_login(request)(scope, receive, send)
            else:
                await problem_response(request, error)(scope, receive, send)
        else:
            await self._app(scope, self._limited(request, receive), send)

    async def _admit(self, request: Request) -> None:
        path = request.scope["path"]
        if "\0" in path or b"%00" in request.scope["query_string"]:
            raise InvalidInputError("the address holds a NUL character")
        if path in _PROBES or path.startswith("/static/"):
            return
        public = is_public(request.method, path)
        token = _bearer_token(request)
        secret = request.cookies.get(cookies.LOGIN)
        if token is not None or secret:
            request.state.caller = await run_in_threadpool(self._identify, request)
        if public:
            return
        if request.state.caller is None:
            if token is not None:
                raise UnauthenticatedError("this token is unknown or was revoked")
            raise UnauthenticatedError(
                "your login has ended; log in again" if secret else "log in, or send a token"
            )
        if token is None and request.method not in _SAFE_METHODS:
            sent = request.headers.get("x-csrf-token", "")
            if not hmac.compare_digest(sent.encode(), csrf_token_of(str(secret)).encode()):
                raise ForbiddenError("the X-CSRF-Token header is missing or wrong; reload the page")

    def _identify(self, request: Request) -> Caller | None:
        database, settings = self._service.database, self._service.settings
        token = _bearer_token(request)
        if token is not None:
            return caller_with_token(database, token)
        active = "x-background" not in request.headers
        return caller_with_login(database, settings, request.cookies[cookies.LOGIN], active=active)

    def _limited(self, request: Request, receive: Receive) -> Receive:
        received = 0

        def check(size: int) -> None:
            megabytes = self._service.settings.max_upload_mb if _is_upload(request) else MAX_BODY_MB
            if size > megabytes * 2**20:
                # FastAPI would report any other kind of error as a body that it can't parse.
                raise HTTPException(413, f"the request is larger than the limit of {megabytes} MB")

        async def receive_counting() -> Message:
            nonlocal received
            if not received:
                check(int(request.headers.get("content-length", 0)))
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        return receive_counting


def _is_upload(request: Request) -> bool:
    """Asked once the route is known. One that takes JSON would hold the whole body in memory."""
    body = getattr(request.scope.get("route"), "body_field", None)
    takes_json = body is not None and not isinstance(body.field_info, params.Form)
    multipart = request.headers.get("content-type", "").lower().startswith("multipart/")
    return multipart and not takes_json


def _bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def _to_login(request: Request) -> RedirectResponse:
    query = request.scope["query_string"].decode("latin-1")
    wanted = request.scope["path"] + (f"?{query}" if query else "")
    address = "/login" if wanted == "/" else f"/login?{urlencode({'next': wanted})}"
    return RedirectResponse(address, 303)

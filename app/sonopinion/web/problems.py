"""Every error, as an RFC 9457 problem document or, for a person in a browser, as a page."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from sonopinion import errors
from sonopinion.accounts.throttle import WINDOW, ThrottledError
from sonopinion.web.pages.render import render

MEDIA_TYPE = "application/problem+json"

_log = logging.getLogger(__name__)

_STATUS: dict[type[Exception], int] = {
    errors.UnauthenticatedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    ThrottledError: 429,
    errors.UnavailableError: 503,
    errors.BundleError: 503,
    errors.SonopinionError: 422,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": str(WINDOW.seconds)},
    503: {"Retry-After": "2"},
}
_FOR_PROGRAMS = ("/api/", "/metrics", "/openapi.json", "/healthz", "/readyz")
_FAULTS_NAMED = 5


class Problem(BaseModel):
    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(
        examples=["trans.dcm: box 700,96,180,120 reaches outside the 800×600 image"]
    )


def install(app: FastAPI) -> None:
    expected = (errors.SonopinionError, HTTPException, RequestValidationError, ClientDisconnect)
    for kind in (*expected, OSError, Exception):
        app.add_exception_handler(kind, _handle)


def problem_response(request: Request, error: Exception) -> Response:
    status, detail = _explain(error)
    headers = {**_HEADERS.get(status, {}), **(getattr(error, "headers", None) or {})}
    title = HTTPStatus(status).phrase
    if status == 503:
        _log.warning("Request can't be served now", exc_info=error)
    if wants_page(request) and "text/html" in request.headers.get("accept", ""):
        caller = request.scope.get("state", {}).get("caller")
        page = render(request, "problem.html", caller, title=title, detail=detail)
        page.status_code = status
        page.headers.update(headers)
        return page
    problem = {"type": "about:blank", "title": title, "status": status, "detail": detail}
    return Response(json.dumps(problem), status, headers, MEDIA_TYPE)


def wants_page(request: Request) -> bool:
    path = request.scope["path"]
    return request.method in ("GET", "HEAD") and not path.startswith(_FOR_PROGRAMS)


async def _handle(request: Request, error: Exception) -> Response:
    return problem_response(request, error)


def _explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, errors.SonopinionError):
        return next(_STATUS[kind] for kind in type(error).__mro__ if kind in _STATUS), str(error)
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        return 422, "; ".join(map(_describe, error.errors()[:_FAULTS_NAMED]))
    if isinstance(error, ClientDisconnect):
        return 400, "the request was cut short"
    if isinstance(error, OSError):
        return 503, f"the server's disk or network failed: {error.strerror or 'no cause given'}"
    return 500, "the server met an internal error; its log has the details"


def _describe(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "json_invalid" and fault["loc"][0] == "body":
        return "the body is not valid JSON"
    place = [str(part) for part in fault["loc"]]
    message: str = fault["msg"].removeprefix("Value error, ")
    if place == ["body"] and fault["type"] != "value_error":
        return "the body must be a JSON object, sent with Content-Type: application/json"
    if place and place[0] in ("body", "query", "path", "header"):
        del place[0]
    return f"{'.'.join(place)}: {message}" if place else message

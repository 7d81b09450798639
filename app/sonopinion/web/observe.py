"""Gives each request an id, one log line and its place in the metrics."""

import logging
import re
import time
import uuid
from http import HTTPMethod

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sonopinion import logs, metrics

_log = logging.getLogger(__name__)

# A proxy's own id is kept if it is plainly a random one. Other text might be anything.
_PROXY_ID = re.compile(r"[0-9a-fA-F-]{32,36}")
_PROBES = ("/healthz", "/readyz", "/metrics")


class ObserveMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        offered = Headers(scope=scope).get("x-request-id", "")
        request_id = offered if _PROXY_ID.fullmatch(offered) else uuid.uuid4().hex
        status = 500

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["X-Request-ID"] = request_id
            await send(message)

        started = time.perf_counter()
        with logs.context(request_id=request_id), metrics.REQUESTS_OPEN.track_inprogress():
            try:
                await self._app(scope, receive, send_with_id)
            except Exception:
                _log.exception("Request met an internal error")
                raise
            finally:
                _record(scope, status, time.perf_counter() - started)


def _record(scope: Scope, status: int, seconds: float) -> None:
    # The route's template, never the path or query: those hold searches, names and one-time links.
    route = getattr(scope.get("route"), "path", "other")
    method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
    metrics.REQUESTS.labels(method, route, status).inc()
    metrics.REQUEST_SECONDS.labels(method, route).observe(seconds)
    level = logging.DEBUG if route in _PROBES and status < 400 else logging.INFO
    answer = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
    _log.log(level, "Request", extra=answer)

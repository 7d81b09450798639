"""The app factory."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from sqlalchemy.orm import configure_mappers

from sonopinion import __version__, assembly
from sonopinion.cases.scratch import remove_abandoned_scratch
from sonopinion.resources import STATIC
from sonopinion.settings import Settings
from sonopinion.web import problems
from sonopinion.web.gate import Gate
from sonopinion.web.headers import SecurityHeaders
from sonopinion.web.observe import ObserveMiddleware
from sonopinion.web.openapi import describe
from sonopinion.web.routers import ROUTERS
from sonopinion.web.scoring_queue import ScoringQueue

if TYPE_CHECKING:
    from sonopinion.engine.ensemble import Engine


def create_app(settings: Settings | None = None, engine: "Engine | None" = None) -> FastAPI:
    """Migrates the database and warms the active bundle; without a valid one it raises."""
    settings = settings or Settings.load()
    service = assembly.open_service(settings, engine)
    service.bundles.engine()

    app = FastAPI(
        title="Sonopinion",
        version=__version__,
        lifespan=_lifespan,
        openapi_url=None,  # `reference` serves it, to known callers
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.openapi = partial(describe, app)  # type: ignore[method-assign]
    app.state.service = service
    app.state.single_sign_on = settings.oidc_label if settings.oidc_issuer else None
    app.state.scoring_queue = ScoringQueue(
        threads=settings.scoring_threads, waiting=settings.scoring_queue
    )
    for router in ROUTERS:
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=STATIC), name="static")
    problems.install(app)
    app.add_middleware(Gate, service)  # the last added is the outermost
    app.add_middleware(SecurityHeaders)
    app.add_middleware(ObserveMiddleware)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service = app.state.service
    remove_abandoned_scratch()
    configure_mappers()  # or the first caller would wait for it
    with ExitStack() as stack:
        stack.callback(service.close)
        stack.callback(app.state.scoring_queue.close)
        if service.settings.queue_url is None:
            stack.enter_context(assembly.job_runner(service).running())
        yield

"""The REST calls and the page for PACS connections, and the DICOM listener's lifetime."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI

from sonopinion.pacs.listener import Listener
from sonopinion.web.pacs import connections, pulls, results


@asynccontextmanager
async def _listening(app: FastAPI) -> AsyncIterator[None]:
    app.state.dicom_listener = Listener(app.state.service)
    with app.state.dicom_listener.running():
        yield


router = APIRouter(tags=["PACS"], lifespan=_listening)
for _part in (connections, pulls, results):
    router.include_router(_part.router)

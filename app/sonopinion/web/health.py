"""What a load balancer or a container runtime asks."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel
from sqlalchemy import literal, select

from sonopinion.web.dependencies import ServiceDep

router = APIRouter(tags=["Health"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
async def check_alive() -> Health:
    """The process answers."""
    return Health()


@router.get("/readyz")
def check_ready(service: ServiceDep) -> Health:
    """The models are warm, and the database and image store can be reached."""
    service.database.first(select(literal(1)))
    service.store.check()
    service.bundles.engine()
    return Health()

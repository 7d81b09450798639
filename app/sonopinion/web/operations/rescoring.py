"""Rescoring with the active bundle."""

from fastapi import APIRouter
from pydantic import Field

from sonopinion.cases.bulk import rescoring
from sonopinion.web.api.fields import PREFIX, Body, Reply
from sonopinion.web.dependencies import Admin, ServiceDep

router = APIRouter(prefix=f"{PREFIX}/rescoring", tags=["Operations"])


class RescoringRequest(Body):
    scope: rescoring.Scope = Field(default="unread", examples=["unread"])
    """`unread` leaves alone each lesion that has a reading."""


class Rescoring(Reply):
    bundle: str
    """The active bundle."""
    outdated: int = Field(examples=[1200])
    """Lesions, read or not, whose opinion is another bundle's."""
    waiting: int = Field(examples=[35])
    failed: int = Field(examples=[0])


@router.post("", status_code=202)
def start_rescoring(
    service: ServiceDep, caller: Admin, request: RescoringRequest | None = None
) -> Rescoring:
    """Add the active bundle's opinion to lesions that have another's. Earlier opinions stay."""
    rescoring.start(service, by=caller, scope=(request or RescoringRequest()).scope)
    return get_rescoring(service, caller)


@router.get("")
def get_rescoring(service: ServiceDep, _: Admin) -> Rescoring:
    """How far rescoring has got."""
    return Rescoring.model_validate(rescoring.progress(service))


@router.delete("", status_code=204)
def stop_rescoring(service: ServiceDep, _: Admin) -> None:
    """Drop what is still waiting."""
    with service.database.write() as session:
        rescoring.stop(session)

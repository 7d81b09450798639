"""Voiding, moving and erasing cases."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from pydantic import Field

from sonopinion.accounts.roles import Caller
from sonopinion.cases import custody
from sonopinion.web.api import replies
from sonopinion.web.api.fields import PREFIX, Body, Line, Reason, Reply
from sonopinion.web.api.requests import Identified
from sonopinion.web.api.showing import Viewer
from sonopinion.web.dependencies import Admin, Allow, AnyCaller, ServiceDep, channel_of

router = APIRouter(prefix=PREFIX, tags=["Corrections"])

PatientId = Annotated[Line, Field(min_length=1, examples=["P-1042"])]


class Explained(Body):
    reason: Reason = Field(examples=["Uploaded twice."])
    """It goes in the access log."""


class Move(Identified):
    patient_id: PatientId
    reason: Annotated[str, Field(max_length=1000, examples=["Wrong entry on the scanner."])] = ""
    """Needed if the case already has a patient."""


class PatientErasure(Explained):
    patient_id: PatientId
    issuer: Line = ""


class Erased(Reply):
    erased: int = Field(examples=[2])
    """How many cases."""


@router.put("/cases/{case_id}/patient")
def move_case(
    case_id: str, body: Move, request: Request, service: ServiceDep, caller: AnyCaller
) -> replies.Case:
    """Name the patient of a case that has none or, as an administrator, move it to another.

    The reply is always blind.
    """
    with service.database.write() as session:
        case = custody.move_case(
            service, session, by=caller, case_id=case_id, to=body.identity(), reason=body.reason
        )
        return Viewer(caller, True, channel_of(request)).case(session, case)


@router.post("/cases/{case_id}/void", status_code=204)
def void_case(
    case_id: str,
    body: Explained,
    service: ServiceDep,
    caller: Annotated[Caller, Depends(Allow("admin", "radiologist"))],
) -> None:
    """Take a case off the worklist and out of the audit. It is kept, and can't be changed."""
    with service.database.write() as session:
        custody.void_case(service, session, by=caller, case_id=case_id, reason=body.reason)


@router.post("/cases/{case_id}/erasure", status_code=204)
def erase_case(case_id: str, body: Explained, service: ServiceDep, caller: Admin) -> None:
    """Remove a case for good, images included."""
    custody.erase_cases(service, by=caller, case_ids=[case_id], reason=body.reason)


@router.post("/patients/erasure")
def erase_patient(body: PatientErasure, service: ServiceDep, caller: Admin) -> Erased:
    """Remove all of a patient's cases for good, images included."""
    return Erased(erased=custody.erase_patient(service, by=caller, **body.model_dump()))

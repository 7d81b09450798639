"""Lesions, and what people say about them."""

from fastapi import APIRouter, Request
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases import lesions
from sonopinion.cases.access_log import log_access
from sonopinion.cases.exposure import withheld_lesions
from sonopinion.cases.lookup import check_listed, get_lesion, steady_lesion
from sonopinion.cases.outcomes import record_outcome
from sonopinion.cases.readings import add_reading
from sonopinion.cases.receipts import once
from sonopinion.cases.tables import Lesion, Outcome, Reading
from sonopinion.web.api import replies
from sonopinion.web.api.fields import PREFIX, IdempotencyKey
from sonopinion.web.api.requests import LesionChange, NewLesion, NewOutcome, NewReading
from sonopinion.web.api.showing import Viewer, ViewerDep, reading_reply
from sonopinion.web.dependencies import AnyCaller, Radiologist, Scoring, ServiceDep, channel_of

router = APIRouter(prefix=PREFIX, tags=["Lesions"])


@router.post("/cases/{case_id}/lesions", status_code=201)
async def add_lesion(
    case_id: str,
    body: NewLesion,
    service: ServiceDep,
    scoring: Scoring,
    viewer: ViewerDep,
    key: IdempotencyKey = None,
) -> replies.Lesion:
    """Box a lesion on the case's images, and give an opinion on it."""
    by = viewer.caller
    repeat = once(by, key, f"lesion {case_id} {body.model_dump_json()}")

    def add() -> replies.Lesion:
        lesion = lesions.draft_lesion(service, by=by, case_id=case_id, request=body.request())
        with service.database.write() as session:
            if lesion_id := repeat.already_made(session):
                return viewer.lesion(session, get_lesion(session, lesion_id))
            lesions.save_lesion(service, session, lesion, by=by, case_id=case_id)
            repeat.made(session, lesion.id, case_id=case_id)
            return viewer.lesion(session, lesion)

    return await scoring.run(add)


@router.get("/lesions/{lesion_id}")
def read_lesion(lesion_id: str, service: ServiceDep, viewer: ViewerDep) -> replies.Lesion:
    """One lesion. A radiologist has then seen its opinion, unless the request is blind."""
    with service.database.write() as session:
        return _show(session, viewer, lesion_id, "viewed")


@router.post("/lesions/{lesion_id}/reveal")
def reveal_opinion(
    lesion_id: str, request: Request, service: ServiceDep, caller: AnyCaller
) -> replies.Lesion:
    """Show what blind requests withheld. The caller's later readings count as aided."""
    with service.database.write() as session:
        return _show(session, Viewer(caller, False, channel_of(request)), lesion_id, "revealed")


@router.patch("/lesions/{lesion_id}")
async def change_lesion(
    lesion_id: str, body: LesionChange, service: ServiceDep, scoring: Scoring, viewer: ViewerDep
) -> replies.Lesion:
    """New boxes, or another kind, make a new opinion. The earlier one is kept."""

    def change() -> replies.Lesion:
        with service.database.read() as session:
            _listed(session, lesion_id, viewer.caller)
        lesions.revise_lesion(
            service,
            by=viewer.caller,
            lesion_id=lesion_id,
            planes=[plane.request() for plane in body.planes] if body.planes else None,
            details=body.model_dump(exclude_unset=True, exclude={"planes", "opinion_id"}),
            opinion_id=body.opinion_id,
        )
        with service.database.write() as session:
            return viewer.lesion(session, get_lesion(session, lesion_id))

    return await scoring.run(change)


@router.delete("/lesions/{lesion_id}", status_code=204)
def withdraw_lesion(lesion_id: str, service: ServiceDep, caller: AnyCaller) -> None:
    """Take a lesion off its case, as long as it has no signed reading and no outcome."""
    with service.database.write() as session:
        lesions.withdraw_lesion(session, by=caller, lesion_id=lesion_id)
        _listed(session, lesion_id, caller)


@router.post("/lesions/{lesion_id}/readings", status_code=201)
def post_reading(
    lesion_id: str,
    body: NewReading,
    service: ServiceDep,
    caller: Radiologist,
    key: IdempotencyKey = None,
) -> replies.Reading:
    """Record the caller's own assessment or override. It reveals nothing."""
    repeat = once(caller, key, f"reading {lesion_id} {body.model_dump_json()}")
    with service.database.write() as session:
        if reading_id := repeat.already_made(session):
            reading = session.get_one(Reading, reading_id)
        else:
            reading = add_reading(
                service, session, by=caller, lesion_id=lesion_id, assessment=body.assessment()
            )
        lesion = _listed(session, lesion_id, caller)
        if not reading_id:
            repeat.made(session, reading.id, case_id=lesion.case_id)
        withheld = bool(withheld_lesions(session, [lesion], caller))
        return reading_reply(reading, lesion, withheld=withheld)


@router.post("/lesions/{lesion_id}/pathology", status_code=201)
def post_outcome(
    lesion_id: str,
    body: NewOutcome,
    service: ServiceDep,
    caller: AnyCaller,
    key: IdempotencyKey = None,
) -> replies.Outcome:
    """Record what the lesion turned out to be. It supersedes any earlier outcome."""
    repeat = once(caller, key, f"outcome {lesion_id} {body.model_dump_json()}")
    with service.database.write() as session:
        if outcome_id := repeat.already_made(session):
            return replies.Outcome.model_validate(session.get_one(Outcome, outcome_id))
        outcome = record_outcome(
            service, session, by=caller, lesion_id=lesion_id, **body.model_dump()
        )
        repeat.made(session, outcome.id, case_id=_listed(session, lesion_id, caller).case_id)
        return replies.Outcome.model_validate(outcome)


def _listed(session: Session, lesion_id: str, caller: Caller) -> Lesion:
    """Raising undoes whatever the transaction has done to a lesion that the caller can't see."""
    lesion = get_lesion(session, lesion_id)
    check_listed(lesion.case, caller)
    return lesion


def _show(session: Session, viewer: Viewer, lesion_id: str, action: str) -> replies.Lesion:
    lesion = steady_lesion(session, lesion_id)
    log_access(
        session, by=viewer.caller, action=action, case_id=lesion.case_id, detail=lesion.label
    )
    return viewer.lesion(session, lesion)

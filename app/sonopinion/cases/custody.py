"""Putting right a mistaken case: voiding it, moving it to its patient, or erasing it."""

from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases import image_files, jobs, states
from sonopinion.cases.access_log import log_access
from sonopinion.cases.identity import Identity, describe
from sonopinion.cases.lookup import check_listed, get_case, hold_case
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Access, Case
from sonopinion.database import now, take_turn
from sonopinion.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    UnavailableError,
)


def void_case(service: Service, session: Session, *, by: Caller, case_id: str, reason: str) -> None:
    """Take a case off the worklist and out of the audit. Everything in it is kept."""
    case = check_listed(hold_case(session, case_id), by)
    case.voided_at = now()
    case.void_reason = reason
    log_access(session, by=by, action="voided", case_id=case.id, detail=reason)
    service.announce(session, "case.voided", case)


def move_case(
    service: Service, session: Session, *, by: Caller, case_id: str, to: Identity, reason: str
) -> Case:
    """Anyone may name the patient of a case that has none. Changing it is for administrators."""
    case = check_listed(hold_case(session, case_id), by)
    if case.simulated:
        raise ConflictError("a simulated sample can't be given to a patient")
    moving = case.patient_id is not None
    if moving and by.role != "admin":
        raise ForbiddenError("only an administrator may move a case to another patient")
    if moving and not reason:
        raise InvalidInputError("give a reason for moving the case")
    before = describe(case)
    another_patient = moving and (case.patient_id, case.issuer) != (to.patient_id, to.issuer)
    case.patient_id, case.issuer = to.patient_id, to.issuer
    case.patient_name = to.patient_name or (None if another_patient else case.patient_name)
    detail = f"from {before} to {describe(case)}"
    if to.accession and to.accession != case.accession:
        detail += f", accession from {case.accession or 'none'} to {to.accession}"
        case.accession = to.accession
    if reason:
        detail += f": {reason}"
    states.refresh(case)
    log_access(session, by=by, action="moved", case_id=case.id, detail=detail)
    service.announce(session, "case.moved", case)
    return case


def erase_patient(
    service: Service, *, by: Caller, patient_id: str, issuer: str, reason: str
) -> int:
    with service.database.read() as session:
        namesakes = session.execute(
            select(Case.id, Case.issuer).where(Case.patient_id == patient_id)
        ).all()
    case_ids = [case_id for case_id, its_issuer in namesakes if its_issuer == issuer]
    if not case_ids:
        issuers = ", ".join(sorted({its_issuer or "(none)" for _, its_issuer in namesakes}))
        hint = f"; this ID has cases under the issuers: {issuers}" if issuers else ""
        raise NotFoundError(f"no case has this patient ID and issuer{hint}")
    erase_cases(service, by=by, case_ids=case_ids, reason=reason)
    return len(case_ids)


def erase_cases(service: Service, *, by: Caller, case_ids: Sequence[str], reason: str) -> None:
    """Remove the cases and their files. The access log keeps who did what and when, no more."""
    digests: set[str] = set()
    with service.database.write() as session:
        for case_id in sorted(case_ids):
            digests |= _erase(service, session, by, case_id, reason)
    with suppress(UnavailableError):  # the job that `_erase` left will finish it
        image_files.discard(service, digests)
        service.database.forget_deleted_rows()


def _erase(service: Service, session: Session, by: Caller, case_id: str, reason: str) -> set[str]:
    take_turn(session, case_id)
    case = get_case(session, case_id)
    digests = {image.sha256 for image in case.images}
    service.announce(session, "case.erased", case)
    jobs.forget(session, [case.id, *(lesion.id for lesion in case.lesions)])
    session.execute(delete(Case).where(Case.id == case_id))
    session.execute(update(Access).where(Access.case_id == case_id).values(detail=""))
    log_access(session, by=by, action="erased", case_id=case_id, detail=reason)
    image_files.discard_later(session, digests)
    return digests

"""Giving someone a report, which counts as their seeing the opinions in it."""

from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases.access_log import log_access
from sonopinion.cases.exposure import note_exposure
from sonopinion.cases.lookup import get_case
from sonopinion.cases.report.content import compose
from sonopinion.cases.report.pictures import pictures_of
from sonopinion.cases.report.text import as_text
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Case, Channel, Lesion
from sonopinion.errors import ConflictError, NotFoundError


def issue_pdf(service: Service, *, by: Caller, case_id: str, lesion_id: str | None = None) -> bytes:
    from sonopinion.cases.report.pdf import as_pdf  # a large library, which start-up doesn't need

    with service.database.read() as session:
        case, lesions = _covered(session, case_id, lesion_id)
        report = compose(case, lesions)
        pictures = [pictures_of(service, lesion.opinion) for lesion in lesions]
    pdf = as_pdf(report, pictures)
    _note(service, by, lesions, channel="pdf", form="PDF")
    return pdf


def issue_text(service: Service, *, by: Caller, case_id: str, lesion_id: str | None = None) -> str:
    with service.database.read() as session:
        case, lesions = _covered(session, case_id, lesion_id)
        text = as_text(compose(case, lesions))
    _note(service, by, lesions, channel="rest", form="text")
    return text


def _covered(session: Session, case_id: str, lesion_id: str | None) -> tuple[Case, list[Lesion]]:
    case = get_case(session, case_id)
    if case.origin == "study":
        raise NotFoundError("there is no such case")
    if not case.active_lesions:
        raise ConflictError("this case has no lesion to report on yet; draw its boxes first")
    lesions = [lesion for lesion in case.active_lesions if lesion_id in (None, lesion.id)]
    if not lesions:
        raise NotFoundError("this case has no such lesion")
    return case, lesions


def _note(
    service: Service, by: Caller, lesions: list[Lesion], *, channel: Channel, form: str
) -> None:
    detail = f"{form} report of {', '.join(lesion.label for lesion in lesions)}"
    with service.database.write() as session:
        note_exposure(session, lesions, reader=by, channel=channel)
        log_access(session, by=by, action="exported", case_id=lesions[0].case_id, detail=detail)

"""Versions of a lesion's result, and their DICOM objects."""

import zlib
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases.access_log import log_access
from sonopinion.cases.exposure import note_exposure
from sonopinion.cases.lookup import get_lesion, hold_lesion
from sonopinion.cases.report.content import place
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Lesion, Opinion
from sonopinion.database import insert_new
from sonopinion.errors import ConflictError, NotFoundError
from sonopinion.pacs.tables import ObjectKind, Result, ResultObject


@dataclass(frozen=True, slots=True)
class ResultFile:
    kind: ObjectKind
    number: int
    data: bytes

    @property
    def name(self) -> str:
        return f"{self.kind}.dcm" if self.number == 1 else f"{self.kind}-{self.number}.dcm"


def has_source_study(opinion: Opinion) -> bool:
    return all(plane.image.instance_uid for plane in opinion.planes)


def obstacle(lesion: Lesion, opinion: Opinion) -> str | None:
    """Why no result of this opinion may leave, if there is a reason."""
    case = lesion.case
    if case.voided_at is not None or lesion.withdrawn_at is not None:
        return "the case was voided or the lesion withdrawn"
    if not has_source_study(opinion):
        return "DICOM results join the source study, so every image must be DICOM"
    for image in (plane.image for plane in opinion.planes):
        if image.patient_id not in (None, case.patient_id) or image.issuer not in ("", case.issuer):
            return (
                "the case was moved to another patient than its images name, so results would be "
                "filed under the wrong one; void it, and send the corrected study again"
            )
    return None


def check_may_leave(lesion: Lesion, opinion: Opinion) -> None:
    if reason := obstacle(lesion, opinion):
        raise ConflictError(reason)


def current_result(session: Session, lesion: Lesion) -> Result:
    """The latest version, or a new one if anything has changed since. Hold the case first."""
    opinion = lesion.opinion
    signed = [each for each in lesion.readings if each.signed and each.opinion_id == opinion.id]
    basis = {
        "opinion_id": opinion.id,
        "reading_id": signed[-1].id if signed else None,
        "position": place(lesion),
    }
    latest = session.scalar(
        select(Result).where(Result.lesion_id == lesion.id).order_by(Result.number.desc()).limit(1)
    )
    if latest and all(getattr(latest, name) == value for name, value in basis.items()):
        return latest
    result = Result(lesion_id=lesion.id, number=latest.number + 1 if latest else 1, **basis)
    session.add(result)
    session.flush()
    return result


def result_files(service: Service, result_id: str) -> list[ResultFile]:
    """Written when first wanted, and the same ever after."""
    if files := _stored(service, result_id):
        return files

    from sonopinion.pacs.objects.writing import write_objects  # highdicom is slow to import

    rows = [
        {
            "result_id": result_id,
            "kind": kind,
            "number": number,
            "compressed": zlib.compress(data, 1),
        }
        for kind, number, data in write_objects(service, result_id)
    ]
    with service.database.write() as session:
        if session.get(Result, result_id) is None:
            raise NotFoundError("the case was erased")
        insert_new(session, ResultObject, rows)
    return _stored(service, result_id)


def download(service: Service, *, by: Caller, lesion_id: str) -> list[ResultFile]:
    with service.database.write() as session:
        lesion = hold_lesion(session, lesion_id)
        check_may_leave(lesion, lesion.opinion)
        result_id = current_result(session, lesion).id
    files = result_files(service, result_id)
    with service.database.write() as session:
        lesion = get_lesion(session, lesion_id)
        note_exposure(session, [lesion], reader=by, channel="rest")
        detail = f"{lesion.label} as DICOM"
        log_access(session, by=by, action="exported", case_id=lesion.case_id, detail=detail)
    return files


def _stored(service: Service, result_id: str) -> list[ResultFile]:
    query = select(ResultObject).where(ResultObject.result_id == result_id)
    with service.database.read() as session:
        rows = session.scalars(query.order_by(ResultObject.kind, ResultObject.number))
        return [ResultFile(row.kind, row.number, zlib.decompress(row.compressed)) for row in rows]

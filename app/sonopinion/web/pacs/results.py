"""A lesion's results as DICOM, and how their delivery stands."""

import io
import zipfile
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import Field
from sqlalchemy.orm import Session

from sonopinion.cases import jobs
from sonopinion.cases.exposure import withheld_lesions
from sonopinion.cases.lookup import get_case
from sonopinion.errors import NotFoundError
from sonopinion.pacs import deliveries, results, tables
from sonopinion.pacs.studies import SCORE_BOXES
from sonopinion.web.api.fields import PREFIX, Reply
from sonopinion.web.dependencies import AnyCaller, ServiceDep
from sonopinion.web.pacs.progress import Progress, progress_of

router = APIRouter(prefix=PREFIX)

_DICOM = "application/dicom"
_ZIP = "application/zip"


class Delivery(Progress):
    id: str
    destination: str = Field(examples=["PACS"])
    lesion_id: str
    lesion_number: int = Field(examples=[1])
    result_number: int = Field(examples=[2])
    """Each result of a lesion replaces those before it."""
    verified: bool


class Download(Reply):
    lesion_id: str
    lesion_number: int = Field(examples=[1])
    url: str


class CaseTraffic(Reply):
    boxes: Progress | None
    """The scoring of boxes that came from the PACS, if any did."""
    deliveries: list[Delivery]
    """Newest first."""
    downloads: list[Download]
    """Without the lesions whose opinion a radiologist who asks has not seen yet."""


def _file_of(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


@router.get("/cases/{case_id}/pacs")
def show_traffic(case_id: str, service: ServiceDep, caller: AnyCaller) -> CaseTraffic:
    """What has been sent for a case and what is still owed. It reveals no opinion."""
    with service.database.read() as session:
        case = get_case(session, case_id)
        scoring = jobs.latest(session, SCORE_BOXES, case_id)
        unseen = withheld_lesions(session, case.active_lesions, caller)
        return CaseTraffic(
            boxes=progress_of(scoring) if scoring else None,
            deliveries=[
                _shown(session, each) for each in deliveries.deliveries_of(session, case_id)
            ],
            downloads=[
                Download(
                    lesion_id=lesion.id,
                    lesion_number=lesion.number,
                    url=f"{PREFIX}/lesions/{lesion.id}/dicom",
                )
                for lesion in case.active_lesions
                if lesion.id not in unseen and not results.obstacle(lesion, lesion.opinion)
            ],
        )


@router.post("/pacs/deliveries/{delivery_id}/retry", status_code=202)
def retry_delivery(delivery_id: str, service: ServiceDep, caller: AnyCaller) -> Delivery:
    """Try a delivery now. One that has succeeded is sent again, with the same UIDs."""
    with service.database.write() as session:
        delivery = deliveries.retry_delivery(session, by=caller, delivery_id=delivery_id)
        return _shown(session, delivery)


@router.get("/lesions/{lesion_id}/dicom", **_file_of(_ZIP))
def download_result(lesion_id: str, service: ServiceDep, caller: AnyCaller) -> Response:
    """All the DICOM objects of the lesion's current result. This reveals the opinion."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in results.download(service, by=caller, lesion_id=lesion_id):
            archive.writestr(file.name, file.data)
    return _attachment(packed.getvalue(), _ZIP, "sonopinion-result.zip")


@router.get("/lesions/{lesion_id}/dicom/{kind}", **_file_of(_DICOM))
def download_object(
    lesion_id: str,
    kind: tables.ObjectKind,
    service: ServiceDep,
    caller: AnyCaller,
    number: Annotated[int, Query(ge=1, description="Unlike images each have their own state.")] = 1,
) -> Response:
    """One DICOM object of the lesion's current result. This reveals the opinion."""
    for file in results.download(service, by=caller, lesion_id=lesion_id):
        if (file.kind, file.number) == (kind, number):
            return _attachment(file.data, _DICOM, file.name)
    raise NotFoundError(f"this result has no {kind} number {number}")


def _attachment(data: bytes, media_type: str, name: str) -> Response:
    return Response(
        data, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, media_type
    )


def _shown(session: Session, delivery: tables.Delivery) -> Delivery:
    result = delivery.result
    return Delivery(
        id=delivery.id,
        destination=delivery.connection.name,
        lesion_id=result.lesion_id,
        lesion_number=result.lesion.number,
        result_number=result.number,
        verified=result.reading_id is not None,
        **dict(progress_of(jobs.latest(session, deliveries.SEND, delivery.id))),
    )

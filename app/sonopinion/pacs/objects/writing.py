"""From a result's rows to its encoded objects."""

import io

from pydicom import Dataset
from sqlalchemy import select
from sqlalchemy.orm import selectinload

from sonopinion.cases.pictures import open_stored
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Plane, Reading
from sonopinion.imaging.dicom.parsing import read_header
from sonopinion.pacs.objects.capture import secondary_capture
from sonopinion.pacs.objects.draft import Draft, View
from sonopinion.pacs.objects.presentation import presentation_states
from sonopinion.pacs.objects.report import structured_report
from sonopinion.pacs.objects.sources import source_of
from sonopinion.pacs.tables import ObjectKind, Result

_SIDES = {"left": "L", "right": "R"}


def write_objects(service: Service, result_id: str) -> list[tuple[ObjectKind, int, bytes]]:
    draft = _draft(service, result_id)
    pictures: list[tuple[ObjectKind, Dataset]] = [("capture", secondary_capture(draft))]
    pictures += [("presentation-state", state) for state in presentation_states(draft)]
    for _, picture in pictures:
        picture.BodyPartExamined = "BREAST"
        picture.Laterality = _SIDES.get(draft.lesion.side or "", "")
    objects = [*pictures, ("report", structured_report(draft))]
    return [(kind, int(each.InstanceNumber), _encoded(each)) for kind, each in objects]


def _draft(service: Service, result_id: str) -> Draft:
    with service.database.read() as session:
        result = session.get_one(Result, result_id)
        lesion, opinion, readings = result.lesion, result.opinion, _signatures(result)
        earlier = session.scalars(
            select(Result)
            .where(Result.lesion_id == lesion.id, Result.number < result.number)
            .order_by(Result.number.desc())
        ).all()
        planes = session.scalars(
            select(Plane)
            .where(Plane.opinion_id == opinion.id)
            .order_by(Plane.position)
            .options(selectinload(Plane.image), selectinload(Plane.maps))
        ).all()
    views = [_view(service, plane) for plane in planes]
    return Draft(result, list(earlier), lesion, opinion, readings, views)


def _signatures(result: Result) -> list[Reading]:
    if result.reading is None:
        return []
    latest = {
        reading.reader_id: reading
        for reading in result.lesion.readings
        if reading.signed
        and reading.opinion_id == result.opinion_id
        and reading.created_at <= result.reading.created_at
    }
    return list(latest.values())


def _view(service: Service, plane: Plane) -> View:
    with open_stored(service, plane.image) as file:
        return View(plane, source_of(read_header(file.source)), file.frame(plane.frame))


def _encoded(dataset: Dataset) -> bytes:
    file = io.BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()

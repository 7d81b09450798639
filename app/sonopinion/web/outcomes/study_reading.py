"""Reading in a study. Nothing here carries the truth, a file's name or a patient."""

from datetime import datetime
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import Field

from sonopinion.cases.pictures import frame_png
from sonopinion.cases.study import reading
from sonopinion.cases.study.managing import get_study
from sonopinion.cases.study.tables import StudyBirads
from sonopinion.cases.tables import Opinion, Plane
from sonopinion.engine.opinion import SaliencyMethod
from sonopinion.engine.overlay import overlay_png
from sonopinion.errors import NotFoundError
from sonopinion.web.api import replies
from sonopinion.web.api.fields import Body, Line, Reply, file_of
from sonopinion.web.api.showing import opinion_reply
from sonopinion.web.dependencies import Radiologist, ServiceDep
from sonopinion.web.outcomes.studies import STUDIES
from sonopinion.web.pages.render import render

router = APIRouter(tags=["Reader studies"])

_PLANE = STUDIES + "/{study_id}/lesions/{lesion_id}/planes/{plane}"


class Call(Body):
    lesion: Line
    stage: reading.Round
    birads: StudyBirads = Field(examples=["4A"])


class StudyPlane(Reply):
    image: int
    frame: int
    box: replies.BoxReply
    width: int
    height: int
    frame_count: int
    frames_url: str


class Turn(Reply):
    stage: Literal["unaided", "aided", "waiting", "done"]
    total: int
    number: int | None
    """The lesion's place in this round, from 1."""
    resumes_at: datetime | None
    """When the aided round opens, while waiting."""
    lesion: str | None = None
    planes: list[StudyPlane] = Field(default_factory=list)
    opinion: replies.Opinion | None = None
    """Only in the aided stage."""
    own_call: StudyBirads | None
    """The unaided call, unless a gap has passed since."""


@router.get(STUDIES + "/{study_id}/turn")
def read_turn(study_id: str, service: ServiceDep, caller: Radiologist) -> Turn:
    """The lesion that the caller is to read now."""
    with service.database.read() as session:
        return _reply(reading.current_turn(session, study_id, caller))


@router.post(STUDIES + "/{study_id}/calls")
def make_call(study_id: str, body: Call, service: ServiceDep, caller: Radiologist) -> Turn:
    """Answer the present turn, once and for all, and get the next."""
    with service.database.write() as session:
        turn = reading.answer(
            session,
            study_id,
            by=caller,
            lesion_id=body.lesion,
            stage=body.stage,
            birads=body.birads,
        )
        return _reply(turn)


@router.get(_PLANE + "/frames/{frame}", **file_of("image/png"))
def read_study_frame(
    study_id: str, lesion_id: str, plane: int, frame: int, service: ServiceDep, caller: Radiologist
) -> Response:
    """A frame of the lesion whose turn it is."""
    with service.database.read() as session:
        opinion = reading.opinion_on_show(session, study_id, caller, lesion_id, aided_only=False)
        image = _plane(opinion, plane).image
    return Response(frame_png(service, image, frame), media_type="image/png")


@router.get(_PLANE + "/overlays/{method}", **file_of("image/png"))
def read_study_overlay(
    study_id: str,
    lesion_id: str,
    plane: int,
    method: SaliencyMethod,
    service: ServiceDep,
    caller: Radiologist,
) -> Response:
    """A saliency map of the lesion whose turn it is, in the aided stage."""
    with service.database.read() as session:
        opinion = reading.opinion_on_show(session, study_id, caller, lesion_id, aided_only=True)
        found = _plane(opinion, plane)
        [saliency] = (each.saliency() for each in found.maps if each.method == method)
        png = overlay_png(saliency, found.image.width, found.image.height)
    return Response(png, media_type="image/png")


@router.get("/studies/{study_id}/read", include_in_schema=False)
def study_reading_page(
    study_id: str, request: Request, service: ServiceDep, caller: Radiologist
) -> HTMLResponse:
    with service.database.read() as session:
        study = get_study(session, study_id, caller)
    return render(request, "outcomes/study_reading.html", caller, study=study)


def _plane(opinion: Opinion, position: int) -> Plane:
    if not 0 <= position < len(opinion.planes):
        raise NotFoundError("the lesion has no such plane")
    return opinion.planes[position]


def _reply(turn: reading.Turn) -> Turn:
    reply = Turn(
        stage=turn.stage,
        total=turn.total,
        number=turn.number,
        resumes_at=turn.resumes_at,
        own_call=turn.own_call,
    )
    if (lesion := turn.lesion) is None:
        return reply

    def address(plane: int) -> str:
        return _PLANE.format(study_id=lesion.study_id, lesion_id=lesion.id, plane=plane)

    reply.lesion = lesion.id
    reply.planes = [
        StudyPlane(
            image=plane.image.position,
            frame=plane.frame,
            box=(plane.x, plane.y, plane.width, plane.height),
            width=plane.image.width,
            height=plane.image.height,
            frame_count=plane.image.frame_count,
            frames_url=f"{address(plane.position)}/frames",
        )
        for plane in lesion.opinion.planes
    ]
    if turn.stage == "aided":
        reply.opinion = opinion_reply(lesion.opinion)
        for overlay in reply.opinion.overlays:
            overlay.url = f"{address(overlay.plane)}/overlays/{overlay.method}"
    return reply

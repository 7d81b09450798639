"""Frames, overlays, proposed boxes and original files."""

from dataclasses import astuple
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from sonopinion.accounts.roles import Caller
from sonopinion.cases import pictures
from sonopinion.cases.access_log import log_access
from sonopinion.cases.lookup import listed_image
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Image
from sonopinion.engine.opinion import SaliencyMethod
from sonopinion.web.api.fields import PREFIX, Reply, file_of
from sonopinion.web.api.replies import BoxReply
from sonopinion.web.dependencies import AnyCaller, Scoring, ServiceDep, channel_of

router = APIRouter(prefix=PREFIX, tags=["Images"])

# Long enough to scrub through a cine loop, and for the same login only.
_BRIEFLY_CACHED = {"Cache-Control": "private, max-age=600", "Vary": "Cookie, Authorization"}


class Proposal(Reply):
    box: BoxReply = Field(examples=[(212, 96, 180, 120)])
    confidence: float = Field(examples=[0.9])


class Proposals(Reply):
    proposals: list[Proposal]
    """Best first. None doesn't mean that the image is normal."""


@router.get("/planes/{plane_id}/overlays/{method}", **file_of("image/png"))
def read_overlay(
    plane_id: str, method: SaliencyMethod, request: Request, service: ServiceDep, caller: AnyCaller
) -> Response:
    """A saliency map of the image's size, transparent where there is no evidence."""
    png = pictures.overlay(
        service, by=caller, plane_id=plane_id, method=method, channel=channel_of(request)
    )
    return Response(png, media_type="image/png", headers=_BRIEFLY_CACHED)


@router.get("/images/{image_id}/frames/{frame}", **file_of("image/png"))
def read_frame(image_id: str, frame: int, service: ServiceDep, caller: AnyCaller) -> Response:
    """The decoded pixels that boxes refer to."""
    png = pictures.frame_png(service, _image(service, image_id, caller), frame)
    return Response(png, media_type="image/png", headers=_BRIEFLY_CACHED)


@router.get("/images/{image_id}/frames/{frame}/proposals")
async def propose_boxes(
    image_id: str, frame: int, service: ServiceDep, scoring: Scoring, caller: AnyCaller
) -> Proposals:
    """Boxes for a person to confirm."""

    def propose() -> Proposals:
        decoded = pictures.stored_frame(service, _image(service, image_id, caller), frame)
        return Proposals(
            proposals=[
                Proposal(box=astuple(proposal.box), confidence=proposal.confidence)
                for proposal in service.bundles.engine().propose(decoded)
            ]
        )

    return await scoring.run(propose)


@router.get("/images/{image_id}/original", **file_of("application/octet-stream"))
def read_original(image_id: str, service: ServiceDep, caller: AnyCaller) -> Response:
    """The file as it arrived."""
    with service.database.write() as session:
        image = listed_image(session, image_id, caller)
        detail = f"image {image.position}"
        log_access(session, by=caller, action="downloaded", case_id=image.case_id, detail=detail)
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(image.name, safe='')}",
        "Content-Length": str(image.size),
    }
    return StreamingResponse(service.store.chunks(image.sha256), 200, headers, image.media_type)


def _image(service: Service, image_id: str, caller: Caller) -> Image:
    with service.database.read() as session:
        return listed_image(session, image_id, caller)

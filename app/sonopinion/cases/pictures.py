"""Stored images and saliency maps, as pictures for people."""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2
from sqlalchemy import bindparam, select

from sonopinion.accounts.roles import Caller
from sonopinion.cases.exposure import is_reader, note_exposure, shown_to
from sonopinion.cases.lookup import get_lesion, is_listed
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Case, Channel, Image, Opinion, Plane, SaliencyMap, saliency_of
from sonopinion.engine.opinion import SaliencyMethod
from sonopinion.engine.overlay import overlay_png
from sonopinion.errors import NotFoundError
from sonopinion.imaging.decode import ImageFile, open_image
from sonopinion.imaging.frame import Frame

_MAP = (
    select(
        SaliencyMap.__table__,
        Image.width,
        Image.height,
        Case.origin,
        Opinion.lesion_id,
        shown_to(bindparam("reader"), Opinion.lesion_id).label("shown"),
    )
    .join_from(SaliencyMap, Plane)
    .join(Opinion, Opinion.id == Plane.opinion_id)
    .join(Image, Image.id == Plane.image_id)
    .join(Case, Case.id == Image.case_id)
    .where(SaliencyMap.plane_id == bindparam("plane"), SaliencyMap.method == bindparam("method"))
)


@contextmanager
def open_stored(service: Service, image: Image) -> Iterator[ImageFile]:
    with service.store.local(image.sha256) as path:
        yield open_image(path, image.name)


def stored_frame(service: Service, image: Image, frame: int) -> Frame:
    if not 0 <= frame < image.frame_count:
        raise NotFoundError(f"this image's frames run from 0 to {image.frame_count - 1}")
    with open_stored(service, image) as file:
        return file.frame(frame)


def frame_png(service: Service, image: Image, frame: int) -> bytes:
    """The pixels that boxes refer to, without loss."""
    decoded = stored_frame(service, image, frame)
    pixels = decoded.grey if decoded.colour is None else decoded.colour[..., ::-1]
    return cv2.imencode(".png", pixels)[1].tobytes()


def overlay(
    service: Service, *, by: Caller, plane_id: str, method: SaliencyMethod, channel: Channel
) -> bytes:
    found = service.database.first(_MAP, plane=plane_id, method=method, reader=by.id)
    if found is None or not is_listed(found.origin, by):
        raise NotFoundError("there is no such overlay")
    if is_reader(by) and not found.shown:  # a colleague may have passed on the address
        with service.database.write() as session:
            lesion = get_lesion(session, found.lesion_id)
            note_exposure(session, [lesion], reader=by, channel=channel)
    return overlay_png(saliency_of(found), found.width, found.height)

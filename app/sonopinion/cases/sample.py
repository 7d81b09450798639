"""A simulated case, for trying the service without any data."""

from contextlib import AbstractContextManager

import cv2

from sonopinion.accounts.roles import Caller
from sonopinion.cases.intake import Draft, Identity, Upload, draft_case
from sonopinion.cases.lesions import LesionRequest, PlaneRequest
from sonopinion.cases.service import Service
from sonopinion.imaging.sample import simulated_sample

_VIEWS = ("transverse", "longitudinal")


def draft_sample(service: Service, *, by: Caller) -> AbstractContextManager[Draft]:
    uploads, planes = [], []
    for position, (plane, view) in enumerate(zip(simulated_sample(), _VIEWS, strict=True)):
        picture = cv2.imencode(".png", plane.frame.grey)[1].tobytes()
        uploads.append(Upload(f"simulated-{view}.png", picture))
        scale = plane.spacing.across if plane.spacing else None
        planes.append(PlaneRequest(position, plane.box, view=view, mm_per_pixel=scale))
    return draft_case(
        service,
        by=by,
        uploads=uploads,
        lesions=[LesionRequest(planes)],
        identity=Identity(patient_name="Simulated sample"),
        origin="sample",
    )

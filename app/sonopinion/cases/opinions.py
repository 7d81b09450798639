"""Asking the engine about a lesion, and turning its answer into rows."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import TYPE_CHECKING

from sonopinion.accounts.roles import Caller
from sonopinion.cases.tables import Image, LesionKind, Opinion, Plane, SaliencyMap
from sonopinion.engine.opinion import Declined, PlaneFinding, Saliency
from sonopinion.imaging import frame as imaging
from sonopinion.imaging.box import Box
from sonopinion.imaging.decode import ImageFile

if TYPE_CHECKING:
    from sonopinion.engine.ensemble import Engine

_NOT_LEARNED: dict[LesionKind, str] = {
    "axillary-node": "an axillary node",
    "scar": "a surgical scar",
    "implant": "an implant",
}


@dataclass(frozen=True, slots=True)
class PlaneRequest:
    image: int
    """The image's position in its case, from 0."""
    box: Box
    frame: int = 0
    view: str | None = None
    mm_per_pixel: float | None = None
    """Given by the user, and then used in place of the file's scale."""


@dataclass(frozen=True, slots=True)
class DecodedPlane:
    request: PlaneRequest
    image: Image
    pixels: imaging.Plane


def decode_plane(request: PlaneRequest, image: Image, file: ImageFile) -> DecodedPlane:
    pixels = file.plane(request.box, request.frame)
    if request.mm_per_pixel is not None:
        spacing = imaging.Spacing(request.mm_per_pixel, request.mm_per_pixel)
        pixels = replace(pixels, spacing=spacing)
    return DecodedPlane(request, image, pixels)


def request_of(plane: Plane) -> PlaneRequest:
    """What would ask for the same plane again."""
    scale = plane.mm_across if plane.scale_from == "user" else None
    return PlaneRequest(plane.image.position, plane.box, plane.frame, plane.view, scale)


def make_opinion(
    engine: "Engine", planes: Sequence[DecodedPlane], *, kind: LesionKind, by: Caller
) -> Opinion:
    """An opinion that belongs to no lesion or session yet."""
    opinion = Opinion(
        current=True,
        created_by=by.name,
        members=[],
        descriptors=[],
        planes=[_plane_row(position, plane) for position, plane in enumerate(planes)],
    )
    if kind == "mass":
        answer = engine.assess([plane.pixels for plane in planes])
    else:
        answer = Declined(
            engine.name,
            f"This lesion is marked as {_NOT_LEARNED[kind]}, and the models learned from breast "
            "masses only. Assess it without a second opinion.",
        )

    opinion.bundle = answer.bundle
    if isinstance(answer, Declined):
        opinion.status = "declined"
        opinion.reason = answer.reason
        return opinion
    opinion.status = "scored"
    opinion.probability = answer.probability
    opinion.score = answer.score
    opinion.call = answer.call
    opinion.category = answer.category
    opinion.uncertain = answer.uncertain
    opinion.rule_out_threshold = engine.manifest.thresholds.rule_out
    opinion.suspicious_threshold = engine.manifest.thresholds.suspicious
    opinion.members = [asdict(member) for member in answer.members]
    opinion.descriptors = [asdict(descriptor) for descriptor in answer.descriptors]
    for row, finding in zip(opinion.planes, answer.planes, strict=True):
        _add_finding(row, finding)
    return opinion


def _plane_row(position: int, plane: DecodedPlane) -> Plane:
    request, spacing = plane.request, plane.pixels.spacing
    row = Plane(
        position=position,
        image_id=plane.image.id,
        frame=request.frame,
        x=request.box.x,
        y=request.box.y,
        width=request.box.width,
        height=request.box.height,
        view=request.view,
        maps=[],
    )
    if spacing is not None:
        row.mm_across, row.mm_down = spacing.across, spacing.down
        row.scale_from = "file" if request.mm_per_pixel is None else "user"
    return row


def _add_finding(row: Plane, finding: PlaneFinding) -> None:
    row.probability = finding.probability
    row.maps = [_map_row(saliency) for saliency in finding.saliency]
    if outline := finding.outline:
        # Not `asdict`, which would copy every point.
        row.outline = {field.name: getattr(outline, field.name) for field in fields(outline)}


def _map_row(saliency: Saliency) -> SaliencyMap:
    return SaliencyMap(
        method=saliency.method,
        explains=saliency.explains,
        region=str(saliency.region),
        rows=len(saliency.heat),
        heat=saliency.heat.tobytes(),
        maps_kept=saliency.maps_kept,
        maps_total=saliency.maps_total,
    )

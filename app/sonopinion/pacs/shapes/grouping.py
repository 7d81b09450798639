"""Shapes from any number of objects, sorted into lesions and laid on the case's images."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from sonopinion.cases.opinions import PlaneRequest
from sonopinion.cases.tables import Image
from sonopinion.errors import InvalidInputError
from sonopinion.imaging.box import Box
from sonopinion.pacs.identity import derived_uid
from sonopinion.pacs.shapes.shape import Shape, folded

Picture = tuple[str, tuple[int, ...]]
"""An image's UID and the frames named in it."""


@dataclass(slots=True)
class DrawnLesion:
    tracking_uid: str
    label: str
    shapes: dict[Picture, list[Shape]] = field(default_factory=dict)

    def planes(self, images: Sequence[Image]) -> list[PlaneRequest]:
        by_uid = {image.instance_uid: image for image in images}
        planes = {
            _plane(shape, by_uid.get(shape.image_uid))
            for shapes in self.shapes.values()
            for shape in shapes
        }
        return sorted(planes, key=lambda plane: (plane.image, plane.frame, str(plane.box)))


def drawn_lesions(
    study_uid: str, objects: Sequence[Sequence[Shape]], words: Sequence[str]
) -> list[DrawnLesion]:
    """`objects` run from old to new. A lesion drawn again on a picture replaces its old box."""
    lesions: dict[str, DrawnLesion] = {}
    ambiguous = _ambiguous_labels(objects, words)
    for shapes in objects:
        drawn: dict[tuple[str, Picture], list[Shape]] = {}
        for shape in shapes:
            key = (shape.image_uid, shape.bounds) if folded(shape.label) in ambiguous else None
            uid = shape.tracking_uid or derived_uid(study_uid, folded(shape.label), key)
            lesions.setdefault(uid, DrawnLesion(uid, shape.label))
            drawn.setdefault((uid, _picture(shape)), []).append(shape)
        for (uid, picture), on_picture in drawn.items():
            lesions[uid].shapes[picture] = on_picture
    return list(lesions.values())


def _ambiguous_labels(objects: Sequence[Sequence[Shape]], words: Sequence[str]) -> set[str]:
    """A bare `Lesion` twice on one picture may mark two lesions, which must not be averaged."""
    repeated = {
        label
        for shapes in objects
        for (label, _), count in Counter(
            (folded(shape.label), _picture(shape)) for shape in shapes if not shape.tracking_uid
        ).items()
        if count > 1
    }
    return repeated & set(map(folded, words))


def _picture(shape: Shape) -> Picture:
    return shape.image_uid, tuple(shape.frames) or (1,)


def _plane(shape: Shape, image: Image | None) -> PlaneRequest:
    if image is None:
        raise InvalidInputError("an image that it is drawn on has not arrived")
    if shape.bounds is None:
        raise InvalidInputError("it is tied to a rotated or flipped view, not to the image")
    if image.frame_count > 1 and len(shape.frames) != 1:
        raise InvalidInputError("it is on a cine loop, but does not name one frame")
    left, top, right, bottom = map(round, shape.bounds)
    left, top = max(left, 0), max(top, 0)
    right, bottom = min(right, image.width), min(bottom, image.height)
    if right <= left or bottom <= top:
        raise InvalidInputError("it lies outside its image")
    frame = shape.frames[0] - 1 if shape.frames else 0
    return PlaneRequest(image.position, Box(left, top, right - left, bottom - top), frame)

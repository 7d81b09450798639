"""What callers send about cases and lesions."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from sonopinion.cases.identity import Identity
from sonopinion.cases.lesions import MAX_PLANES, LesionDetails, LesionRequest, PlaneRequest
from sonopinion.cases.readings import Assessment
from sonopinion.cases.tables import Basis, Birads, LesionKind, Result, Side
from sonopinion.imaging.box import Box
from sonopinion.imaging.image_file import naming
from sonopinion.web.api.fields import Body, Line

DescriptorName = Literal["shape", "orientation", "margin", "echo_pattern", "posterior_features"]


def _as_text(box: Any) -> Any:
    """A box may come as a list or as the text that the form's `box` field takes."""
    return box.strip(" []()").split(",") if isinstance(box, str) else box


def _upper(value: Any) -> Any:
    return str(value).strip().upper() if isinstance(value, str | int) else value


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Coordinate = Annotated[float, Field(ge=-1e6, le=1e6), AfterValidator(round)]
Index = Annotated[int, Field(ge=0, le=1_000_000)]
Scale = Annotated[float, Field(ge=0.001, le=10)]


class NewPlane(Body):
    image: Index = 0
    """The image's position in the case, from 0."""
    box: Annotated[list[Coordinate], Field(min_length=4, max_length=4), BeforeValidator(_as_text)]
    """x, y, width and height in pixels of the image as displayed, tight round the lesion."""
    frame: Index = 0
    """Of a cine loop, from 0."""
    plane: Line | None = None
    """Your name for the view, such as transverse."""
    mm_per_pixel: Scale | None = None
    """The scale, in place of the file's own."""

    def request(self) -> PlaneRequest:
        with naming(f"image {self.image}"):
            box = Box(*map(int, self.box))
        return PlaneRequest(self.image, box, self.frame, self.plane, self.mm_per_pixel)


Planes = Annotated[list[NewPlane], Field(min_length=1, max_length=MAX_PLANES)]


class Placed(Body):
    kind: LesionKind = "mass"
    """Anything but a mass is declined."""
    side: Annotated[Side | None, BeforeValidator(_lower)] = None
    clock: Annotated[int, Field(ge=1, le=12)] | None = None
    distance_cm: Annotated[float, Field(ge=0, le=50)] | None = None
    """From the nipple."""


class NewLesion(Placed):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "planes": [{"image": 0, "box": [212, 96, 180, 120], "plane": "transverse"}],
                    "side": "left",
                    "clock": 2,
                    "distance_cm": 4,
                }
            ]
        }
    )

    planes: Planes

    def request(self) -> LesionRequest:
        details = LesionDetails(self.kind, self.side, self.clock, self.distance_cm)
        return LesionRequest([plane.request() for plane in self.planes], details)


class LesionChange(Placed):
    """Only the fields that are sent change."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"planes": [{"image": 0, "box": [205, 90, 190, 128]}]}]}
    )

    planes: Planes | None = None
    opinion_id: Line | None = None
    """If given, the request is refused unless this is still the lesion's opinion."""


class Identified(Body):
    patient_id: Line | None = None
    """Refused if it contradicts a DICOM file's, as is `accession`."""
    issuer: Line = ""
    """Who gave out the patient ID."""
    patient_name: Line | None = None
    accession: Line | None = None

    def identity(self) -> Identity:
        return Identity(
            self.patient_id or None, self.issuer, self.patient_name or None, self.accession or None
        )


class NewReading(Body):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"birads": "4A", "comment": "New since last year."}]}
    )

    birads: Annotated[Birads, BeforeValidator(_upper)]
    comment: str = ""
    reason: Annotated[str, Field(max_length=1000)] = ""
    """Why the category differs from the opinion's."""
    descriptors: dict[DescriptorName, Line] = Field(default_factory=dict)
    signed: bool = True
    """False for a first call that the reader may still change."""
    opinion_id: Line | None = None
    """If given, the request is refused unless this is still the lesion's opinion."""

    def assessment(self) -> Assessment:
        return Assessment(**self.model_dump())


class NewOutcome(Body):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"result": "benign", "diagnosis": "Fibroadenoma", "basis": "biopsy"}]
        }
    )

    result: Annotated[Result, BeforeValidator(_lower)]
    diagnosis: str = ""
    basis: Annotated[Basis | None, BeforeValidator(_lower)] = None

"""What callers are told about cases and lesions."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field

from sonopinion.cases.tables import Basis, Birads, LesionKind, Origin, Result, Side, State
from sonopinion.engine.opinion import Call, Category, Label, SaliencyMethod
from sonopinion.web.api.fields import Reply

BoxReply = tuple[int, int, int, int]


class Outline(Reply):
    points: list[tuple[float, float]]
    """A closed polygon, in image pixels."""
    diameter_px: float = Field(examples=[171.2])
    diameter_mm: float | None = Field(examples=[14.6])
    """Null unless the file or the user gave a scale."""
    depth_to_width: float = Field(examples=[0.68])
    orientation: Literal["parallel", "not parallel"]


class Plane(Reply):
    image: int
    frame: int
    box: BoxReply = Field(examples=[(212, 96, 180, 120)])
    plane: str | None = Field(examples=["transverse"])
    mm_per_pixel: float | None = Field(examples=[0.085])
    scale_from: Literal["file", "user"] | None


class Finding(Plane):
    image_sha256: str
    probability: float | None = Field(examples=[0.81])
    """What this plane alone would be given."""
    outline: Outline | None


class Overlay(Reply):
    image: int
    plane: int
    """The position in the opinion's `planes`."""
    method: SaliencyMethod
    explains: Label = Field(examples=["malignant"])
    maps_kept: int = Field(examples=[301])
    maps_total: int = Field(examples=[384])
    url: str = Field(examples=["/api/v1/planes/6f1c…/overlays/egrad-cam"])


class Member(Reply):
    name: str
    probability: float = Field(examples=[0.8])


class Descriptor(Reply):
    name: str = Field(examples=["shape"])
    value: str = Field(examples=["irregular"])
    probability: float = Field(examples=[0.9])


class Thresholds(Reply):
    rule_out: float
    suspicious: float


class Opinion(Reply):
    id: str
    status: Literal["scored", "declined", "hidden"]
    """`hidden` only in the reply to a blind request."""
    reason: str | None = Field(default=None, examples=[None])
    """Why it was declined, and what to do."""
    probability: float | None = Field(default=None, examples=[0.83])
    """Of malignancy."""
    call: Call | None = Field(default=None, examples=["suspicious"])
    category: Category | None = Field(default=None, examples=["4C"])
    uncertain: bool | None = Field(default=None, examples=[False])
    """Members or planes disagree."""
    steps: dict[str, Category] = Field(default_factory=dict, examples=[{"2": "4A", "3": "4A"}])
    """A reader's category, and the one that this opinion suggests in its place."""
    thresholds: Thresholds | None = None
    bundle: str | None = None
    members: list[Member] = Field(default_factory=list)
    descriptors: list[Descriptor] = Field(default_factory=list)
    planes: list[Finding] = Field(default_factory=list)
    overlays: list[Overlay] = Field(default_factory=list)
    created_at: datetime | None = None
    created_by: str | None = None


class Reading(Reply):
    id: str
    reader: str
    birads: Birads = Field(examples=["4A"])
    comment: str
    reason: str
    descriptors: dict[str, str]
    signed: bool
    unaided: bool
    """Made before the reader could have seen an opinion."""
    override: bool = False
    """Made after, with a category other than the opinion's."""
    opinion_id: str
    created_at: datetime


class Outcome(Reply):
    id: str
    result: Result
    diagnosis: str = Field(examples=["Fibroadenoma"])
    basis: Basis | None
    recorded_by: str
    created_at: datetime


class Lesion(Reply):
    id: str
    case_id: str
    number: int = Field(examples=[1])
    kind: LesionKind
    side: Side | None
    clock: int | None = Field(examples=[2])
    distance_cm: float | None = Field(examples=[4])
    withdrawn: bool = Field(examples=[False])
    planes: list[Plane]
    withheld: bool = Field(examples=[False])
    """The opinion, other readers' readings and the outcome are left out until it is revealed."""
    unaided: bool
    """A reading by the caller now would count as unaided."""
    opinion: Opinion
    earlier_opinions: list[Opinion] = Field(examples=[[]])
    readings: list[Reading]
    other_readers: list[str]
    pathology: Outcome | None
    earlier_pathology: list[Outcome] = Field(examples=[[]])


class Image(Reply):
    id: str
    name: str = Field(examples=["trans.dcm"])
    media_type: str = Field(examples=["application/dicom"])
    width: int = Field(examples=[800])
    height: int = Field(examples=[600])
    frame_count: int = Field(examples=[1])
    sha256: str
    side: str | None = Field(examples=["left"])
    """As the file states it."""
    frames_url: str
    """Add `/0`, `/1` and so on."""


class Patient(Reply):
    id: str | None = Field(examples=["P-1042"])
    issuer: str = Field(examples=["North"])
    name: str | None


class CaseHeading(Reply):
    id: str
    created_at: datetime
    origin: Origin
    simulated: bool = Field(examples=[False])
    voided: bool = Field(examples=[False])
    patient: Patient
    accession: str | None
    study_date: date | None
    state: State = Field(examples=["read"])
    awaiting_pathology: bool | None
    """A reader advised biopsy and there is no outcome. Null while an opinion is withheld."""
    disagree: bool | None = Field(examples=[False])
    """One of reader and opinion would biopsy, the other not. Null while one is withheld."""


class CaseRow(CaseHeading):
    image_count: int
    lesion_count: int
    my_birads: Birads | None
    """The caller's latest category in this case."""


class Case(CaseHeading):
    created_by: str
    study_uid: str | None
    void_reason: str | None = Field(examples=[None])
    images: list[Image]
    lesions: list[Lesion]

"""The record. Rows are added, not changed or removed, except by an administrator's erasure."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

import numpy as np
from sqlalchemy import JSON, BigInteger, ForeignKey, Index, Text, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from sonopinion.accounts.tables import UserId
from sonopinion.database import AnyRow, Base, Created, Id
from sonopinion.engine.opinion import Call, Category, Label, Saliency, SaliencyMethod
from sonopinion.imaging.box import Box

Origin = Literal["upload", "pacs", "sample", "study"]
State = Literal["needs-boxes", "unread", "read"]
LesionKind = Literal["mass", "axillary-node", "scar", "implant"]
Side = Literal["left", "right"]
Birads = Literal["0", "1", "2", "3", "4A", "4B", "4C", "5", "6"]
Result = Literal["benign", "malignant", "high-risk", "non-diagnostic"]
Basis = Literal["biopsy", "surgery", "follow-up"]
Channel = Literal["page", "rest", "pdf", "pacs"]

CaseId = Annotated[str, mapped_column(ForeignKey("cases.id", ondelete="CASCADE"), index=True)]
LesionId = Annotated[str, mapped_column(ForeignKey("lesions.id", ondelete="CASCADE"), index=True)]

EVERYONE = "*"

_VOID = text("voided_at IS NOT NULL")


class Case(Base):
    __tablename__ = "cases"
    __table_args__ = (
        # With the text in the index, a search that finds nothing never reads the table.
        Index(None, "created_at", "id", "search_text"),
        Index(None, "state", "created_at", "id", "search_text"),
        Index(None, "awaiting_pathology", "created_at", "id"),
        Index(None, "disagree", "created_at", "id"),
        Index(None, "origin", "created_at", "id"),
        Index(None, "patient_id", "issuer"),
        Index("ix_cases_voided", "created_at", "id", sqlite_where=_VOID, postgresql_where=_VOID),
    )

    id: Mapped[Id]
    created_at: Mapped[Created]
    created_by: Mapped[str]
    origin: Mapped[Origin] = mapped_column(Text)
    patient_id: Mapped[str | None]
    issuer: Mapped[str] = mapped_column(default="")
    patient_name: Mapped[str | None]
    accession: Mapped[str | None] = mapped_column(index=True)
    study_uid: Mapped[str | None] = mapped_column(index=True)
    study_date: Mapped[date | None]
    scanner: Mapped[str | None]
    voided_at: Mapped[datetime | None]
    void_reason: Mapped[str | None]

    # What the worklist filters by, kept up to date by `states.refresh`.
    search_text: Mapped[str] = mapped_column(default="")
    state: Mapped[State] = mapped_column(Text, default="needs-boxes")
    scored: Mapped[bool] = mapped_column(default=False)
    awaiting_pathology: Mapped[bool] = mapped_column(default=False)
    disagree: Mapped[bool] = mapped_column(default=False)

    images: Mapped[list["Image"]] = relationship(order_by="Image.position")
    lesions: Mapped[list["Lesion"]] = relationship(back_populates="case", order_by="Lesion.number")

    @property
    def simulated(self) -> bool:
        return self.origin == "sample"

    @property
    def active_lesions(self) -> list["Lesion"]:
        return [lesion for lesion in self.lesions if lesion.withdrawn_at is None]


class Image(Base):
    """A file as it arrived."""

    __tablename__ = "images"
    __table_args__ = (UniqueConstraint("case_id", "position"),)

    id: Mapped[Id]
    case_id: Mapped[str] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"))
    position: Mapped[int]
    created_at: Mapped[Created]
    name: Mapped[str]
    sha256: Mapped[str] = mapped_column(index=True)
    """Names the file in the image store."""
    size: Mapped[int] = mapped_column(BigInteger)
    media_type: Mapped[str]
    width: Mapped[int]
    height: Mapped[int]
    frame_count: Mapped[int]
    patient_id: Mapped[str | None]
    """As the file states it, which stays true when the case is moved to another patient."""
    issuer: Mapped[str] = mapped_column(default="")
    instance_uid: Mapped[str | None]
    side: Mapped[str | None]


class DeletedFile(Base):
    """Tells an upload of the same bytes, under way at that moment, to store them again."""

    __tablename__ = "deleted_files"

    digest: Mapped[str] = mapped_column(primary_key=True)


class Lesion(Base):
    __tablename__ = "lesions"

    id: Mapped[Id]
    case_id: Mapped[CaseId]
    number: Mapped[int]
    created_at: Mapped[Created]
    kind: Mapped[LesionKind] = mapped_column(Text, default="mass")
    side: Mapped[Side | None] = mapped_column(Text)
    clock: Mapped[int | None]
    distance_cm: Mapped[float | None]
    """From the nipple."""
    tracking_uid: Mapped[str | None]
    first_scored_at: Mapped[datetime | None]
    """Until then there is no answer to give away."""
    withdrawn_at: Mapped[datetime | None]

    case: Mapped[Case] = relationship(back_populates="lesions")
    opinions: Mapped[list["Opinion"]] = relationship(order_by="Opinion.created_at")
    readings: Mapped[list["Reading"]] = relationship(order_by="Reading.created_at")
    outcomes: Mapped[list["Outcome"]] = relationship(order_by="Outcome.created_at")

    @property
    def label(self) -> str:
        return f"lesion {self.number}"

    @property
    def opinion(self) -> "Opinion":
        return next(opinion for opinion in self.opinions if opinion.current)

    @property
    def outcome(self) -> "Outcome | None":
        return next((outcome for outcome in self.outcomes if outcome.current), None)


class Opinion(Base):
    __tablename__ = "opinions"

    id: Mapped[Id]
    lesion_id: Mapped[LesionId]
    current: Mapped[bool] = mapped_column(default=True)
    """Each lesion has exactly one current opinion."""
    created_at: Mapped[Created]
    created_by: Mapped[str]
    bundle: Mapped[str]
    status: Mapped[Literal["scored", "declined"]] = mapped_column(Text)
    reason: Mapped[str | None]
    probability: Mapped[float | None]
    score: Mapped[float | None]
    """The logit before calibration."""
    call: Mapped[Call | None] = mapped_column(Text)
    category: Mapped[Category | None] = mapped_column(Text)
    uncertain: Mapped[bool | None]
    rule_out_threshold: Mapped[float | None]
    suspicious_threshold: Mapped[float | None]
    members: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)
    descriptors: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)

    planes: Mapped[list["Plane"]] = relationship(order_by="Plane.position")


class Plane(Base):
    """A box that an opinion was made from, and what was found in it."""

    __tablename__ = "planes"

    id: Mapped[Id]
    opinion_id: Mapped[str] = mapped_column(
        ForeignKey("opinions.id", ondelete="CASCADE"), index=True
    )
    position: Mapped[int]
    image_id: Mapped[str] = mapped_column(ForeignKey("images.id", ondelete="CASCADE"), index=True)
    frame: Mapped[int]
    x: Mapped[int]
    y: Mapped[int]
    width: Mapped[int]
    height: Mapped[int]
    view: Mapped[str | None]
    """The user's name for the plane, such as transverse."""
    mm_across: Mapped[float | None]
    mm_down: Mapped[float | None]
    scale_from: Mapped[Literal["file", "user"] | None] = mapped_column(Text)
    probability: Mapped[float | None]
    outline: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    """The fields of the engine's Outline."""

    image: Mapped[Image] = relationship()
    maps: Mapped[list["SaliencyMap"]] = relationship(order_by="desc(SaliencyMap.method)")

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.width, self.height)


class SaliencyMap(Base):
    """The engine's small grid. Overlays are drawn from it on request."""

    __tablename__ = "saliency_maps"

    plane_id: Mapped[str] = mapped_column(
        ForeignKey("planes.id", ondelete="CASCADE"), primary_key=True
    )
    method: Mapped[SaliencyMethod] = mapped_column(Text, primary_key=True)
    explains: Mapped[Label] = mapped_column(Text)
    region: Mapped[str]
    rows: Mapped[int]
    heat: Mapped[bytes]
    maps_kept: Mapped[int]
    maps_total: Mapped[int]

    def saliency(self) -> Saliency:
        return saliency_of(self)


def saliency_of(row: SaliencyMap | AnyRow) -> Saliency:
    heat = np.frombuffer(row.heat, np.uint8).reshape(row.rows, -1)
    region = Box.parse(row.region)
    return Saliency(row.method, row.explains, region, heat, row.maps_kept, row.maps_total)


class Reading(Base):
    __tablename__ = "readings"

    id: Mapped[Id]
    lesion_id: Mapped[LesionId]
    opinion_id: Mapped[str] = mapped_column(
        ForeignKey("opinions.id", ondelete="CASCADE"), index=True
    )
    """The opinion that was current then."""
    reader_id: Mapped[UserId]
    reader: Mapped[str]
    created_at: Mapped[Created]
    birads: Mapped[Birads] = mapped_column(Text)
    comment: Mapped[str] = mapped_column(default="")
    reason: Mapped[str] = mapped_column(default="")
    descriptors: Mapped[dict[str, str]] = mapped_column(JSON, default=dict)
    signed: Mapped[bool]
    unaided: Mapped[bool]
    """Made before the reader could have seen an opinion on this lesion."""


class Outcome(Base):
    __tablename__ = "outcomes"

    id: Mapped[Id]
    lesion_id: Mapped[LesionId]
    current: Mapped[bool] = mapped_column(default=True)
    created_at: Mapped[Created]
    recorded_by: Mapped[str]
    result: Mapped[Result] = mapped_column(Text)
    diagnosis: Mapped[str] = mapped_column(default="")
    basis: Mapped[Basis | None] = mapped_column(Text)


class Exposure(Base):
    """When a reader could first have seen an opinion on a lesion."""

    __tablename__ = "exposures"
    __table_args__ = (Index(None, "reader_id", "case_id"),)

    lesion_id: Mapped[str] = mapped_column(
        ForeignKey("lesions.id", ondelete="CASCADE"), primary_key=True
    )
    reader_id: Mapped[str] = mapped_column(primary_key=True)
    """A user's id, or EVERYONE once the opinion has gone to the PACS."""
    case_id: Mapped[str]
    """The lesion's, repeated for the worklist's speed."""
    channel: Mapped[Channel] = mapped_column(Text)
    created_at: Mapped[Created]


class Access(Base):
    """A line of the access log. It outlives an erased case, so it has no foreign key."""

    __tablename__ = "access_log"
    __table_args__ = (Index(None, "created_at", "id"), Index(None, "user_name", "created_at", "id"))

    id: Mapped[Id]
    created_at: Mapped[Created]
    user_name: Mapped[str]
    action: Mapped[str]
    case_id: Mapped[str | None] = mapped_column(index=True)
    detail: Mapped[str] = mapped_column(default="")


class Receipt(Base):
    """What a request with an Idempotency-Key made."""

    __tablename__ = "receipts"

    user_id: Mapped[str] = mapped_column(ForeignKey("users.id"), primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]
    case_id: Mapped[CaseId | None]
    made_id: Mapped[str]


class Webhook(Base):
    __tablename__ = "webhooks"

    id: Mapped[Id]
    created_at: Mapped[Created]
    url: Mapped[str]
    events: Mapped[list[str]] = mapped_column(JSON)
    secret: Mapped[str]
    """Kept whole, unlike other secrets, because signing needs it."""


class Choice(Base):
    """Something that an administrator chose for every replica, such as the active bundle."""

    __tablename__ = "choices"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[str]

"""Connections, what came in over them, and what goes out."""

from typing import Annotated, Any, Literal

from sqlalchemy import JSON, ForeignKey, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from sonopinion.cases.tables import Lesion, Opinion, Reading
from sonopinion.database import Base, Created, Id

Protocol = Literal["dimse", "dicomweb"]
When = Literal["never", "signed", "at-once"]
ObjectKind = Literal["report", "capture", "presentation-state"]


def _owner(table: str) -> Any:
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), index=True)


ConnectionId = Annotated[str, _owner("pacs_connections")]


class Connection(Base):
    __tablename__ = "pacs_connections"

    id: Mapped[Id]
    created_at: Mapped[Created]
    name: Mapped[str] = mapped_column(unique=True)
    protocol: Mapped[Protocol] = mapped_column(Text)
    ae_title: Mapped[str | None]
    host: Mapped[str | None]
    port: Mapped[int | None]
    url: Mapped[str | None]
    username: Mapped[str | None]
    secret: Mapped[str | None]
    """The password that goes with `username`, or else a bearer token."""
    tls: Mapped[bool]
    ca_certificate: Mapped[str | None]
    """PEM. The peer's certificate must be this one, or be signed by it."""
    may_send: Mapped[bool]
    may_query: Mapped[bool]
    results: Mapped[When] = mapped_column(Text)


class Marking(Base):
    """The labelled shapes of one presentation state or report. It may come before its images."""

    __tablename__ = "pacs_markings"

    instance_uid: Mapped[str] = mapped_column(primary_key=True)
    study_uid: Mapped[str] = mapped_column(index=True)
    case_id: Mapped[str | None] = _owner("cases")
    created_at: Mapped[Created]
    drawn_at: Mapped[str]
    """The object's own date and time, as DICOM writes them."""
    shapes: Mapped[list[dict[str, Any]]] = mapped_column(JSON)


class Pull(Base):
    __tablename__ = "pacs_pulls"

    id: Mapped[Id]
    created_at: Mapped[Created]
    connection_id: Mapped[ConnectionId]
    study_uid: Mapped[str]
    case_id: Mapped[str | None] = _owner("cases")


class Result(Base):
    """A version of what is said about a lesion. Each replaces the one before."""

    __tablename__ = "pacs_results"
    __table_args__ = (UniqueConstraint("lesion_id", "number"),)

    id: Mapped[Id]
    created_at: Mapped[Created]
    lesion_id: Mapped[str] = mapped_column(ForeignKey("lesions.id", ondelete="CASCADE"))
    number: Mapped[int]
    opinion_id: Mapped[str] = _owner("opinions")
    reading_id: Mapped[str | None] = _owner("readings")
    """The latest signed reading of that opinion. Without one, the result is unverified."""
    position: Mapped[str]
    """Where in the breast the lesion was said to be, in words."""

    lesion: Mapped[Lesion] = relationship()
    opinion: Mapped[Opinion] = relationship()
    reading: Mapped[Reading | None] = relationship()


class ResultObject(Base):
    """Kept as first written, so that one SOP Instance UID always means the same bytes."""

    __tablename__ = "pacs_objects"

    result_id: Mapped[str] = mapped_column(
        ForeignKey("pacs_results.id", ondelete="CASCADE"), primary_key=True
    )
    kind: Mapped[ObjectKind] = mapped_column(Text, primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    compressed: Mapped[bytes]


class Delivery(Base):
    """A result that is owed to a destination. Its job holds its state."""

    __tablename__ = "pacs_deliveries"

    id: Mapped[Id]
    created_at: Mapped[Created]
    result_id: Mapped[str] = _owner("pacs_results")
    connection_id: Mapped[ConnectionId]

    result: Mapped[Result] = relationship()
    connection: Mapped[Connection] = relationship()

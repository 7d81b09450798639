"""A study's lesions are cases of origin "study". Their truth and readings are kept only here."""

from datetime import datetime
from typing import Annotated, Literal

from sqlalchemy import ForeignKey, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from sonopinion.accounts.tables import User
from sonopinion.cases.tables import Opinion
from sonopinion.database import Base, Created, Id

Experience = Literal["experienced", "less experienced"]
StudyBirads = Literal["1", "2", "3", "4A", "4B", "4C", "5"]

StudyId = Annotated[str, mapped_column(ForeignKey("studies.id", ondelete="CASCADE"))]


class Study(Base):
    __tablename__ = "studies"

    id: Mapped[Id]
    created_at: Mapped[Created]
    created_by: Mapped[str]
    name: Mapped[str]
    gap_days: Mapped[int]
    """Between a reader's last unaided reading and the aided round. With 0, there are no rounds."""
    size: Mapped[int]
    """Lesions in the imported table."""
    archive_sha256: Mapped[str | None]
    """The uploaded ZIP, until every lesion in it has been imported."""
    closed_at: Mapped[datetime | None]

    readers: Mapped[list["StudyReader"]] = relationship(cascade="all, delete-orphan")


class StudyReader(Base):
    __tablename__ = "study_readers"

    study_id: Mapped[StudyId] = mapped_column(primary_key=True)
    user_id: Mapped[str] = mapped_column(ForeignKey("users.id"), primary_key=True)
    experience: Mapped[Experience | None] = mapped_column(Text)

    user: Mapped[User] = relationship(lazy="joined")


class StudyLesion(Base):
    __tablename__ = "study_lesions"
    __table_args__ = (UniqueConstraint("study_id", "name"),)

    id: Mapped[Id]
    study_id: Mapped[StudyId]
    opinion_id: Mapped[str] = mapped_column(
        ForeignKey("opinions.id", ondelete="CASCADE"), index=True
    )
    """The one that every reader is shown, whatever bundle comes later."""
    name: Mapped[str]
    """As in the table. It may give the truth away, so readers never get it."""
    patient: Mapped[str]
    malignant: Mapped[bool]
    original_birads: Mapped[StudyBirads | None] = mapped_column(Text)
    """What the lesion was given in the clinic."""
    in_training: Mapped[bool]
    """The bundle learned from one of its images."""

    opinion: Mapped[Opinion] = relationship()


class StudyReading(Base):
    __tablename__ = "study_readings"

    lesion_id: Mapped[str] = mapped_column(
        ForeignKey("study_lesions.id", ondelete="CASCADE"), primary_key=True
    )
    reader_id: Mapped[str] = mapped_column(ForeignKey("users.id"), primary_key=True)
    unaided: Mapped[StudyBirads] = mapped_column(Text)
    unaided_at: Mapped[Created]
    aided: Mapped[StudyBirads | None] = mapped_column(Text)
    aided_at: Mapped[datetime | None]

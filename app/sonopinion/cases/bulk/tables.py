"""A batch is a lesion table on its way to becoming cases."""

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from sonopinion.accounts.tables import User
from sonopinion.database import Base, Created, Id


class Batch(Base):
    __tablename__ = "batches"

    id: Mapped[Id]
    created_at: Mapped[Created]
    created_by_id: Mapped[str] = mapped_column(ForeignKey("users.id"))

    created_by: Mapped[User] = relationship()


class BatchLesion(Base):
    """It waits until it has either a lesion or an error. Erasing its case takes it too."""

    __tablename__ = "batch_lesions"
    __table_args__ = (Index(None, "batch_id", "position"),)

    id: Mapped[Id]
    batch_id: Mapped[str] = mapped_column(ForeignKey("batches.id", ondelete="CASCADE"))
    position: Mapped[int]
    name: Mapped[str]
    """As the table calls it."""
    patient_id: Mapped[str | None]
    """Only while it waits."""
    lesion_id: Mapped[str | None] = mapped_column(
        ForeignKey("lesions.id", ondelete="CASCADE"), index=True
    )
    error: Mapped[str | None]

    batch: Mapped[Batch] = relationship()
    planes: Mapped[list["BatchPlane"]] = relationship(
        order_by="BatchPlane.position", cascade="all, delete-orphan"
    )


class BatchPlane(Base):
    """A row of the table, kept only while its lesion waits."""

    __tablename__ = "batch_planes"

    batch_lesion_id: Mapped[str] = mapped_column(
        ForeignKey("batch_lesions.id", ondelete="CASCADE"), primary_key=True
    )
    position: Mapped[int] = mapped_column(primary_key=True)
    file_name: Mapped[str]
    sha256: Mapped[str] = mapped_column(index=True)
    box: Mapped[str]
    frame: Mapped[int]
    view: Mapped[str | None]
    mm_per_pixel: Mapped[float | None]

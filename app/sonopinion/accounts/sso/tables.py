"""People whom the provider vouched for, and whom no administrator has let in yet."""

from sqlalchemy.orm import Mapped, mapped_column

from sonopinion.database import Base, Created, Id


class Applicant(Base):
    __tablename__ = "sso_applicants"

    id: Mapped[Id]
    subject: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    """As the provider gives it, as is the email. People can often edit both."""
    email: Mapped[str]
    last_tried_at: Mapped[Created]

    @property
    def code(self) -> str:
        """Shown only to the applicant and to administrators, who can thus tell namesakes apart."""
        return self.id[:8].upper()

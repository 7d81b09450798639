"""Users and their credentials. No secret is stored, only its hash."""

from datetime import datetime
from typing import Annotated

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from sonopinion.accounts.roles import Caller, Role
from sonopinion.database import Base, Created, Id

UserId = Annotated[str, mapped_column(ForeignKey("users.id"), index=True)]


class User(Base):
    """Never deleted, since readings carry the name. A user who leaves is disabled."""

    __tablename__ = "users"

    id: Mapped[Id]
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    """The name without letter case."""
    role: Mapped[Role] = mapped_column(Text)
    role_changed_at: Mapped[datetime | None]
    password_hash: Mapped[str | None]
    oidc_subject: Mapped[str | None] = mapped_column(unique=True)
    disabled: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Created]

    @property
    def has_password(self) -> bool:
        return self.password_hash is not None

    @property
    def caller(self) -> Caller:
        return Caller(self.id, self.name, self.role, self.role_changed_at)


CALLER_COLUMNS = (User.id, User.name, User.role, User.role_changed_at)


class Login(Base):
    __tablename__ = "logins"

    secret_hash: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[UserId]
    created_at: Mapped[Created]
    last_used_at: Mapped[Created]


class Token(Base):
    __tablename__ = "tokens"

    id: Mapped[Id]
    secret_hash: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[UserId]
    label: Mapped[str]
    created_at: Mapped[Created]
    last_used_at: Mapped[datetime | None]
    revoked_at: Mapped[datetime | None]

    user: Mapped[User] = relationship(lazy="joined")


class PasswordLink(Base):
    __tablename__ = "password_links"

    secret_hash: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[str | None] = mapped_column(ForeignKey("users.id"))
    """None in the link that creates the first administrator."""
    expires_at: Mapped[datetime]


class LoginAttempt(Base):
    """A password tried and not, so far, found right."""

    __tablename__ = "login_attempts"

    id: Mapped[Id]
    name_hash: Mapped[str] = mapped_column(index=True)
    """Hashed because people type passwords into the name field."""
    address: Mapped[str] = mapped_column(index=True)
    created_at: Mapped[Created] = mapped_column(index=True)

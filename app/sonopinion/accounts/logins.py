"""Browsers' logins. They are rows, so any replica knows them and they can be ended."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.accounts.secret import hashed, new_secret
from sonopinion.accounts.tables import CALLER_COLUMNS, Login, User
from sonopinion.database import Database, now
from sonopinion.errors import UnauthenticatedError, UnavailableError
from sonopinion.settings import LONGEST_LOGIN_HOURS, Settings

_LOGIN = (
    select(Login.created_at, Login.last_used_at, *CALLER_COLUMNS)
    .join(User)
    .where(Login.secret_hash == bindparam("hash"), ~User.disabled)
)


def open_login(session: Session, user: User) -> str:
    """The secret for the browser's cookie."""
    if user.disabled:
        raise UnauthenticatedError("this account is disabled")
    expired = Login.created_at < now() - timedelta(hours=LONGEST_LOGIN_HOURS)
    session.execute(delete(Login).where(Login.user_id == user.id, expired))
    secret = new_secret()
    session.add(Login(secret_hash=hashed(secret), user_id=user.id))
    return secret


def close_login(session: Session, secret: str) -> None:
    session.execute(delete(Login).where(Login.secret_hash == hashed(secret)))


def caller_with_login(
    database: Database, settings: Settings, secret: str, *, active: bool
) -> Caller | None:
    """`active` is false for a page's own polling, which must not hold off the idle time-out."""
    secret_hash = hashed(secret)
    found = database.first(_LOGIN, hash=secret_hash)
    if found is None:
        return None
    created_at, last_used_at, *user = found
    idle = now() - last_used_at
    idle_limit = timedelta(minutes=settings.idle_minutes)
    if idle > idle_limit or now() - created_at > timedelta(hours=settings.login_hours):
        return None
    if active and idle > idle_limit / 60:  # noting every use would add a commit to every call
        with suppress(UnavailableError), database.write() as session:
            session.execute(
                update(Login).where(Login.secret_hash == secret_hash).values(last_used_at=now())
            )
    return Caller(*user)


def csrf_token_of(secret: str) -> str:
    """What a page must send back. Another site can neither read nor work it out."""
    return hashed(f"csrf:{secret}")

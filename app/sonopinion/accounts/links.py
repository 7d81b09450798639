"""One-time links for setting a password, so that nobody ever chooses another's."""

from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sonopinion.accounts.passwords import hash_password, set_password
from sonopinion.accounts.secret import hashed, new_secret
from sonopinion.accounts.tables import PasswordLink, User
from sonopinion.accounts.users import add_user, administrators, get_user
from sonopinion.database import Database, now, take_turn
from sonopinion.errors import ConflictError, InvalidInputError, UnauthenticatedError

LIFETIME = timedelta(hours=72)


def password_link(session: Session, user: User, base_url: str) -> str:
    """A link for the user, in place of any earlier one."""
    if user.disabled:
        raise ConflictError(f"{user.name} is disabled")
    session.execute(delete(PasswordLink).where(PasswordLink.user_id == user.id))
    # Browsers don't send what follows "#", so the secret reaches no proxy's log.
    return f"{base_url}/welcome#{_issue(session, user.id)}"


def first_administrator_link(session: Session, base_url: str) -> str | None:
    """A link that creates an administrator, as long as there is none."""
    if administrators(session):
        return None
    return f"{base_url}/welcome?first=1#{_issue(session, None)}"


def redeem_link(database: Database, *, secret: str, password: str, name: str | None) -> User:
    with database.read() as session:
        _valid_link(session, secret)  # before the costly hash, since anyone can call this
    password_hash = hash_password(password)
    with database.write() as session:
        take_turn(session, "users")
        link = _valid_link(session, secret)
        if link.user_id is not None:
            user = get_user(session, link.user_id)
        elif name:
            user = add_user(session, name=name, role="admin")
        else:
            raise InvalidInputError("give a name for the administrator")
        set_password(session, user, password_hash)
        session.execute(delete(PasswordLink).where(PasswordLink.user_id == link.user_id))
    return user


def _issue(session: Session, user_id: str | None) -> str:
    secret = new_secret()
    expires_at = now() + LIFETIME
    session.add(PasswordLink(secret_hash=hashed(secret), user_id=user_id, expires_at=expires_at))
    return secret


def _valid_link(session: Session, secret: str) -> PasswordLink:
    link = session.scalar(
        select(PasswordLink).where(
            PasswordLink.secret_hash == hashed(secret), PasswordLink.expires_at > now()
        )
    )
    if link is None or (link.user_id is None and administrators(session)):
        raise UnauthenticatedError("this link was used or has expired; ask for a new one")
    return link

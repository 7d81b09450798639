"""Adding users and changing what they may do."""

import unicodedata

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Role
from sonopinion.accounts.tables import Login, PasswordLink, User
from sonopinion.database import now, take_turn
from sonopinion.errors import ConflictError, InvalidInputError, NotFoundError

MAX_NAME_LENGTH = 100


def name_key(name: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(name.split())).casefold()


def add_user(session: Session, *, name: str, role: Role) -> User:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise InvalidInputError(f"a user's name must be 1 to {MAX_NAME_LENGTH} visible characters")
    take_turn(session, "users")
    if find_user(session, name):
        raise ConflictError(f"there is already a user named {name}")
    user = User(name=name, name_key=name_key(name), role=role)
    session.add(user)
    session.flush()
    return user


def find_user(session: Session, name: str) -> User | None:
    return session.scalar(select(User).where(User.name_key == name_key(name)))


def user_named(session: Session, name: str) -> User:
    user = find_user(session, name)
    if user is None:
        raise NotFoundError(f"there is no user named {name}; add the user first")
    return user


def get_user(session: Session, user_id: str) -> User:
    user = session.get(User, user_id)
    if user is None:
        raise NotFoundError("there is no such user")
    return user


def list_users(session: Session) -> list[User]:
    return list(session.scalars(select(User).order_by(User.name_key)))


def administrators(session: Session) -> list[User]:
    return list(session.scalars(select(User).where(User.role == "admin", ~User.disabled)))


def change_user(
    session: Session, user: User, *, role: Role | None = None, disabled: bool | None = None
) -> None:
    take_turn(session, "users")
    steps_down = disabled or role not in (None, "admin")
    if steps_down and administrators(session) == [user]:
        raise ConflictError(f"{user.name} is the only administrator; add another first")
    if role is not None and role != user.role:
        user.role = role
        user.role_changed_at = now()
    if disabled is not None:
        user.disabled = disabled
    if disabled:
        end_logins(session, user)
        session.execute(delete(PasswordLink).where(PasswordLink.user_id == user.id))


def end_logins(session: Session, user: User) -> None:
    session.execute(delete(Login).where(Login.user_id == user.id))

"""Which account an identity opens. An administrator ties the two; a name or email never does."""

from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from sonopinion.accounts.sso.tables import Applicant
from sonopinion.accounts.tables import User
from sonopinion.accounts.users import end_logins
from sonopinion.database import now, take_turn
from sonopinion.errors import ConflictError, InvalidInputError, NotFoundError

_KEPT = timedelta(days=30)


def user_or_applicant(session: Session, *, subject: str, name: str, email: str) -> User | Applicant:
    take_turn(session, "users")
    if user := session.scalar(select(User).where(User.oidc_subject == subject)):
        return user
    session.execute(delete(Applicant).where(Applicant.last_tried_at < now() - _KEPT))
    applicant = session.scalar(select(Applicant).where(Applicant.subject == subject))
    applicant = applicant or Applicant(subject=subject)
    applicant.name, applicant.email, applicant.last_tried_at = name, email, now()
    session.add(applicant)
    session.flush()
    return applicant


def list_applicants(session: Session) -> list[Applicant]:
    recent = select(Applicant).where(Applicant.last_tried_at >= now() - _KEPT)
    return list(session.scalars(recent.order_by(Applicant.last_tried_at.desc())))


def get_applicant(session: Session, applicant_id: str) -> Applicant:
    take_turn(session, "users")
    applicant = session.get(Applicant, applicant_id)
    if applicant is None:
        raise NotFoundError("there is no such request")
    return applicant


def admit(session: Session, applicant: Applicant, user: User) -> None:
    if user.role == "integration":
        raise InvalidInputError("an integration uses tokens, and can't log in")
    if user.oidc_subject is not None:
        raise ConflictError(f"{user.name} already has single sign-on; unlink that first")
    user.oidc_subject = applicant.subject
    session.delete(applicant)


def linked_users(session: Session) -> list[User]:
    query = select(User).where(User.oidc_subject.is_not(None)).order_by(User.name_key)
    return list(session.scalars(query))


def unlink(session: Session, user: User) -> None:
    user.oidc_subject = None
    end_logins(session, user)

"""Slows the guessing of passwords, across replicas, without locking their owners out.

Only the last minute's failures count, and a refused attempt isn't one. Failures from elsewhere
never stop the first try from an address.
"""

from datetime import timedelta

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from sonopinion.accounts.secret import hashed
from sonopinion.accounts.tables import LoginAttempt
from sonopinion.accounts.users import name_key
from sonopinion.database import now, take_turn
from sonopinion.errors import SonopinionError

WINDOW = timedelta(minutes=1)
PER_NAME_AND_ADDRESS = 5
PER_NAME = 20
PER_ADDRESS = 30


class ThrottledError(SonopinionError):
    """Too many wrong passwords were tried in the last WINDOW."""


def count_attempt(session: Session, *, name: str, address: str) -> None:
    """Count an attempt before its password is checked, so that parallel guesses count too."""
    take_turn(session, "login attempts")
    session.execute(delete(LoginAttempt).where(LoginAttempt.created_at < now() - WINDOW))
    name_hash = hashed(name_key(name))
    recent = session.scalars(
        select(LoginAttempt).where(
            or_(LoginAttempt.name_hash == name_hash, LoginAttempt.address == address)
        )
    ).all()
    for_name = {attempt for attempt in recent if attempt.name_hash == name_hash}
    from_address = {attempt for attempt in recent if attempt.address == address}
    allowed_here = PER_NAME_AND_ADDRESS if len(for_name) < PER_NAME else 1
    if len(for_name & from_address) >= allowed_here or len(from_address) >= PER_ADDRESS:
        raise ThrottledError("too many wrong passwords; try again in a minute")
    session.add(LoginAttempt(name_hash=name_hash, address=address))


def forgive_attempts(session: Session, *, name: str, address: str) -> None:
    session.execute(
        delete(LoginAttempt).where(
            LoginAttempt.name_hash == hashed(name_key(name)), LoginAttempt.address == address
        )
    )

"""API tokens. Each acts as its user."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.accounts.secret import hashed, new_secret
from sonopinion.accounts.tables import CALLER_COLUMNS, Token, User
from sonopinion.database import Database, now
from sonopinion.errors import ConflictError, NotFoundError, UnavailableError

# Noting every use would add a commit to every call.
_NOTE_USE_EVERY = timedelta(minutes=10)

_VALID_TOKEN = (
    select(Token.last_used_at, *CALLER_COLUMNS)
    .join(User)
    .where(Token.secret_hash == bindparam("hash"), Token.revoked_at.is_(None), ~User.disabled)
)


def create_token(session: Session, user: User, *, label: str = "") -> tuple[Token, str]:
    """The token's row, and its secret, which can't be had again."""
    if user.disabled:
        raise ConflictError(f"{user.name} is disabled")
    secret = new_secret("sono_")
    token = Token(secret_hash=hashed(secret), user=user, label=label)
    session.add(token)
    session.flush()
    return token, secret


def list_tokens(session: Session) -> list[Token]:
    return list(session.scalars(select(Token).order_by(Token.created_at)))


def revoke_token(session: Session, token_id: str) -> Token:
    token = session.get(Token, token_id)
    if token is None:
        raise NotFoundError("there is no such token")
    token.revoked_at = token.revoked_at or now()
    return token


def caller_with_token(database: Database, secret: str) -> Caller | None:
    secret_hash = hashed(secret)
    found = database.first(_VALID_TOKEN, hash=secret_hash)
    if found is None:
        return None
    last_used_at, *user = found
    if last_used_at is None or now() - last_used_at > _NOTE_USE_EVERY:
        with suppress(UnavailableError), database.write() as session:
            session.execute(
                update(Token).where(Token.secret_hash == secret_hash).values(last_used_at=now())
            )
    return Caller(*user)

"""Setting and checking passwords."""

import hmac
import threading
import unicodedata

from pwdlib import PasswordHash
from sqlalchemy.orm import Session

from sonopinion.accounts import throttle
from sonopinion.accounts.tables import User
from sonopinion.accounts.users import end_logins, find_user
from sonopinion.database import Database
from sonopinion.errors import InvalidInputError, UnauthenticatedError

MIN_LENGTH = 12

_ARGON2 = PasswordHash.recommended()
_HASHING = threading.Semaphore(2)  # each hash takes 64 MB


def hash_password(password: str) -> str:
    if len(password) < MIN_LENGTH:
        raise InvalidInputError(f"a password needs at least {MIN_LENGTH} characters")
    with _HASHING:
        return _ARGON2.hash(unicodedata.normalize("NFKC", password))


def set_password(session: Session, user: User, password_hash: str) -> None:
    user.password_hash = password_hash
    end_logins(session, user)


def check_password(
    database: Database, *, name: str, password: str, address: str, browser: str = ""
) -> User:
    """The user, if the password is theirs. `browser` is the mark that an earlier login left."""
    with database.write() as session:
        user = find_user(session, name)
        if user and user.password_hash and _is_marked(browser, user):
            # Its own allowance, which someone who shares the address can't use up.
            address = f"browser of {user.id}"
        throttle.count_attempt(session, name=name, address=address)
    right = _matches(password, user.password_hash if user else None)
    if user is None or user.disabled or not right:
        raise UnauthenticatedError("the name or password is wrong")
    with database.write() as session:
        throttle.forgive_attempts(session, name=name, address=address)
    return user


def browser_mark(user: User) -> str:
    """Shows that a browser has logged in with the user's present password. It grants nothing."""
    return hmac.new(str(user.password_hash).encode(), user.id.encode(), "sha256").hexdigest()


def _is_marked(browser: str, user: User) -> bool:
    return hmac.compare_digest(browser.encode(), browser_mark(user).encode())


def _matches(password: str, password_hash: str | None) -> bool:
    password = unicodedata.normalize("NFKC", password)
    with _HASHING:
        if password_hash is None:
            _ARGON2.hash(password)  # takes as long, so the time doesn't tell which names exist
            return False
        return _ARGON2.verify(password, password_hash)

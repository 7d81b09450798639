"""Users and their tokens."""

from datetime import datetime

from fastapi import APIRouter, Request
from pydantic import Field

from sonopinion.accounts import links, tables, tokens, users
from sonopinion.accounts.roles import Role
from sonopinion.cases.access_log import log_access
from sonopinion.web.api.fields import PREFIX, Body, Items, Line, Reply
from sonopinion.web.dependencies import Admin, ServiceDep, base_url

router = APIRouter(prefix=PREFIX, tags=["Users and tokens"])


class NewUser(Body):
    name: Line = Field(examples=["reader1"])
    role: Role = Field(examples=["radiologist"])


class UserChange(Body):
    role: Role | None = None
    disabled: bool | None = None
    """A disabled user can't log in, and their tokens stop working."""


class User(Reply):
    id: str
    name: str = Field(examples=["reader1"])
    role: Role
    disabled: bool = Field(examples=[False])
    has_password: bool
    created_at: datetime


class Link(Reply):
    link: str = Field(examples=["https://sonopinion.example/welcome#Zm9v…"])
    """Sets the user's password, once."""


class AddedUser(Link, User):
    pass


class NewToken(Body):
    user: Line = Field(examples=["ris"])
    """The name of the user whom the token acts as."""
    label: Line = ""


class Token(Reply):
    id: str
    user: str = Field(examples=["ris"])
    label: str
    created_at: datetime
    last_used_at: datetime | None
    """To within ten minutes."""
    revoked_at: datetime | None


class CreatedToken(Token):
    token: str = Field(examples=["sono_Zm9v…"])
    """Shown only now."""


@router.get("/users")
def list_users(service: ServiceDep, _: Admin) -> Items[User]:
    """Every user, by name."""
    with service.database.read() as session:
        return Items(items=[User.model_validate(user) for user in users.list_users(session)])


@router.post("/users", status_code=201)
def add_user(body: NewUser, request: Request, service: ServiceDep, caller: Admin) -> AddedUser:
    """Add a user, and make the link with which they set their password."""
    with service.database.write() as session:
        user = users.add_user(session, name=body.name, role=body.role)
        link = links.password_link(session, user, base_url(request))
        log_access(session, by=caller, action="added user", detail=f"{user.name} as {user.role}")
    return AddedUser(**dict(User.model_validate(user)), link=link)


@router.patch("/users/{user_id}")
def change_user(user_id: str, body: UserChange, service: ServiceDep, caller: Admin) -> User:
    """Change a user's role, or disable or enable them."""
    with service.database.write() as session:
        user = users.get_user(session, user_id)
        users.change_user(session, user, role=body.role, disabled=body.disabled)
        detail = f"{user.name} to {'disabled' if user.disabled else user.role}"
        log_access(session, by=caller, action="changed user", detail=detail)
    return User.model_validate(user)


@router.post("/users/{user_id}/link")
def make_link(user_id: str, request: Request, service: ServiceDep, caller: Admin) -> Link:
    """Make a new one-time link, for a forgotten password."""
    with service.database.write() as session:
        user = users.get_user(session, user_id)
        log_access(session, by=caller, action="made password link", detail=user.name)
        return Link(link=links.password_link(session, user, base_url(request)))


@router.delete("/users/{user_id}/logins", status_code=204)
def end_logins(user_id: str, service: ServiceDep, caller: Admin) -> None:
    """Log a user out of every browser."""
    with service.database.write() as session:
        user = users.get_user(session, user_id)
        users.end_logins(session, user)
        log_access(session, by=caller, action="ended logins", detail=user.name)


@router.get("/tokens")
def list_tokens(service: ServiceDep, _: Admin) -> Items[Token]:
    """Every token, without its secret."""
    with service.database.read() as session:
        return Items(items=[_token(token) for token in tokens.list_tokens(session)])


@router.post("/tokens", status_code=201)
def create_token(body: NewToken, service: ServiceDep, caller: Admin) -> CreatedToken:
    """Make a token that acts as a user."""
    with service.database.write() as session:
        user = users.user_named(session, body.user)
        token, secret = tokens.create_token(session, user, label=body.label)
        log_access(session, by=caller, action="created token", detail=user.name)
    return CreatedToken(**dict(_token(token)), token=secret)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_token(token_id: str, service: ServiceDep, caller: Admin) -> None:
    """Stop a token from working, on every replica at once."""
    with service.database.write() as session:
        token = tokens.revoke_token(session, token_id)
        log_access(session, by=caller, action="revoked token", detail=token.user.name)


def _token(token: tables.Token) -> Token:
    return Token(
        id=token.id,
        user=token.user.name,
        label=token.label,
        created_at=token.created_at,
        last_used_at=token.last_used_at,
        revoked_at=token.revoked_at,
    )

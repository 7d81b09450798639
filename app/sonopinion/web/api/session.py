"""Logging in and out from a browser."""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import Field, StringConstraints

from sonopinion.accounts import links, logins, passwords
from sonopinion.accounts.roles import Role
from sonopinion.accounts.tables import User
from sonopinion.accounts.users import get_user
from sonopinion.cases.access_log import log_access
from sonopinion.cases.service import Service
from sonopinion.errors import ForbiddenError, UnauthenticatedError
from sonopinion.web import cookies
from sonopinion.web.api.fields import PREFIX, Body, Line, Reply
from sonopinion.web.dependencies import AnyCaller, ServiceDep, csrf_token

router = APIRouter(prefix=PREFIX, tags=["Logins"])

Password = Annotated[str, StringConstraints(strip_whitespace=False, max_length=1000)]


class Credentials(Body):
    name: Line = Field(examples=["reader1"])
    password: Password


class FirstPassword(Body):
    token: Line
    """What follows `#` in the one-time link."""
    password: Password
    name: Line | None = None
    """Only for the link that creates the first administrator."""


class PasswordChange(Body):
    current: Password
    password: Password


class Me(Reply):
    id: str
    name: str = Field(examples=["reader1"])
    role: Role


class Login(Reply):
    user: Me
    csrf_token: str
    """Send it as `X-CSRF-Token`, with the cookie, on every call but GET."""


@router.post("/session")
def log_in(body: Credentials, request: Request, response: Response, service: ServiceDep) -> Login:
    """Exchange a name and password for a login cookie."""
    user = _check_password(service, request, body.name, body.password)
    return open_login(service, request, response, user)


@router.get("/session")
def read_login(request: Request, caller: AnyCaller) -> Login:
    """Who the caller is."""
    return Login(user=Me.model_validate(caller), csrf_token=csrf_token(request))


@router.delete("/session", status_code=204)
def log_out(request: Request, response: Response, service: ServiceDep, _: AnyCaller) -> None:
    """End this browser's login."""
    with service.database.write() as session:
        logins.close_login(session, request.cookies.get(cookies.LOGIN, ""))
    cookies.clear_login_cookie(response, request)
    response.headers["Clear-Site-Data"] = '"cache"'  # it holds the frames that were viewed


@router.post("/password")
def set_password(
    body: FirstPassword, request: Request, response: Response, service: ServiceDep
) -> Login:
    """Use a one-time link to set a password, and log in."""
    user = links.redeem_link(
        service.database, secret=body.token, password=body.password, name=body.name
    )
    return open_login(service, request, response, user)


@router.put("/session/password")
def change_password(
    body: PasswordChange,
    request: Request,
    response: Response,
    service: ServiceDep,
    caller: AnyCaller,
) -> Login:
    """Change the caller's password. Their other logins end, and this one gets a new cookie."""
    try:
        user = _check_password(service, request, caller.name, body.current)
    except UnauthenticatedError:  # a 401 would tell the page that its login has ended
        raise ForbiddenError("the current password is wrong") from None
    password_hash = passwords.hash_password(body.password)
    with service.database.write() as session:
        user = get_user(session, user.id)
        passwords.set_password(session, user, password_hash)
        log_access(session, by=caller, action="changed password")
    return open_login(service, request, response, user)


def _check_password(service: Service, request: Request, name: str, password: str) -> User:
    return passwords.check_password(
        service.database,
        name=name,
        password=password,
        address=request.client.host if request.client else "",
        browser=request.cookies.get(cookies.BROWSER, ""),
    )


def open_login(service: Service, request: Request, response: Response, user: User) -> Login:
    with service.database.write() as session:
        logins.close_login(session, request.cookies.get(cookies.LOGIN, ""))
        secret = logins.open_login(session, user)
        log_access(session, by=user.caller, action="logged in")
    cookies.set_login_cookie(response, request, secret)
    cookies.set_browser_cookie(response, request, passwords.browser_mark(user))
    return Login(user=Me.model_validate(user), csrf_token=logins.csrf_token_of(secret))

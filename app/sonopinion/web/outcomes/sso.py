"""Logging in by OpenID Connect, and administrators' say in who may."""

from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import Field

from sonopinion.accounts.roles import Role
from sonopinion.accounts.secret import new_secret
from sonopinion.accounts.sso import admission
from sonopinion.accounts.sso.tables import Applicant
from sonopinion.accounts.users import add_user, get_user, user_named
from sonopinion.cases.access_log import log_access
from sonopinion.errors import NotFoundError
from sonopinion.settings import Settings
from sonopinion.web.api.fields import PREFIX, Body, Line, Reply
from sonopinion.web.api.session import open_login
from sonopinion.web.cookies import is_https
from sonopinion.web.dependencies import Admin, ServiceDep, base_url
from sonopinion.web.pages.render import render

if TYPE_CHECKING:
    from sonopinion.accounts.sso.provider import Provider

router = APIRouter(tags=["Single sign-on"])

_START = "/login/oidc"
_CALLBACK = f"{_START}/callback"
_ADMINISTRATION = f"{PREFIX}/single-sign-on"
_COOKIE = "sonopinion_sso"
_SECONDS_TO_LOG_IN = 600


class AccessRequest(Reply):
    id: str
    code: str = Field(examples=["3F9A1C07"])
    """The person was shown it. Ask them for it before you admit them."""
    name: str
    email: str
    last_tried_at: datetime


class LinkedUser(Reply):
    id: str
    name: str
    role: Role


class SingleSignOn(Reply):
    requests: list[AccessRequest]
    users: list[LinkedUser]


class Admission(Body):
    name: Line = Field(examples=["reader1"])
    role: Role | None = None
    """With a role, a new user of that name is made. Without, the name is an existing user's."""


@router.get(_START, include_in_schema=False)
def start_single_sign_on(request: Request, service: ServiceDep, next: str = "/") -> Response:
    secret = new_secret()
    address = _provider(service.settings).login_url(secret, base_url(request) + _CALLBACK)
    response = RedirectResponse(address, 303)
    response.set_cookie(
        _COOKIE,
        f"{secret}:{quote(next[:1000], safe='')}",
        _SECONDS_TO_LOG_IN,
        path=_START,
        httponly=True,
        secure=is_https(request),
        samesite="lax",
    )
    return response


@router.get(_CALLBACK, include_in_schema=False)
def finish_single_sign_on(
    request: Request, service: ServiceDep, state: str = "", code: str = ""
) -> Response:
    secret, _, wanted = request.cookies.get(_COOKIE, "").partition(":")
    response: Response = RedirectResponse("/login?problem=sso", 303)
    if code:  # otherwise the person or the provider said no
        callback = base_url(request) + _CALLBACK
        identity = _provider(service.settings).identify(secret, callback, state=state, code=code)
        with service.database.write() as session:
            found = admission.user_or_applicant(
                session, subject=identity.subject, name=identity.name, email=identity.email
            )
        if isinstance(found, Applicant):
            response = render(request, "outcomes/applicant.html", None, code=found.code)
            response.status_code = 403
        else:
            response = RedirectResponse(_own_page(unquote(wanted)), 303)
            open_login(service, request, response, found)
    response.delete_cookie(_COOKIE, path=_START)
    return response


@router.get(_ADMINISTRATION)
def read_single_sign_on(service: ServiceDep, _: Admin) -> SingleSignOn:
    """Who has asked to be let in, and which users log in this way."""
    with service.database.read() as session:
        return SingleSignOn(
            requests=list(map(AccessRequest.model_validate, admission.list_applicants(session))),
            users=list(map(LinkedUser.model_validate, admission.linked_users(session))),
        )


@router.post(_ADMINISTRATION + "/requests/{request_id}/admission", status_code=201)
def admit(request_id: str, body: Admission, service: ServiceDep, caller: Admin) -> LinkedUser:
    """Let the person log in as a new or an existing user."""
    with service.database.write() as session:
        applicant = admission.get_applicant(session, request_id)
        if body.role:
            user = add_user(session, name=body.name, role=body.role)
        else:
            user = user_named(session, body.name)
        admission.admit(session, applicant, user)
        detail = f"{user.name} ({user.role})"
        log_access(session, by=caller, action="linked single sign-on", detail=detail)
    return LinkedUser.model_validate(user)


@router.delete(_ADMINISTRATION + "/requests/{request_id}", status_code=204)
def dismiss(request_id: str, service: ServiceDep, _: Admin) -> None:
    """Drop a request. The person can make another."""
    with service.database.write() as session:
        session.delete(admission.get_applicant(session, request_id))


@router.delete(_ADMINISTRATION + "/users/{user_id}", status_code=204)
def unlink(user_id: str, service: ServiceDep, caller: Admin) -> None:
    """Stop a user from logging in this way, and end their logins."""
    with service.database.write() as session:
        user = get_user(session, user_id)
        admission.unlink(session, user)
        log_access(session, by=caller, action="unlinked single sign-on", detail=user.name)


@router.get("/admin/single-sign-on", include_in_schema=False)
def single_sign_on_page(request: Request, service: ServiceDep, caller: Admin) -> HTMLResponse:
    context = {"issuer": service.settings.oidc_issuer, "callback": base_url(request) + _CALLBACK}
    return render(request, "outcomes/single_sign_on.html", caller, **context)


@lru_cache(maxsize=1)  # a provider remembers its endpoints and keys
def _provider(settings: Settings) -> "Provider":
    if settings.oidc_issuer is None:
        raise NotFoundError("single sign-on isn't set up here")
    from sonopinion.accounts.sso.provider import Provider  # slow to import; few sites need it

    return Provider(settings)


def _own_page(wanted: str) -> str:
    """Browsers take `//host` and `/\\host` for another site, and drop tabs and line breaks."""
    is_local = wanted.startswith("/") and wanted[1:2] not in ("/", "\\") and wanted.isprintable()
    return wanted if is_local else "/"

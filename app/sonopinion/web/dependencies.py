"""What endpoints ask for as parameters. Each is async, which spares it a trip to a thread."""

from typing import Annotated

from fastapi import Depends, Request

from sonopinion.accounts.logins import csrf_token_of
from sonopinion.accounts.roles import ROLES, Caller, Role
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Channel
from sonopinion.errors import ForbiddenError, UnauthenticatedError
from sonopinion.web import cookies
from sonopinion.web.scoring_queue import ScoringQueue


class Allow:
    """Gives the caller, if their role is one of these."""

    def __init__(self, *roles: Role) -> None:
        self.roles = roles

    async def __call__(self, request: Request) -> Caller:
        caller = await _maybe_caller(request)
        if caller is None:
            raise UnauthenticatedError("log in, or send a token")
        if caller.role not in self.roles:
            raise ForbiddenError(
                f"this needs the role {' or '.join(self.roles)}, and yours is {caller.role}"
            )
        return caller


def csrf_token(request: Request) -> str:
    secret = request.cookies.get(cookies.LOGIN)
    return csrf_token_of(secret) if secret else ""


def channel_of(request: Request) -> Channel:
    return "rest" if "authorization" in request.headers else "page"


def base_url(request: Request) -> str:
    """Where people reach the service, for links."""
    return str(request.app.state.service.settings.public_url or request.base_url).rstrip("/")


async def _maybe_caller(request: Request) -> Caller | None:
    caller: Caller | None = request.state.caller
    return caller


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _scoring_queue(request: Request) -> ScoringQueue:
    queue: ScoringQueue = request.app.state.scoring_queue
    return queue


ServiceDep = Annotated[Service, Depends(_service)]
Scoring = Annotated[ScoringQueue, Depends(_scoring_queue)]
MaybeCaller = Annotated[Caller | None, Depends(_maybe_caller)]
AnyCaller = Annotated[Caller, Depends(Allow(*ROLES))]
Radiologist = Annotated[Caller, Depends(Allow("radiologist"))]
Admin = Annotated[Caller, Depends(Allow("admin"))]

"""The active bundle, webhooks and the access log."""

from datetime import datetime
from typing import Any, get_args

from fastapi import APIRouter
from pydantic import Field, HttpUrl

from sonopinion.cases import webhooks
from sonopinion.cases.access_log import read_log
from sonopinion.cases.events import EventKind
from sonopinion.cases.jobs import JobState
from sonopinion.errors import BundleError, InvalidInputError
from sonopinion.web.api.fields import PREFIX, Body, Cursor, Items, Limit, Line, Page, Reply
from sonopinion.web.dependencies import Admin, ServiceDep

router = APIRouter(prefix=PREFIX, tags=["Administration"])


class Bundle(Reply):
    id: str = Field(examples=["default"])
    name: str
    active: bool


class Bundles(Reply):
    items: list[Bundle]
    active: str
    """The id of the bundle that makes new opinions."""
    pinned: bool
    """SONOPINION_BUNDLE is set, so no other can be chosen."""
    manifest: dict[str, Any]
    """The active bundle's."""


class BundleChoice(Body):
    id: Line = Field(examples=["default"])


class NewWebhook(Body):
    url: HttpUrl = Field(examples=["https://ris.example/hooks/sonopinion"])
    events: list[EventKind] = Field(default=list(get_args(EventKind)), min_length=1)


class Webhook(Reply):
    id: str
    url: str = Field(examples=["https://ris.example/hooks/sonopinion"])
    events: list[EventKind]
    created_at: datetime


class ListedWebhook(Webhook):
    last_state: JobState | None
    """How its latest message stands."""
    last_error: str | None


class AddedWebhook(Webhook):
    secret: str = Field(examples=["whsec_Zm9v…"])
    """Signs each message. Shown only now."""


class Access(Reply):
    id: str
    created_at: datetime
    user: str = Field(validation_alias="user_name", examples=["reader1"])
    action: str = Field(examples=["viewed"])
    case_id: str | None
    detail: str


@router.get("/bundles")
def list_bundles(service: ServiceDep, _: Admin) -> Bundles:
    """The default bundle and those in the data folder's `bundles`."""
    bundles = service.bundles
    active = bundles.active_id()
    return Bundles(
        items=[
            Bundle(id=bundle_id, name=name, active=bundle_id == active)
            for bundle_id, name in bundles.names().items()
        ],
        active=active,
        pinned=bundles.pinned,
        manifest=bundles.engine().manifest.model_dump(mode="json"),
    )


@router.put("/bundles/active")
def activate_bundle(body: BundleChoice, service: ServiceDep, caller: Admin) -> Bundles:
    """Choose the bundle for new opinions, on every replica. Earlier opinions don't change."""
    try:
        service.bundles.activate(body.id, by=caller)
    except BundleError as error:  # the choice is at fault; the service itself is well
        raise InvalidInputError(str(error)) from error
    return list_bundles(service, caller)


@router.get("/webhooks")
def list_webhooks(service: ServiceDep, _: Admin) -> Items[ListedWebhook]:
    """Every destination, without its secret."""
    with service.database.read() as session:
        return Items(
            items=[
                ListedWebhook(
                    **dict(Webhook.model_validate(webhook)),
                    last_state=job.state if job else None,
                    last_error=job.error if job else None,
                )
                for webhook, job in webhooks.list_webhooks(session)
            ]
        )


@router.post("/webhooks", status_code=201)
def add_webhook(body: NewWebhook, service: ServiceDep, caller: Admin) -> AddedWebhook:
    """Have these events posted to an address."""
    with service.database.write() as session:
        webhook = webhooks.add_webhook(session, by=caller, url=str(body.url), events=body.events)
    return AddedWebhook.model_validate(webhook)


@router.delete("/webhooks/{webhook_id}", status_code=204)
def remove_webhook(webhook_id: str, service: ServiceDep, caller: Admin) -> None:
    """Remove a destination, and any messages still waiting for it."""
    with service.database.write() as session:
        webhooks.remove_webhook(session, by=caller, webhook_id=webhook_id)


@router.get("/access-log")
def read_access_log(
    service: ServiceDep,
    _: Admin,
    case_id: str | None = None,
    user: str | None = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> Page[Access]:
    """Who did what, newest first."""
    with service.database.read() as session:
        lines, following = read_log(session, case_id=case_id, user=user, cursor=cursor, limit=limit)
    return Page(items=[Access.model_validate(line) for line in lines], next_cursor=following)

"""Tells other systems that something happened, signed as Standard Webhooks describes.

A message holds ids only. The receiver fetches the rest with its own token, so no patient data goes
to an address by itself, and no opinion is shown to anyone unnoticed.
"""

import base64
import hmac
import json
import secrets
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases import jobs
from sonopinion.cases.access_log import log_access
from sonopinion.cases.events import Event, EventKind
from sonopinion.cases.job_attempts import Attempt
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Webhook
from sonopinion.database import new_id, now
from sonopinion.errors import NotFoundError, SonopinionError, UnavailableError

MAX_ATTEMPTS = 300
"""About a day, with the job runner's back-off."""

_JOB = "webhook.send"
_SECRET_PREFIX = "whsec_"
_TIMEOUT_SECONDS = 10
_SUBSCRIPTIONS = select(Webhook.id, Webhook.events)


def add_webhook(session: Session, *, by: Caller, url: str, events: Sequence[EventKind]) -> Webhook:
    secret = _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    webhook = Webhook(url=url, events=sorted(set(events)), secret=secret)
    session.add(webhook)
    session.flush()
    log_access(session, by=by, action="added webhook", detail=webhook.id)
    return webhook


def list_webhooks(session: Session) -> list[tuple[Webhook, jobs.Job | None]]:
    """Each destination, with the job of its latest message."""
    webhooks = session.scalars(select(Webhook).order_by(Webhook.created_at)).all()
    return [(webhook, jobs.latest(session, _JOB, webhook.id)) for webhook in webhooks]


def remove_webhook(session: Session, *, by: Caller, webhook_id: str) -> None:
    webhook = session.get(Webhook, webhook_id)
    if webhook is None:
        raise NotFoundError("there is no such webhook")
    session.delete(webhook)
    jobs.forget(session, [webhook_id])
    log_access(session, by=by, action="removed webhook", detail=webhook_id)


def on_event(session: Session, event: Event) -> None:
    if _JOB not in session.info:  # a new case brings several events
        session.info[_JOB] = session.connection().execute(_SUBSCRIPTIONS).all()
    for webhook_id, events in session.info[_JOB]:
        if event.kind in events:
            data = {"case_id": event.case_id, "lesion_id": event.lesion_id}
            body = {"type": event.kind, "timestamp": now().isoformat(), "data": data}
            jobs.enqueue(session, _JOB, webhook_id, payload={"id": new_id(), "body": body})


def _send(service: Service, attempt: Attempt) -> None:
    import httpx  # slow to import, and most sites have no webhook

    with service.database.read() as session:
        webhook = session.get(Webhook, attempt.subject)
    if webhook is None:
        return
    body = json.dumps(attempt.payload["body"]).encode()
    headers = _signed_headers(webhook.secret, attempt.payload["id"], body)
    try:
        # Streamed, so that the receiver's reply is never read, however long it is.
        with httpx.stream(
            "POST", webhook.url, content=body, headers=headers, timeout=_TIMEOUT_SECONDS
        ) as reply:
            if reply.is_success:
                return
            fault = f"the destination answered {reply.status_code}"
    except httpx.HTTPError as error:
        fault = f"the destination can't be reached ({type(error).__name__})"
    if attempt.number >= MAX_ATTEMPTS:
        raise SonopinionError(f"given up after {MAX_ATTEMPTS} tries: {fault}")
    raise UnavailableError(fault)


def _signed_headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    timestamp = int(now().timestamp())
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


HANDLERS = {_JOB: _send}

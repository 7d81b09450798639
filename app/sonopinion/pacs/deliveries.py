"""Sending results to their destinations, as jobs that outlast outages and restarts."""

import io

from sqlalchemy import select
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases import jobs
from sonopinion.cases.access_log import log_access
from sonopinion.cases.events import Event
from sonopinion.cases.exposure import note_exposure
from sonopinion.cases.job_attempts import Attempt
from sonopinion.cases.lookup import get_lesion
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Lesion
from sonopinion.errors import ConflictError, NotFoundError
from sonopinion.pacs.connections import list_connections
from sonopinion.pacs.identity import PACS
from sonopinion.pacs.peers import peer_of
from sonopinion.pacs.results import check_may_leave, current_result, has_source_study, result_files
from sonopinion.pacs.studies import boxes_of
from sonopinion.pacs.tables import Connection, Delivery, Pull, Result

SEND = "pacs.send"

_WANTED_BY = {"opinion.made": ("at-once",), "reading.signed": ("at-once", "signed")}


def on_event(session: Session, event: Event) -> None:
    if event.kind == "case.erased":
        pulls = session.scalars(select(Pull.id).where(Pull.case_id == event.case_id))
        sendings = (delivery.id for delivery in deliveries_of(session, event.case_id))
        jobs.forget(session, [event.case_id, *pulls, *sendings])
    elif event.kind in _WANTED_BY and event.lesion_id:
        destinations = list_connections(session, Connection.results.in_(_WANTED_BY[event.kind]))
        if destinations and _is_for_the_pacs(lesion := get_lesion(session, event.lesion_id)):
            for destination in destinations:
                _owe(session, current_result(session, lesion), destination)


def deliveries_of(session: Session, case_id: str) -> list[Delivery]:
    """Newest first."""
    query = select(Delivery).join(Result).join(Lesion).where(Lesion.case_id == case_id)
    return list(session.scalars(query.order_by(Delivery.created_at.desc())))


def retry_delivery(session: Session, *, by: Caller, delivery_id: str) -> Delivery:
    """Try now what has failed or is waiting, or send again what was sent."""
    delivery = _get(session, delivery_id)
    _check_still_wanted(delivery)
    job = jobs.latest(session, SEND, delivery.id)
    if job is None or job.state == "done":
        jobs.enqueue(session, SEND, delivery.id)
    else:
        jobs.retry(job)
    _log(session, delivery, by, "asked to send")
    return delivery


def send(service: Service, attempt: Attempt) -> None:
    from pydicom import dcmread

    with service.database.read() as session:
        delivery = _get(session, attempt.subject)
        _check_still_wanted(delivery)
        peer = peer_of(delivery.connection)
    objects = [dcmread(io.BytesIO(file.data)) for file in result_files(service, delivery.result_id)]

    def note_that_anyone_may_see() -> None:
        with service.database.write() as session:
            lesion = _get(session, attempt.subject).result.lesion
            note_exposure(session, [lesion], reader=None, channel="pacs")

    peer.store(objects, note_that_anyone_may_see)
    with attempt.finishing() as session:
        _log(session, _get(session, attempt.subject), PACS, "sent")


def _is_for_the_pacs(lesion: Lesion) -> bool:
    """A new bundle's opinion on boxes already signed for must not displace the signed result."""
    if lesion.case.simulated or not has_source_study(lesion.opinion):
        return False
    signed_for = {reading.opinion_id for reading in lesion.readings if reading.signed}
    return lesion.opinion.id in signed_for or not any(
        old.bundle != lesion.opinion.bundle and boxes_of(old) == boxes_of(lesion.opinion)
        for old in lesion.opinions
        if old.id in signed_for
    )


def _owe(session: Session, result: Result, destination: Connection) -> None:
    delivery = Delivery(result_id=result.id, connection_id=destination.id)
    session.add(delivery)
    session.flush()
    jobs.enqueue(session, SEND, delivery.id)


def _check_still_wanted(delivery: Delivery) -> None:
    result, destination = delivery.result, delivery.connection
    check_may_leave(result.lesion, result.opinion)
    if destination.results == "never" or (destination.results == "signed" and not result.reading):
        raise ConflictError(f"{destination.name} is no longer set to get such results")


def _get(session: Session, delivery_id: str) -> Delivery:
    delivery = session.get(Delivery, delivery_id)
    if delivery is None:
        raise NotFoundError("there is no such delivery")
    return delivery


def _log(session: Session, delivery: Delivery, by: Caller, action: str) -> None:
    result = delivery.result
    detail = f"{result.lesion.label}, result {result.number}, to {delivery.connection.name}"
    log_access(session, by=by, action=action, case_id=result.lesion.case_id, detail=detail)

"""Asking the active bundle about lesions that an earlier one judged. Earlier opinions stay."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases import jobs, lesions, lookup
from sonopinion.cases.access_log import log_access
from sonopinion.cases.job_attempts import Attempt
from sonopinion.cases.jobs import Job
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Case, Lesion, Opinion
from sonopinion.database import take_turn
from sonopinion.errors import ConflictError

KIND = "lesion.rescore"

Scope = Literal["unread", "all"]


@dataclass(frozen=True, slots=True)
class Progress:
    bundle: str
    outdated: int
    waiting: int
    failed: int


def start(service: Service, *, by: Caller, scope: Scope) -> None:
    """Takes the place of any rescoring that is under way."""
    bundle = service.bundles.engine().name
    with service.database.write() as session:
        stop(session)
        payload = {"scope": scope}
        jobs.enqueue_bulk(session, KIND, _outdated(bundle, scope), payload=payload)
        log_access(session, by=by, action="started rescoring", detail=f"{scope} lesions, {bundle}")


def stop(session: Session) -> None:
    take_turn(session, KIND)
    session.execute(delete(Job).where(Job.kind == KIND))


def progress(service: Service) -> Progress:
    bundle = service.bundles.engine().name
    with service.database.read() as session:
        counts = jobs.count_unfinished(session)
        outdated = select(func.count()).select_from(_outdated(bundle, "all").subquery())
        return Progress(
            bundle=bundle,
            outdated=session.execute(outdated).scalar_one(),
            waiting=counts[KIND, "waiting"] + counts[KIND, "running"],
            failed=counts[KIND, "failed"],
        )


def rescore(service: Service, attempt: Attempt) -> None:
    by = Caller.system("Rescoring")
    try:
        revision = lesions.reassess(service, by=by, lesion_id=attempt.subject)
        if revision is None:
            return
        with attempt.finishing() as session:
            # It may have been read while it waited.
            lesion = lookup.hold_lesion(session, attempt.subject)
            if attempt.payload["scope"] == "all" or not lesion.readings:
                lesions.adopt(service, session, revision, by=by)
    except ConflictError:
        return  # voided or withdrawn while it waited


def _outdated(bundle: str, scope: Scope) -> Select[str]:
    query = (
        select(Lesion.id)
        .join(Case, Case.id == Lesion.case_id)
        .join(Opinion, Opinion.lesion_id == Lesion.id)
        .where(Opinion.current, Opinion.bundle != bundle, Lesion.withdrawn_at.is_(None))
        # A reader study must show every reader the same opinion.
        .where(Case.voided_at.is_(None), Case.origin != "study")
    )
    return query if scope == "all" else query.where(~Lesion.readings.any())

"""Background work as rows. A job exists exactly when the transaction that asked for it commits."""

from collections import Counter
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import JSON, Index, Select, Text, delete, false, func, insert, literal, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from sonopinion.database import Base, Created, now

JobState = Literal["waiting", "running", "done", "failed"]


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (
        Index("ix_jobs_subject", "subject", "kind"),
        Index("ix_jobs_due", "bulk", "due_at"),
        Index("ix_jobs_state", "state", "kind"),
        # Or SQLite would reuse the id of a job that was removed while it ran.
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    subject: Mapped[str]
    """The id of what the job works on."""
    payload: Mapped[dict[str, Any]] = mapped_column(JSON)
    bulk: Mapped[bool]
    """Nobody is waiting for it, so it gives way to every other job."""
    state: Mapped[JobState] = mapped_column(Text)
    due_at: Mapped[datetime | None]
    """When a worker should take it: the next try, the end of a running job's lease, or never."""
    attempts: Mapped[int] = mapped_column(default=0)
    faults: Mapped[int] = mapped_column(default=0)
    """Attempts that ended in a bug or a dead worker. An outage elsewhere isn't one."""
    error: Mapped[str | None]
    """Why the last attempt failed, for people. It may name a file, so it is never logged."""
    created_at: Mapped[Created]
    finished_at: Mapped[datetime | None]


def enqueue(
    session: Session,
    kind: str,
    subject: str,
    *,
    payload: Mapping[str, Any] | None = None,
    delay: float = 0,
    bulk: bool = False,
) -> Job:
    job = Job(
        kind=kind,
        subject=subject,
        payload=dict(payload or {}),
        bulk=bulk,
        state="waiting",
        due_at=now() + timedelta(seconds=delay),
    )
    session.add(job)
    return job


def enqueue_bulk(
    session: Session, kind: str, subjects: Select[str], *, payload: Mapping[str, Any] | None = None
) -> None:
    """A bulk job for each id that the query gives, in one statement however many there are."""
    shared = {
        Job.kind: kind,
        Job.payload: dict(payload or {}),
        Job.bulk: True,
        Job.state: "waiting",
        Job.due_at: now(),
    }
    values = [literal(value, column.type) for column, value in shared.items()]
    session.execute(insert(Job).from_select([Job.subject, *shared], subjects.add_columns(*values)))


def cancel(session: Session, kind: str, subject: str) -> None:
    """Drop the jobs that are still waiting. One that is running goes on."""
    session.execute(
        delete(Job).where(Job.subject == subject, Job.kind == kind, Job.state == "waiting")
    )


def latest(session: Session, kind: str, subject: str) -> Job | None:
    return session.scalar(
        select(Job).where(Job.subject == subject, Job.kind == kind).order_by(Job.id.desc()).limit(1)
    )


def count_unfinished(session: Session) -> Counter[tuple[str, JobState]]:
    """How many jobs of each kind are waiting, running or failed."""
    counts = session.execute(
        select(Job.kind, Job.state, func.count())
        .where(Job.state.in_(("waiting", "running", "failed")))
        .group_by(Job.state, Job.kind)
    )
    return Counter({(kind, state): count for kind, state, count in counts})


def overdue_seconds(session: Session) -> float:
    """How long the most overdue job that someone waits for has been due."""
    oldest = session.scalar(select(func.min(Job.due_at)).where(Job.bulk == false()))
    return max(0, (now() - oldest).total_seconds()) if oldest else 0


def retry(job: Job) -> None:
    """Have a job that failed, or is waiting out a back-off, run now."""
    if job.state in ("failed", "waiting"):
        job.state = "waiting"
        job.due_at = now()
        job.faults = 0
        job.finished_at = None


def forget(session: Session, subjects: Collection[str]) -> None:
    """Remove every job about these subjects. One that is running can no longer finish."""
    session.execute(delete(Job).where(Job.subject.in_(subjects)))

"""Background work as rows. A job exists exactly when the transaction that asked for it commits."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import JSON, Index, Text, delete, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from sonopinion.database import Base, Created, now

JobState = Literal["waiting", "running", "done", "failed"]


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (
        Index("ix_jobs_subject", "subject", "kind"),
        Index("ix_jobs_due", "bulk", "due_at"),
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


def cancel(session: Session, kind: str, subject: str) -> None:
    """Drop the jobs that are still waiting. One that is running goes on."""
    session.execute(
        delete(Job).where(Job.subject == subject, Job.kind == kind, Job.state == "waiting")
    )


def latest(session: Session, kind: str, subject: str) -> Job | None:
    return session.scalar(
        select(Job).where(Job.subject == subject, Job.kind == kind).order_by(Job.id.desc()).limit(1)
    )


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

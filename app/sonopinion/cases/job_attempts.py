"""One worker's try at one job: how it is claimed, and the ways in which it ends.

Every change is conditional on the job's attempt count, which a claim raises. So a worker that was
given up for dead, and whose job went to another, can no longer finish it.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import case, select, update
from sqlalchemy.orm import Session

from sonopinion.cases.jobs import Job
from sonopinion.database import Database, now

MAX_FAULTS = 10
FIRST_BACK_OFF_SECONDS = 2
LONGEST_BACK_OFF_SECONDS = 300


class SupersededError(Exception):
    """The job was removed, or taken over by another worker, while this attempt ran."""


@dataclass(eq=False)
class Attempt:
    database: Database
    job_id: int
    kind: str
    subject: str
    payload: Mapping[str, Any]
    number: int
    faults: int
    finished: bool = False

    @contextmanager
    def finishing(self) -> Iterator[Session]:
        """A transaction that also marks the job done, so that what it writes is written once."""
        with self.database.write() as session:
            if not self._change(session, state="done", error=None, due_at=None, finished_at=now()):
                raise SupersededError
            yield session
        self.finished = True

    def renew(self, lease: timedelta) -> None:
        with self.database.write() as session:
            self._change(session, due_at=now() + lease)

    def back_off(self, reason: str, *, fault: bool) -> None:
        doublings = min(self.number - 1, 16)
        seconds = min(FIRST_BACK_OFF_SECONDS * 2**doublings, LONGEST_BACK_OFF_SECONDS)
        with self.database.write() as session:
            self._change(
                session,
                state="waiting",
                error=reason,
                faults=self.faults + fault,
                due_at=now() + timedelta(seconds=seconds),
            )

    def fail(self, reason: str) -> None:
        with self.database.write() as session:
            self._change(session, state="failed", error=reason, due_at=None, finished_at=now())

    def _change(self, session: Session, **values: object) -> bool:
        ours = (Job.id == self.job_id, Job.attempts == self.number, Job.state == "running")
        changed = session.scalar(update(Job).where(*ours).values(values).returning(Job.id))
        return changed is not None


def due_jobs(database: Database, moment: datetime, limit: int) -> list[int]:
    """The ids to run next: oldest first, and bulk work last."""
    ids: list[int] = []
    with database.read() as session:
        for bulk in (False, True):
            ids += session.scalars(
                select(Job.id)
                .where(Job.bulk == bulk, Job.due_at <= moment)
                .order_by(Job.due_at)
                .limit(limit)
            )
    return ids[:limit]


def claim(database: Database, job_id: int, moment: datetime, lease: timedelta) -> Attempt | None:
    """Take the job, unless it isn't due or another worker was first."""
    with database.write() as session:
        job = session.scalar(
            update(Job)
            .where(Job.id == job_id, Job.due_at <= moment)
            .values(
                state="running",
                due_at=moment + lease,
                attempts=Job.attempts + 1,
                faults=Job.faults + case((Job.state == "running", 1), else_=0),
            )
            .returning(Job)
        )
        if job is None:
            return None
        return Attempt(
            database, job.id, job.kind, job.subject, job.payload, job.attempts, job.faults
        )

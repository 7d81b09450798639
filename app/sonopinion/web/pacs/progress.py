"""How a background job stands, in the words that users see."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from sonopinion.cases.jobs import Job
from sonopinion.web.api.fields import Reply


class Progress(Reply):
    state: Literal["waiting", "running", "retrying", "done", "failed"]
    attempts: int = Field(examples=[3])
    error: str | None = Field(examples=["PACS does not answer at 127.0.0.1:4242"])
    next_try_at: datetime | None
    finished_at: datetime | None


def progress_of(job: Job | None) -> Progress:
    if job is None:
        return Progress(state="done", attempts=0, error=None, next_try_at=None, finished_at=None)
    return Progress(
        state="retrying" if job.error and job.state in ("waiting", "running") else job.state,
        attempts=job.attempts,
        error=job.error,
        next_try_at=job.due_at if job.state == "waiting" else None,
        finished_at=job.finished_at,
    )

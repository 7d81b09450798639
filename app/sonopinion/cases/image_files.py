"""Keeps the image store in step with the rows that name its files.

Cases with the same image share one file. So deleting a file and committing a row that names it
take turns, and a deletion leaves a note for any upload that had already stored those bytes.
"""

from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import bindparam, delete
from sqlalchemy.orm import Session

from sonopinion.cases import jobs
from sonopinion.cases.job_attempts import Attempt
from sonopinion.cases.service import Service
from sonopinion.cases.store.references import is_named
from sonopinion.cases.tables import DeletedFile
from sonopinion.database import take_turn
from sonopinion.imaging.image_file import Source

_DISCARD_JOB = "images.discard"

_CLEAR_NOTE = delete(DeletedFile).where(DeletedFile.digest == bindparam("wanted"))


def secure(service: Service, session: Session, sources: Mapping[str, Source]) -> None:
    """Make sure that files stored before this transaction, by digest, are there when it commits."""
    for digest in sorted(sources):  # always in one order, so that two can't wait for each other
        take_turn(session, digest)
        if session.connection().execute(_CLEAR_NOTE, {"wanted": digest}).rowcount:
            service.store.put(sources[digest])


def discard(service: Service, digests: Iterable[str]) -> None:
    """Delete those of the files that no row names."""
    for digest in digests:
        with service.database.write() as session:  # the note must outlast a crash during deletion
            take_turn(session, digest)
            if is_named(session, digest):
                continue
            session.merge(DeletedFile(digest=digest))
        with service.database.write() as session:
            take_turn(session, digest)
            if session.get(DeletedFile, digest) and not is_named(session, digest):
                service.store.delete(digest)


def discard_later(session: Session, digests: Collection[str]) -> None:
    """As `discard`, in a job that outlasts a crash or an unreachable store."""
    if digests:
        jobs.enqueue(session, _DISCARD_JOB, "images", payload={"digests": sorted(digests)})


def _discard_job(service: Service, attempt: Attempt) -> None:
    discard(service, attempt.payload["digests"])


HANDLERS = {_DISCARD_JOB: _discard_job}

"""Finding studies in a PACS and bringing them in."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from sonopinion.cases import jobs
from sonopinion.pacs import pulls
from sonopinion.web.api.fields import PREFIX, Body, Items, Line, Reply
from sonopinion.web.dependencies import AnyCaller, ServiceDep
from sonopinion.web.pacs.progress import Progress, progress_of

router = APIRouter(prefix=f"{PREFIX}/pacs")


class Source(Reply):
    id: str
    name: str = Field(examples=["PACS"])


class StudyQuery(Body):
    source: Line | None = None
    """A source's id or name. It may be left out where there is only one."""
    accession: Annotated[str, Field(max_length=64, examples=["A-20931"])] | None = None
    study_uid: Annotated[str, Field(max_length=64, pattern=r"^[0-9.]*$")] | None = None


class Study(Reply):
    study_uid: str = Field(examples=["2.25.1042"])
    accession: str | None
    patient_id: str | None
    patient_name: str | None
    study_date: date | None
    description: str | None
    modalities: list[str] = Field(examples=[["US"]])


class Pull(Progress):
    id: str
    study_uid: str
    case_id: str | None
    """Set when the pull has ended, if any image came."""


@router.get("/sources")
def list_sources(service: ServiceDep, caller: AnyCaller) -> Items[Source]:
    """The connections that studies can be pulled from."""
    with service.database.read() as session:
        return Items(items=[Source.model_validate(each) for each in pulls.sources(session)])


@router.get("/studies")
def find_studies(
    query: Annotated[StudyQuery, Query()], service: ServiceDep, caller: AnyCaller
) -> Items[Study]:
    """Ask a PACS for the studies with an accession number or a UID."""
    found = pulls.find_studies(service, by=caller, **query.model_dump())
    return Items(items=[Study.model_validate(study) for study in found])


@router.post("/pulls", status_code=202)
def start_pull(query: StudyQuery, service: ServiceDep, caller: AnyCaller) -> Pull:
    """Bring a study in as a case, in the background. Pulling it again makes no second case."""
    pull = pulls.start_pull(service, by=caller, **query.model_dump())
    return show_pull(pull.id, service, caller)


@router.get("/pulls/{pull_id}")
def show_pull(pull_id: str, service: ServiceDep, caller: AnyCaller) -> Pull:
    """How a pull stands, and the case that it made."""
    with service.database.read() as session:
        # The job is read first: once it has ended, the pull's case is certain to be set.
        progress = progress_of(jobs.latest(session, pulls.PULL, pull_id))
        pull = pulls.get_pull(session, pull_id)
    return Pull(id=pull.id, study_uid=pull.study_uid, case_id=pull.case_id, **dict(progress))

"""Setting up reader studies, and their results."""

import shutil
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, Request, UploadFile
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic import Field

from sonopinion.cases.scratch import scratch_folder
from sonopinion.cases.study import managing, results
from sonopinion.cases.study.importing import start_study
from sonopinion.cases.study.managing import StudyOverview, get_study, overview
from sonopinion.cases.study.tables import Experience
from sonopinion.web.api.fields import PREFIX, Body, Items, Line, file_of
from sonopinion.web.dependencies import Admin, ServiceDep
from sonopinion.web.outcomes.common import FIGURE_HELPERS, Person, csv_download
from sonopinion.web.pages.render import render

router = APIRouter(tags=["Reader studies"])

STUDIES = f"{PREFIX}/studies"


class NewStudy(Body):
    name: Line = Field(min_length=1, examples=["Spring reader study"])
    gap_days: int = Field(default=0, ge=0, le=365)
    """Between the unaided and the aided round. With 0, each opinion follows its unaided call."""
    archive: UploadFile
    """A ZIP of a lesion table, with `patient` and `label`, and its images."""


class Reader(Body):
    name: Line = Field(examples=["reader1"])
    experience: Experience | None = None


class Panel(Body):
    readers: list[Reader] = Field(max_length=100)


@router.get(STUDIES)
def list_studies(service: ServiceDep, caller: Person) -> Items[StudyOverview]:
    """Every study, or for a radiologist those that they read in."""
    with service.database.read() as session:
        return Items(items=managing.list_studies(session, caller))


@router.post(STUDIES, status_code=202)
def create_study(
    form: Annotated[NewStudy, Form(media_type="multipart/form-data")],
    service: ServiceDep,
    caller: Admin,
) -> StudyOverview:
    """Check the table and its images, and have their opinions made in the background."""
    with scratch_folder() as scratch:
        archive = Path(scratch, "archive")
        with archive.open("wb") as copy:
            shutil.copyfileobj(form.archive.file, copy)
        study = start_study(
            service,
            by=caller,
            name=form.name,
            gap_days=form.gap_days,
            archive=archive,
            archive_name=form.archive.filename or "the ZIP",
        )
    return read_study(study.id, service, caller)


@router.get(STUDIES + "/{study_id}")
def read_study(study_id: str, service: ServiceDep, caller: Person) -> StudyOverview:
    """How far the import and the readers have come."""
    with service.database.read() as session:
        return overview(session, get_study(session, study_id, caller), caller)


@router.put(STUDIES + "/{study_id}/readers")
def assign_readers(study_id: str, body: Panel, service: ServiceDep, caller: Admin) -> StudyOverview:
    """Set the whole panel. A reader who has begun can't be taken off it."""
    wanted = {reader.name: reader.experience for reader in body.readers}
    with service.database.write() as session:
        study = get_study(session, study_id, caller)
        managing.assign_readers(session, study, wanted, by=caller)
        return overview(session, study, caller)


@router.post(STUDIES + "/{study_id}/close")
def close_study(study_id: str, service: ServiceDep, caller: Admin) -> StudyOverview:
    """End the reading for good, and let the readers see the results."""
    with service.database.write() as session:
        study = get_study(session, study_id, caller)
        managing.close_study(session, study, by=caller)
        return overview(session, study, caller)


@router.delete(STUDIES + "/{study_id}", status_code=204)
def erase_study(study_id: str, service: ServiceDep, caller: Admin) -> None:
    """Erase the study with its images and readings."""
    managing.erase_study(service, study_id, by=caller)


@router.get(STUDIES + "/{study_id}/results")
def read_results(study_id: str, service: ServiceDep, caller: Person) -> results.StudyResults:
    """The model against each reader, and the readers with and without it."""
    with service.database.read() as session:
        return results.results(session, get_study(session, study_id, caller), caller)


@router.get(STUDIES + "/{study_id}/readings.csv", **file_of("text/csv"))
def export_readings(study_id: str, service: ServiceDep, caller: Admin) -> StreamingResponse:
    """One row for each reader of each lesion."""
    with service.database.write() as session:
        lines = results.readings_csv(session, get_study(session, study_id, caller), by=caller)
    return csv_download(lines, "readings.csv")


@router.get("/studies", include_in_schema=False)
def studies_page(request: Request, caller: Person) -> HTMLResponse:
    return render(request, "outcomes/studies.html", caller)


@router.get("/studies/{study_id}", include_in_schema=False)
def study_page(
    study_id: str, request: Request, service: ServiceDep, caller: Person
) -> HTMLResponse:
    with service.database.read() as session:
        study = get_study(session, study_id, caller)
        context = {
            "results": results.results(session, study, caller),
            "plot": results.results_plot(session, study),
            "study": overview(session, study, caller),
        }
    return render(request, "outcomes/study.html", caller, **context, **FIGURE_HELPERS)

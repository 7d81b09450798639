"""The audit, and the tables of outcomes that go in and out."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Depends, File, Query, Request, UploadFile
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic import BeforeValidator

from sonopinion.cases.audit.export import export_lesions
from sonopinion.cases.audit.figures import Audit, Period, audit, record_for
from sonopinion.cases.audit.plots import audit_plots
from sonopinion.cases.outcome_import import OutcomeImport, plan_import, record_changes
from sonopinion.tables.grids import MAX_TABLE_BYTES
from sonopinion.web.api.fields import PREFIX, file_of
from sonopinion.web.dependencies import Admin, AnyCaller, ServiceDep
from sonopinion.web.outcomes.common import FIGURE_HELPERS, Person, csv_download
from sonopinion.web.pages.render import render

router = APIRouter(tags=["Audit"])

Day = Annotated[
    date | None,
    BeforeValidator(lambda text: text or None),  # a form sends its empty fields too
    Query(description="A date of examination, which is included."),
]


async def _period(since: Day = None, until: Day = None) -> Period:
    return Period(since, until)


PeriodDep = Annotated[Period, Depends(_period)]


@router.get(f"{PREFIX}/audit")
def read_audit(service: ServiceDep, caller: Person, period: PeriodDep) -> Audit:
    """The audit page's figures. A radiologist's cover only the opinions that they have seen."""
    return audit(record_for(service.database, caller, period))


@router.get(f"{PREFIX}/exports/lesions.csv", **file_of("text/csv"))
def export_lesion_table(service: ServiceDep, caller: Admin, period: PeriodDep) -> StreamingResponse:
    """One row for each lesion, with its opinion, readings, comments and outcome."""
    return csv_download(export_lesions(service.database, by=caller, period=period), "lesions.csv")


@router.post(f"{PREFIX}/imports/outcomes")
def import_outcomes(
    table: Annotated[UploadFile, File(description="CSV or xlsx.")],
    service: ServiceDep,
    caller: AnyCaller,
    dry_run: Annotated[bool, Query(description="Only say what would be recorded.")] = False,
) -> OutcomeImport:
    """Record a table of outcomes. If any row is at fault, nothing is recorded."""
    content = table.file.read(MAX_TABLE_BYTES + 1)
    plan = plan_import(service, content, table.filename or "the table")
    if not dry_run:
        record_changes(service, plan.changes, by=caller)
    return plan


@router.get("/audit", include_in_schema=False)
def audit_page(
    request: Request, service: ServiceDep, caller: Person, period: PeriodDep
) -> HTMLResponse:
    record = record_for(service.database, caller, period)
    figures = audit(record)
    context = {"audit": figures, "period": period, "plots": audit_plots(record, figures)}
    return render(request, "outcomes/audit.html", caller, **context, **FIGURE_HELPERS)

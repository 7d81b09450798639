"""A case's report."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import PlainTextResponse

from sonopinion.cases.report.issue import issue_pdf, issue_text
from sonopinion.web.api.fields import PREFIX, file_of
from sonopinion.web.dependencies import AnyCaller, ServiceDep

router = APIRouter(prefix=PREFIX, tags=["Reports"])

OneLesion = Annotated[str | None, Query(description="A lesion's id, to report on it alone.")]


@router.get("/cases/{case_id}/report.pdf", **file_of("application/pdf"))
def read_pdf_report(
    case_id: str, service: ServiceDep, caller: AnyCaller, lesion: OneLesion = None
) -> Response:
    """The report with its pictures. Fetching it counts as seeing the opinions in it."""
    pdf = issue_pdf(service, by=caller, case_id=case_id, lesion_id=lesion)
    headers = {"Content-Disposition": f'inline; filename="second-opinion-{case_id[:8]}.pdf"'}
    return Response(pdf, media_type="application/pdf", headers=headers)


@router.get("/cases/{case_id}/report.txt", response_class=PlainTextResponse)
def read_text_report(
    case_id: str, service: ServiceDep, caller: AnyCaller, lesion: OneLesion = None
) -> str:
    """The report for a reporting system. Fetching it counts as seeing the opinions in it."""
    return issue_text(service, by=caller, case_id=case_id, lesion_id=lesion)

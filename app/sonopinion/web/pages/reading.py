"""The worklist, a new case and the workstation."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from sonopinion.web.dependencies import AnyCaller
from sonopinion.web.pages.render import render

router = APIRouter()


@router.get("/")
def worklist_page(request: Request, caller: AnyCaller) -> HTMLResponse:
    return render(request, "worklist.html", caller)


@router.get("/cases/new")
def new_case_page(request: Request, caller: AnyCaller) -> HTMLResponse:
    return render(request, "new_case.html", caller)


@router.get("/cases/{case_id}")
def case_page(request: Request, caller: AnyCaller, case_id: str) -> HTMLResponse:
    return render(request, "case.html", caller, case_id=case_id)

"""Administration of users, tokens, webhooks and bundles, and the access log."""

from typing import get_args

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from sonopinion.cases.events import EventKind
from sonopinion.web.dependencies import Admin
from sonopinion.web.pages.render import render

router = APIRouter(prefix="/admin")


@router.get("/users")
def users_page(request: Request, caller: Admin) -> HTMLResponse:
    return render(request, "admin/users.html", caller)


@router.get("/tokens")
def tokens_page(request: Request, caller: Admin) -> HTMLResponse:
    return render(request, "admin/tokens.html", caller)


@router.get("/webhooks")
def webhooks_page(request: Request, caller: Admin) -> HTMLResponse:
    return render(request, "admin/webhooks.html", caller, events=get_args(EventKind))


@router.get("/bundle")
def bundle_page(request: Request, caller: Admin) -> HTMLResponse:
    return render(request, "admin/bundle.html", caller)


@router.get("/log")
def log_page(request: Request, caller: Admin) -> HTMLResponse:
    return render(request, "admin/log.html", caller)

"""Logging in, and setting or changing a password."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from sonopinion.web.dependencies import AnyCaller
from sonopinion.web.pages.render import render

router = APIRouter()


@router.get("/login")
def login_page(request: Request) -> HTMLResponse:
    return render(request, "login.html", None)


@router.get("/welcome")
def welcome_page(request: Request) -> HTMLResponse:
    return render(request, "welcome.html", None, first="first" in request.query_params)


@router.get("/account")
def account_page(request: Request, caller: AnyCaller) -> HTMLResponse:
    return render(request, "account.html", caller)

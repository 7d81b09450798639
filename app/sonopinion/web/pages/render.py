"""Turns a template into a page inside the common frame."""

from pathlib import Path

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader

from sonopinion.accounts.roles import Caller
from sonopinion.web.dependencies import csrf_token

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parents[1] / "templates"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(request: Request, template: str, user: Caller | None, **context: object) -> HTMLResponse:
    page = _TEMPLATES.get_template(template).render(
        request=request,
        user=user,
        csrf_token=csrf_token(request) if user else "",
        idle_seconds=60 * request.app.state.service.settings.idle_minutes,
        **context,
    )
    return HTMLResponse(page)

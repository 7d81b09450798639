"""Administration of users, tokens, webhooks and bundles, and the access log."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from sonopinion.web.dependencies import Admin
from sonopinion.web.pages.render import render

router = APIRouter(prefix="/admin")


def _add_page(name: str) -> None:
    @router.get(f"/{name}", name=f"{name}_page")
    def page(request: Request, caller: Admin) -> HTMLResponse:
        return render(request, f"admin/{name}.html", caller)


for _name in ("users", "tokens", "webhooks", "bundle", "log"):
    _add_page(_name)

"""The pages. Each is a shell whose script gets its contents from the REST API."""

from fastapi import APIRouter

from sonopinion.web.pages import account, admin, reading

router = APIRouter(include_in_schema=False)
for _pages in (account, reading, admin):
    router.include_router(_pages.router)

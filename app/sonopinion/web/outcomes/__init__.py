"""Routes for reports, outcome tables, the audit, reader studies and single sign-on."""

from fastapi import APIRouter

from sonopinion.web.outcomes import audit, report, sso, studies, study_reading

router = APIRouter()
for _module in (report, audit, studies, study_reading, sso):
    router.include_router(_module.router)

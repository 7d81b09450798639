"""Every router of the app. They are tried in order, so the busiest come first."""

from sonopinion.web import health, operations, outcomes, pacs, pages, reference
from sonopinion.web.api import administration, cases, custody, images, lesions, session, users

ROUTERS = [
    cases.router,
    images.router,
    lesions.router,
    custody.router,
    outcomes.router,
    pacs.router,
    operations.router,
    session.router,
    users.router,
    administration.router,
    health.router,
    reference.router,
    pages.router,
]

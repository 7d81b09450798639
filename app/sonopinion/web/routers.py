"""Every router of the app."""

from sonopinion.web import health, metrics, pages
from sonopinion.web.api import administration, cases, custody, images, lesions, session, users

ROUTERS = [
    cases.router,
    lesions.router,
    images.router,
    custody.router,
    session.router,
    users.router,
    administration.router,
    health.router,
    metrics.router,
    pages.router,
]

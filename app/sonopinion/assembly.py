"""Puts the service together. Table modules, listeners and job handlers are listed here."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import sonopinion.accounts.sso.tables
import sonopinion.accounts.tables
import sonopinion.cases.bulk.tables
import sonopinion.cases.jobs
import sonopinion.cases.study.tables
import sonopinion.cases.tables
import sonopinion.pacs.tables  # noqa: F401
from sonopinion.cases import image_files, webhooks
from sonopinion.cases.bulk import handlers as bulk
from sonopinion.cases.bundles import Bundles
from sonopinion.cases.job_runner import JobRunner
from sonopinion.cases.service import Service
from sonopinion.cases.store import open_store
from sonopinion.cases.study import importing as study_import
from sonopinion.database import Database
from sonopinion.pacs import deliveries
from sonopinion.pacs import handlers as pacs
from sonopinion.settings import Settings

if TYPE_CHECKING:
    from sonopinion.engine.ensemble import Engine

LISTENERS = [webhooks.on_event, deliveries.on_event]
HANDLERS = {
    **image_files.HANDLERS,
    **webhooks.HANDLERS,
    **bulk.HANDLERS,
    **study_import.HANDLERS,
    **pacs.HANDLERS,
}


def open_database(settings: Settings) -> Database:
    """The database, created and migrated as needed."""
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    if settings.database_url is None:  # the folder may have been there, and open to all
        with suppress(FileExistsError):
            settings.sqlite_file.touch(0o600, exist_ok=False)
    database = Database(settings.database_address)
    database.migrate()
    return database


def open_service(settings: Settings, engine: "Engine | None" = None) -> Service:
    """`engine` stands in for the default bundle, which is otherwise loaded on first use."""
    database = open_database(settings)
    bundles = Bundles(settings, database, engine)
    return Service(settings, database, open_store(settings), bundles, LISTENERS)


def job_runner(service: Service) -> JobRunner:
    handlers = {kind: partial(handler, service) for kind, handler in HANDLERS.items()}
    return JobRunner(service.database, handlers, service.settings)

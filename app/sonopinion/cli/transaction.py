"""The record, for a command that changes it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from sonopinion.accounts.roles import Caller

if TYPE_CHECKING:
    from sqlalchemy.orm import Session


@contextmanager
def transaction(action: str | None = None, detail: str = "") -> Iterator["Session"]:
    """A transaction on the service's database. An `action` goes in the access log."""
    from sonopinion.assembly import open_database
    from sonopinion.cases.access_log import log_access
    from sonopinion.settings import Settings

    with closing(open_database(Settings.load())) as database, database.write() as session:
        yield session
        if action:
            log_access(session, by=Caller.system("command line"), action=action, detail=detail)

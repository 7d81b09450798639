"""The record, for a command that changes it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.settings import Settings


@contextmanager
def transaction(action: str | None = None, detail: str = "") -> Iterator[Session]:
    """A transaction on the service's database. An `action` goes in the access log."""
    from sonopinion.assembly import open_database  # too slow an import for `--help`
    from sonopinion.cases.access_log import log_access

    with closing(open_database(Settings.load())) as database, database.write() as session:
        yield session
        if action:
            log_access(session, by=Caller.system("command line"), action=action, detail=detail)

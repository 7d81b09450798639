"""Who viewed, changed or exported each case, and what administrators did."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.accounts.users import find_user
from sonopinion.cases.paging import next_cursor, page_of
from sonopinion.cases.tables import Access


def log_access(
    session: Session, *, by: Caller, action: str, case_id: str | None = None, detail: str = ""
) -> None:
    session.add(Access(user_name=by.name, action=action, case_id=case_id, detail=detail))


def read_log(
    session: Session, *, case_id: str | None, user: str | None, cursor: str | None, limit: int
) -> tuple[list[Access], str | None]:
    query = select(Access)
    if case_id:
        query = query.where(Access.case_id == case_id)
    if user:
        account = find_user(session, user)
        query = query.where(Access.user_name == (account.name if account else user))
    lines = list(session.scalars(page_of(query, Access, cursor=cursor, limit=limit)))
    return lines[:limit], next_cursor(lines, limit)

"""Finding cases. For a reader, neither a row nor a filter hints at an opinion not yet seen."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, false, func, select
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases.exposure import case_is_revealed, case_is_withheld, is_reader
from sonopinion.cases.paging import next_cursor, page_of
from sonopinion.cases.states import searchable
from sonopinion.cases.tables import Birads, Case, Image, Lesion, Origin, Reading

StateFilter = Literal["needs-boxes", "unread", "read", "awaiting-pathology", "disagree", "voided"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    q: str = ""
    state: StateFilter | None = None
    patient_id: str | None = None
    issuer: str | None = None
    accession: str | None = None
    origin: Origin | None = None
    since: datetime | None = None
    until: datetime | None = None


@dataclass(frozen=True, slots=True)
class Entry:
    case: Case
    withheld: bool
    image_count: int
    lesion_count: int
    my_birads: Birads | None


def list_cases(
    session: Session, *, by: Caller, filters: Filters, cursor: str | None, limit: int
) -> tuple[list[Entry], str | None]:
    query = select(Case).where(*_matching(filters), _in_state(filters.state, by))
    cases = session.scalars(page_of(query, Case, cursor=cursor, limit=limit)).all()

    active = (Lesion.case_id == Case.id) & Lesion.withdrawn_at.is_(None)
    my_readings = select(Reading.birads).join(Lesion).where(active, Reading.reader_id == by.id)
    details = select(
        Case.id,
        case_is_withheld(by) if is_reader(by) else false(),
        select(func.count()).where(Image.case_id == Case.id).scalar_subquery(),
        select(func.count()).where(active).scalar_subquery(),
        my_readings.order_by(Reading.created_at.desc()).limit(1).scalar_subquery(),
    ).where(Case.id.in_([case.id for case in cases]))
    found = {row[0]: row[1:] for row in session.execute(details)}
    entries = [Entry(case, *found[case.id]) for case in cases[:limit] if case.id in found]
    return entries, next_cursor(cases, limit)


def _matching(filters: Filters) -> list[ColumnElement[bool]]:
    words = searchable(filters.q).replace(",", " ").split()
    conditions = [Case.search_text.contains(word, autoescape=True) for word in words]
    conditions.append(Case.origin != "study")
    for column, value in (
        (Case.patient_id, filters.patient_id),
        (Case.accession, filters.accession),
        (Case.origin, filters.origin),
    ):
        if value:
            conditions.append(column == value)
    if filters.issuer is not None:
        conditions.append(Case.issuer == filters.issuer)
    if filters.since:
        conditions.append(Case.created_at >= filters.since)
    if filters.until:
        conditions.append(Case.created_at < filters.until)
    return conditions


def _in_state(state: StateFilter | None, by: Caller) -> ColumnElement[bool]:
    if state == "voided":
        return Case.voided_at.is_not(None)
    listed = Case.voided_at.is_(None)
    if state is None:
        return listed
    if state not in ("awaiting-pathology", "disagree"):
        return listed & (Case.state == state)
    # Either flag, with a colleague's category, would tell what the opinion says.
    flagged = listed & (Case.disagree if state == "disagree" else Case.awaiting_pathology)
    return flagged & case_is_revealed(by) if is_reader(by) else flagged

"""Newest-first pages. A cursor names the last row seen, so new rows never shift a page."""

import base64
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar
from uuid import UUID

from sqlalchemy import Select, tuple_

from sonopinion.cases.tables import Access, Case
from sonopinion.errors import InvalidInputError

Query = TypeVar("Query", bound=Select[*tuple[Any, ...]])


def page_of(query: Query, table: type[Case | Access], *, cursor: str | None, limit: int) -> Query:
    """The query for one page and, to tell whether there is another, one row more."""
    if cursor:
        query = query.where(tuple_(table.created_at, table.id) < _position(cursor))
    return query.order_by(table.created_at.desc(), table.id.desc()).limit(limit + 1)


def next_cursor(rows: Sequence[Case | Access], limit: int) -> str | None:
    if len(rows) <= limit:
        return None
    last = rows[limit - 1]
    position = f"{last.created_at.isoformat()} {last.id}"
    return base64.urlsafe_b64encode(position.encode()).decode().rstrip("=")


def _position(cursor: str) -> tuple[datetime, str]:
    try:
        moment, row_id = base64.urlsafe_b64decode(cursor + "==").decode().split(" ")
        UUID(row_id)
        return datetime.fromisoformat(moment).astimezone(UTC), row_id
    except (ValueError, OverflowError):
        raise InvalidInputError("the cursor must be the next_cursor of an earlier page") from None

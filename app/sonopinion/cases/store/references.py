"""Which objects of the store the record names: those in any column whose name ends in sha256."""

from sqlalchemy import Column, exists, or_, select
from sqlalchemy.orm import Session

from sonopinion.database import Base


def named_digests(session: Session) -> set[str]:
    return {
        digest
        for column in _digest_columns()
        for digest in session.scalars(select(column).where(column.is_not(None)))
    }


def is_named(session: Session, digest: str) -> bool:
    found = [exists().where(column == digest) for column in _digest_columns()]
    return bool(session.scalar(select(or_(*found))))


def _digest_columns() -> list[Column[str]]:
    tables = Base.metadata.tables.values()
    return [column for table in tables for column in table.c if column.name.endswith("sha256")]

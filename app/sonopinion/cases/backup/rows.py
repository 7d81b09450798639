"""Copies every table from one database to another of the same schema, of either kind."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from sqlalchemy import JSON, Connection, Table, exists, func, null, select
from sqlalchemy.orm import Session

from sonopinion.accounts.tables import User
from sonopinion.cases.tables import Case
from sonopinion.database import Base, Database

_ROWS_AT_ONCE = 2000


@contextmanager
def record_file(path: Path) -> Iterator[Database]:
    """A SQLite file, made or brought up to today's schema."""
    with closing(Database(f"sqlite:///{quote(str(path))}")) as database:
        database.migrate()
        yield database


@contextmanager
def snapshot(database: Database) -> Iterator[Session]:
    """A session that sees one moment throughout, and holds up no writer."""
    with database.read() as session:
        if database.is_sqlite:
            session.connection().exec_driver_sql("BEGIN")
        else:
            session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
        yield session


def is_empty(session: Session) -> bool:
    return not any(session.scalar(select(exists().select_from(table))) for table in (User, Case))


def replace_rows(source: Session, target: Session) -> None:
    reader, writer = source.connection(), target.connection()
    tables = Base.metadata.sorted_tables
    for table in reversed(tables):
        writer.execute(table.delete())
    for table in tables:
        _copy(table, reader, writer)
        if writer.dialect.name == "postgresql":
            _resume_numbering(table, writer)


def _copy(table: Table, reader: Connection, writer: Connection) -> None:
    # None would be written to these as JSON's null, which SQL doesn't count as NULL.
    optional_json = [c.name for c in table.columns if c.nullable and isinstance(c.type, JSON)]
    result = reader.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE))
    for batch in result.mappings().partitions():
        rows = [
            {**row, **{name: null() for name in optional_json if row[name] is None}}
            for row in batch
        ]
        writer.execute(table.insert(), rows)


def _resume_numbering(table: Table, writer: Connection) -> None:
    if (column := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        writer.execute(select(func.setval(sequence, func.max(column))))

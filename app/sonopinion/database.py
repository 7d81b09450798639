"""Connections, transactions and the base of every table, on SQLite or PostgreSQL."""

import threading
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any, ClassVar

from sqlalchemy import (
    URL,
    DateTime,
    Dialect,
    Engine,
    Executable,
    MetaData,
    Row,
    Text,
    TypeDecorator,
    create_engine,
    event,
    exc,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import DeclarativeBase, Session, mapped_column

from sonopinion.errors import ConflictError, InvalidInputError, UnavailableError
from sonopinion.resources import MIGRATIONS

_WAIT_SECONDS = 15
# Without these, a server that has dropped off the network would hold a request for many minutes.
_POSTGRESQL_TIMEOUTS = {
    "connect_timeout": "5",
    "tcp_user_timeout": "15000",
    "keepalives_idle": "10",
}


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    return str(uuid.uuid4())


class UtcDateTime(TypeDecorator[datetime]):
    """An aware time. SQLite keeps no zone, so times are stored in UTC."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


AnyRow = Row[*tuple[Any, ...]]
Id = Annotated[str, mapped_column(Text, primary_key=True, default=new_id)]
Created = Annotated[datetime, mapped_column(UtcDateTime, default=now)]


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {datetime: UtcDateTime, str: Text}


class Database:
    def __init__(self, url: str) -> None:
        self.engine = _connect(url)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        # SQLite's own waiting polls with growing sleeps; a lock wakes the next writer at once.
        self._sqlite_writer = threading.Lock()

    def read(self) -> AbstractContextManager[Session]:
        return self._session()

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, committed on leaving the block."""
        with self._turn_to_write(), self._session() as session:
            if self.is_sqlite:
                session.connection().exec_driver_sql("BEGIN IMMEDIATE")
            yield session
            session.commit()

    def first(self, query: Executable, **parameters: object) -> AnyRow | None:
        """One row without a session's overhead, for the look-ups that every call makes."""
        with _translating_faults(), self.engine.connect() as connection:
            return connection.execute(query, parameters).first()

    def migrate(self) -> None:
        """Bring the schema up to date. Replicas that start together take turns."""
        from alembic import command, config, util

        options = config.Config()
        options.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        try:
            with self.write() as session:
                take_turn(session, "migrations")
                options.attributes["connection"] = session.connection()
                command.upgrade(options, "head")
        except util.CommandError as error:
            raise ConflictError(
                f"this version of Sonopinion doesn't know the database's schema: {error}"
            ) from error
        except UnavailableError as error:  # whoever starts the service may know the driver's words
            raise UnavailableError(f"{error}: {getattr(error.__cause__, 'orig', '')}") from error

    def forget_deleted_rows(self) -> None:
        """Empty SQLite's write-ahead log, which still holds pages as they were before."""
        if self.is_sqlite:
            with self._turn_to_write(), self._session() as session:
                session.connection().exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _session(self) -> Iterator[Session]:
        with _translating_faults(), Session(self.engine, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        if not self.is_sqlite:
            yield
            return
        if not self._sqlite_writer.acquire(timeout=_WAIT_SECONDS):
            raise UnavailableError("the database is busy")
        try:
            yield
        finally:
            self._sqlite_writer.release()


def take_turn(session: Session, name: str) -> None:
    """Make transactions that give the same name wait for each other, on any replica."""
    if session.get_bind().dialect.name == "postgresql":  # SQLite has one writer at a time anyway
        session.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))


def insert_new(session: Session, table: type[Base], rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert the rows whose keys aren't there yet."""
    connection = session.connection()
    connection.execute(_insert_if_new(connection.dialect.name, table), list(rows))


@cache
def _insert_if_new(dialect: str, table: type[Base]) -> Executable:
    insert = postgresql.insert if dialect == "postgresql" else sqlite.insert
    return insert(table).on_conflict_do_nothing()


@contextmanager
def _translating_faults() -> Iterator[None]:
    try:
        yield
    except exc.DataError as error:
        raise InvalidInputError("a value is out of range or can't be stored") from error
    except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
        raise UnavailableError("the database is unreachable, busy or out of space") from error


def _connect(address: str) -> Engine:
    url = _parse(address)
    # Parameters hold patient identifiers, which must stay out of logged errors.
    pool: dict[str, Any] = {
        "hide_parameters": True,
        "pool_size": 10,
        "max_overflow": 10,
        "pool_timeout": _WAIT_SECONDS,
        "pool_use_lifo": True,
    }
    if url.get_backend_name() == "postgresql":
        url = url.update_query_dict(_POSTGRESQL_TIMEOUTS).update_query_dict(url.query)
        return create_engine(url, pool_pre_ping=True, **pool)
    engine = create_engine(url, connect_args={"timeout": _WAIT_SECONDS}, **pool)
    event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _parse(address: str) -> URL:
    expected = "the database URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME"
    try:
        url = make_url(address)
    except (exc.ArgumentError, ValueError):
        raise InvalidInputError(expected) from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise InvalidInputError(expected)
    return url


def _prepare_sqlite(connection: Any, _record: Any) -> None:
    connection.isolation_level = None  # `write` begins its transactions itself
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")

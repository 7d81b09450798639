"""The peers that an administrator has listed, and the rules for what they send."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from sonopinion.accounts.roles import Caller
from sonopinion.cases import jobs
from sonopinion.cases.access_log import log_access
from sonopinion.cases.tables import Choice
from sonopinion.database import take_turn
from sonopinion.errors import ConflictError, InvalidInputError, NotFoundError
from sonopinion.pacs.forms import ConnectionForm, ReceivingRules
from sonopinion.pacs.settings import DicomSettings
from sonopinion.pacs.tables import Connection, Delivery, Pull

_RULES = "pacs.receiving"


def list_connections(session: Session, *conditions: ColumnElement[bool]) -> list[Connection]:
    return list(session.scalars(select(Connection).where(*conditions).order_by(Connection.name)))


def get_connection(session: Session, connection_id: str) -> Connection:
    connection = session.get(Connection, connection_id)
    if connection is None:
        raise NotFoundError("there is no such connection")
    return connection


def add_connection(session: Session, *, by: Caller, form: ConnectionForm) -> Connection:
    connection = Connection()
    _fill(session, connection, form)
    session.add(connection)
    session.flush()
    log_access(session, by=by, action="added connection", detail=form.name)
    return connection


def change_connection(
    session: Session, *, by: Caller, connection_id: str, form: ConnectionForm
) -> Connection:
    connection = get_connection(session, connection_id)
    _fill(session, connection, form)
    # What failed on a mistyped address or password deserves another try.
    owed = select(Delivery.id).where(Delivery.connection_id == connection_id)
    unfinished = select(jobs.Job).where(jobs.Job.subject.in_(owed), jobs.Job.state != "done")
    for job in session.scalars(unfinished):
        jobs.retry(job)
    log_access(session, by=by, action="changed connection", detail=form.name)
    return connection


def remove_connection(session: Session, *, by: Caller, connection_id: str) -> None:
    connection = get_connection(session, connection_id)
    for table in (Delivery, Pull):
        work = select(table.id).where(table.connection_id == connection_id)
        session.execute(delete(jobs.Job).where(jobs.Job.subject.in_(work)))
    session.delete(connection)
    log_access(session, by=by, action="removed connection", detail=connection.name)


def add_preset_connections(session: Session, forms: Sequence[ConnectionForm]) -> None:
    take_turn(session, "connections")
    names = set(session.scalars(select(Connection.name)))
    for form in forms:
        if form.name not in names:
            add_connection(session, by=Caller.system("Settings"), form=form)


def receiving_rules(session: Session) -> ReceivingRules:
    choice = session.get(Choice, _RULES)
    return ReceivingRules.model_validate_json(choice.value) if choice else ReceivingRules()


def set_receiving_rules(session: Session, *, by: Caller, rules: ReceivingRules) -> None:
    take_turn(session, _RULES)
    session.merge(Choice(name=_RULES, value=rules.model_dump_json()))
    log_access(session, by=by, action="changed receiving rules", detail=", ".join(rules.labels))


def _fill(session: Session, connection: Connection, form: ConnectionForm) -> None:
    take_turn(session, "connections")
    namesake = session.scalar(select(Connection.id).where(Connection.name == form.name))
    if namesake not in (None, connection.id):
        raise ConflictError(f"there is already a connection called {form.name!r}")
    if form.may_send and form.tls and DicomSettings.load().tls_certificate is None:
        raise InvalidInputError(
            "to receive over TLS, first set SONOPINION_DICOM_TLS_CERTIFICATE and "
            "SONOPINION_DICOM_TLS_KEY"
        )
    # A stored secret never follows its connection to another address.
    keeps_secret = form.secret is None and form.url == connection.url
    secret = connection.secret if keeps_secret else form.secret or None
    for name, value in (form.model_dump() | {"secret": secret}).items():
        setattr(connection, name, value)

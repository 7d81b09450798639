"""Administration of connections and of receiving."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from pydantic import Field

from sonopinion.errors import ConflictError, UnavailableError
from sonopinion.pacs import connections, tables
from sonopinion.pacs.forms import ConnectionFields, ConnectionForm, ReceivingRules
from sonopinion.pacs.listener import Listener
from sonopinion.pacs.peers import peer_of
from sonopinion.web.api.fields import PREFIX, Items, Reply
from sonopinion.web.dependencies import Admin, ServiceDep
from sonopinion.web.pages.render import render

router = APIRouter()

_CONNECTIONS = f"{PREFIX}/pacs/connections"
_RECEIVING = f"{PREFIX}/pacs/receiving"


class Connection(ConnectionFields):
    id: str
    has_secret: bool


class Check(Reply):
    ok: bool
    detail: str = Field(examples=["PACS does not answer at 127.0.0.1:4242"])


class Receiving(Reply):
    listening: bool
    problem: str | None
    """Why the port could not be opened."""
    ae_title: str = Field(examples=["SONOPINION"])
    host: str = Field(examples=["127.0.0.1"])
    port: int = Field(examples=[11112])
    tls: bool
    """Whether the service has a certificate for DICOM."""
    rules: ReceivingRules


@router.get("/admin/connections", include_in_schema=False)
def connections_page(request: Request, caller: Admin) -> HTMLResponse:
    return render(request, "admin/connections.html", caller)


@router.get(_CONNECTIONS)
def list_connections(service: ServiceDep, caller: Admin) -> Items[Connection]:
    """Every PACS, scanner and viewer that the service exchanges DICOM with."""
    with service.database.read() as session:
        return Items(items=[_shown(each) for each in connections.list_connections(session)])


@router.post(_CONNECTIONS, status_code=201)
def add_connection(
    form: ConnectionForm, request: Request, service: ServiceDep, caller: Admin
) -> Connection:
    """Add a connection. The DICOM port opens as soon as one is allowed to send."""
    with service.database.write() as session:
        connection = connections.add_connection(session, by=caller, form=form)
    _listener(request).refresh()
    return _shown(connection)


@router.put(_CONNECTIONS + "/{connection_id}")
def change_connection(
    connection_id: str, form: ConnectionForm, request: Request, service: ServiceDep, caller: Admin
) -> Connection:
    """Replace a connection's settings, and try its unsent results again."""
    with service.database.write() as session:
        connection = connections.change_connection(
            session, by=caller, connection_id=connection_id, form=form
        )
    _listener(request).refresh()
    return _shown(connection)


@router.delete(_CONNECTIONS + "/{connection_id}", status_code=204)
def remove_connection(
    connection_id: str, request: Request, service: ServiceDep, caller: Admin
) -> None:
    """Remove a connection. Results that it has not yet been sent are dropped."""
    with service.database.write() as session:
        connections.remove_connection(session, by=caller, connection_id=connection_id)
    _listener(request).refresh()


@router.post(_CONNECTIONS + "/{connection_id}/check")
def check_connection(connection_id: str, service: ServiceDep, caller: Admin) -> Check:
    """Call the peer, by C-ECHO or with a DICOMweb query."""
    with service.database.read() as session:
        connection = connections.get_connection(session, connection_id)
    try:
        peer_of(connection).check()
    except (UnavailableError, ConflictError) as error:
        return Check(ok=False, detail=str(error))
    return Check(ok=True, detail=f"{connection.name} answers")


@router.get(_RECEIVING)
def show_receiving(request: Request, service: ServiceDep, caller: Admin) -> Receiving:
    """This server's DICOM port, and the rules for boxes that come from a PACS."""
    listener = _listener(request)
    with service.database.read() as session:
        rules = connections.receiving_rules(session)
    return Receiving(
        listening=listener.listening,
        problem=listener.problem,
        ae_title=listener.settings.ae_title,
        host=listener.host,
        port=listener.settings.port,
        tls=listener.settings.tls_certificate is not None,
        rules=rules,
    )


@router.put(_RECEIVING)
def change_receiving(
    rules: ReceivingRules, request: Request, service: ServiceDep, caller: Admin
) -> Receiving:
    """Set which labels mark a lesion, and how long a study must be quiet."""
    with service.database.write() as session:
        connections.set_receiving_rules(session, by=caller, rules=rules)
    return show_receiving(request, service, caller)


def _listener(request: Request) -> Listener:
    """Outside the app's lifespan, one that is not running."""
    state = request.app.state
    return getattr(state, "dicom_listener", None) or Listener(state.service)


def _shown(connection: tables.Connection) -> Connection:
    fields = {name: getattr(connection, name) for name in ConnectionFields.model_fields}
    return Connection(id=connection.id, has_secret=connection.secret is not None, **fields)

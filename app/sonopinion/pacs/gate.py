"""Who may open an association: a listed AE title, from its listed host, over TLS if so listed."""

import ipaddress
import socket

from sonopinion.database import Database
from sonopinion.pacs.connections import list_connections
from sonopinion.pacs.tables import Connection


def senders_at(database: Database, address: str) -> list[Connection]:
    with database.read() as session:
        senders = list_connections(session, Connection.may_send.is_(True))
    return [sender for sender in senders if _plain(address) in _addresses(sender.host)]


def is_allowed(database: Database, *, ae_title: str, address: str, encrypted: bool) -> bool:
    return any(
        sender.ae_title == ae_title and (encrypted or not sender.tls)
        for sender in senders_at(database, address)
    )


def _addresses(host: str | None) -> set[str]:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        return set()
    return {_plain(str(entry[4][0])) for entry in found}


def _plain(address: str) -> str:
    """A socket that listens on IPv6 sees IPv4 callers under a prefix."""
    parsed = ipaddress.ip_address(address)
    return str(getattr(parsed, "ipv4_mapped", None) or parsed)

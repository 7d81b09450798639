"""TLS 1.2 or later, for connections in both directions."""

import ssl
from collections.abc import Sequence

from sonopinion.pacs.settings import DicomSettings
from sonopinion.pacs.tables import Connection


def client_context(connection: Connection, settings: DicomSettings) -> ssl.SSLContext:
    """Trusts the connection's own authority if it has one, and otherwise the system's."""
    context = ssl.create_default_context(cadata=connection.ca_certificate)
    return _with_identity(context, settings)


def server_context(senders: Sequence[Connection], settings: DicomSettings) -> ssl.SSLContext:
    """For the senders at one address. If any names an authority, a certificate is demanded."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    for authority in filter(None, (sender.ca_certificate for sender in senders)):
        context.load_verify_locations(cadata=authority)
        context.verify_mode = ssl.CERT_REQUIRED
    return _with_identity(context, settings)


def _with_identity(context: ssl.SSLContext, settings: DicomSettings) -> ssl.SSLContext:
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    if settings.tls_certificate:
        context.load_cert_chain(settings.tls_certificate, settings.tls_key, password="")
    return context

"""What both ends of a DICOM association share."""

import contextlib
import socket

from pynetdicom import AE, _config

from sonopinion.pacs.settings import DicomSettings

# pynetdicom's switches are global, so they are set once, here. Its log holds patient identifiers.
_config.LOG_HANDLER_LEVEL = "none"
_config.LOG_REQUEST_IDENTIFIERS = _config.LOG_RESPONSE_IDENTIFIERS = False
_config.STORE_RECV_CHUNKED_DATASET = True

CONNECT_SECONDS = 10
SILENCE_SECONDS = 60


def application_entity(settings: DicomSettings) -> AE:
    entity = AE(settings.ae_title)
    entity.connection_timeout = entity.acse_timeout = CONNECT_SECONDS
    entity.dimse_timeout = entity.network_timeout = SILENCE_SECONDS
    entity.maximum_pdu_size = 2**17  # the most that DCMTK and its relatives send
    return entity


def answer_promptly(link: socket.socket) -> None:
    """Each message is several small writes, and TCP would wait 40 ms between them."""
    with contextlib.suppress(OSError):  # the peer may have gone already
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if hasattr(socket, "TCP_QUICKACK"):
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

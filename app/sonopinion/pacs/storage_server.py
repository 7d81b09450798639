"""The C-ECHO and C-STORE provider."""

import logging
import socket
import socketserver
import ssl
import threading
from pathlib import Path
from typing import IO, Any

from pydicom import Dataset
from pynetdicom import evt
from pynetdicom.association import Association
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]
from pynetdicom.transport import ThreadedAssociationServer

from sonopinion.cases.service import Service
from sonopinion.errors import SonopinionError, UnavailableError
from sonopinion.imaging import limits
from sonopinion.imaging.dicom.samples import TRANSFER_SYNTAXES
from sonopinion.pacs import gate, tls
from sonopinion.pacs.markings import MARKING_CLASSES
from sonopinion.pacs.network import (
    CONNECT_SECONDS,
    SILENCE_SECONDS,
    answer_promptly,
    application_entity,
)
from sonopinion.pacs.receiving import IMAGE_CLASSES, receive
from sonopinion.pacs.settings import DicomSettings

_log = logging.getLogger(__name__)

MAX_ASSOCIATIONS = 16

_SUCCESS = 0x0000
_OUT_OF_RESOURCES = 0xA700
_CANNOT_UNDERSTAND = 0xC000
# Result, source and reason of a rejected association.
_CALLING_TITLE_UNKNOWN = (1, 1, 3)
_TRY_AGAIN_LATER = (2, 3, 1)
_TLS_HANDSHAKE = b"\x16"


class StorageServer(ThreadedAssociationServer):
    """Listens from its creation until `stop`. Plain and TLS callers share the one port."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, service: Service, settings: DicomSettings, address: tuple[str, int]) -> None:
        self._service = service
        self._settings = settings
        entity = application_entity(settings)
        entity.require_called_aet = True
        entity.maximum_associations = MAX_ASSOCIATIONS
        entity.add_supported_context(Verification)
        # Our order decides among those offered, so no sender is asked to degrade an image.
        for sop_class in (*IMAGE_CLASSES, *MARKING_CLASSES):
            entity.add_supported_context(sop_class, list(TRANSFER_SYNTAXES))
        handlers: list[Any] = [
            (evt.EVT_REQUESTED, self._admit),
            (evt.EVT_C_STORE, self._store),
            (evt.EVT_PDU_RECV, _watch_transfer),
            (evt.EVT_CONN_CLOSE, _discard_partial_file),
        ]
        super().__init__(
            entity, address, settings.ae_title, entity.supported_contexts, evt_handlers=handlers
        )
        threading.Thread(target=self.serve_forever, args=(0.1,), name="dicom", daemon=True).start()

    def stop(self) -> None:
        socketserver.BaseServer.shutdown(self)
        self.server_close()
        for association in self.active_associations:
            association.abort()

    def service_actions(self) -> None:
        """pynetdicom would collect garbage here, which pauses the web service too."""

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        """In the caller's own thread, so that one who stays silent holds up no other."""
        try:
            self.finish_request(self._screened(request, client_address[0]), client_address)
        except (OSError, SonopinionError):
            _log.warning(
                "DICOM caller turned away", extra={"address": client_address[0]}, exc_info=True
            )
            request.close()

    def _screened(self, link: socket.socket, address: str) -> socket.socket:
        senders = gate.senders_at(self._service.database, address)
        if not senders:
            raise PermissionError("no listed sender has this address")
        link.settimeout(CONNECT_SECONDS)
        if link.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE:
            link = tls.server_context(senders, self._settings).wrap_socket(link, server_side=True)
        link.settimeout(SILENCE_SECONDS)
        return link

    def _admit(self, event: evt.Event) -> None:
        association = event.assoc
        request: Any = association.requestor.primitive
        caller = {"ae_title": request.calling_ae_title, "address": association.requestor.address}
        try:
            encrypted = isinstance(_link(association), ssl.SSLSocket)
            if gate.is_allowed(self._service.database, encrypted=encrypted, **caller):
                return
            rejection = _CALLING_TITLE_UNKNOWN
        except Exception:  # pynetdicom would log it and then let the caller in
            _log.exception("DICOM caller could not be checked")
            rejection = _TRY_AGAIN_LATER
        _log.warning("DICOM association rejected", extra=caller)
        association.acse.send_reject(*rejection)
        association.kill()

    def _store(self, event: evt.Event) -> Dataset:
        try:
            receive(self._service, event.dataset_path)
        except UnavailableError as error:
            return _refusal(_OUT_OF_RESOURCES, str(error))
        except SonopinionError as error:
            return _refusal(_CANNOT_UNDERSTAND, str(error).partition(": ")[2] or str(error))
        except Exception:
            return _refusal(_OUT_OF_RESOURCES, "internal error")
        status = Dataset()
        status.Status = _SUCCESS
        return status


def _refusal(code: int, cause: str) -> Dataset:
    _log.warning("DICOM object refused", extra={"status": f"{code:04X}"}, exc_info=True)
    status = Dataset()
    status.Status = code
    status.ErrorComment = cause.encode("ascii", "replace").decode().replace("\\", "/")[:64]
    return status


def _link(association: Association) -> Any:
    return association.dul.socket and association.dul.socket.socket


def _partial_file(association: Association) -> IO[bytes] | None:
    """pynetdicom has no public name for the file that it is receiving into."""
    return getattr(association.dimse.message, "_data_set_file", None)


def _watch_transfer(event: evt.Event) -> None:
    answer_promptly(_link(event.assoc))
    file = _partial_file(event.assoc)
    if file is not None and file.tell() > limits.MAX_FILE_BYTES:
        _log.warning("DICOM object is past the size limit")
        _link(event.assoc).shutdown(socket.SHUT_RDWR)


def _discard_partial_file(event: evt.Event) -> None:
    """pynetdicom removes only files that arrived whole."""
    if file := _partial_file(event.assoc):
        Path(file.name).unlink(missing_ok=True)
        file.close()

"""Keeps the DICOM port open exactly while some connection is allowed to send."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sonopinion.cases.service import Service
from sonopinion.errors import UnavailableError
from sonopinion.pacs.connections import add_preset_connections, list_connections
from sonopinion.pacs.settings import DicomSettings
from sonopinion.pacs.tables import Connection

if TYPE_CHECKING:
    from sonopinion.pacs.storage_server import StorageServer

_log = logging.getLogger(__name__)

_RECHECK_SECONDS = 3  # the list may be changed on another replica


class Listener:
    def __init__(self, service: Service) -> None:
        self.settings = DicomSettings.load()
        self.host = self.settings.host or service.settings.host
        self.problem: str | None = None
        """Why the port could not be opened."""
        self._service = service
        self._server: StorageServer | None = None
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._stopped.set()

    @property
    def listening(self) -> bool:
        return self._server is not None

    @contextmanager
    def running(self) -> Iterator[None]:
        if self.settings.connections:
            with self._service.database.write() as session:
                add_preset_connections(session, self.settings.connections)
        self._stopped.clear()
        self.refresh()
        watcher = threading.Thread(target=self._watch, name="dicom", daemon=True)
        watcher.start()
        try:
            yield
        finally:
            self._stopped.set()
            watcher.join(_RECHECK_SECONDS)
            with self._lock:
                self._close()

    def refresh(self) -> None:
        with self._lock:
            try:
                with self._service.database.read() as session:
                    wanted = list_connections(session, Connection.may_send.is_(True))
            except UnavailableError:
                return  # senders are told to try later for as long as this lasts
            if not wanted or self._stopped.is_set():
                self._close()
            elif self._server is None:
                self._open()

    def _watch(self) -> None:
        while not self._stopped.wait(_RECHECK_SECONDS):
            self.refresh()

    def _open(self) -> None:
        from sonopinion.pacs.storage_server import StorageServer

        try:
            self._server = StorageServer(
                self._service, self.settings, (self.host, self.settings.port)
            )
        except OSError as error:
            if self.problem is None:
                _log.exception("The DICOM port can't be opened", extra={"port": self.settings.port})
            self.problem = f"Port {self.settings.port} can't be opened: {error.strerror}."
        else:
            self.problem = None
            _log.info("Listening for DICOM", extra={"port": self.settings.port})

    def _close(self) -> None:
        if self._server is not None:
            self._server.stop()
        self._server = self.problem = None

"""C-ECHO, C-STORE, C-FIND and C-MOVE."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydicom import Dataset, uid
from pynetdicom import evt
from pynetdicom.association import Association

from sonopinion.errors import SonopinionError
from sonopinion.pacs import tls
from sonopinion.pacs.network import SILENCE_SECONDS, answer_promptly, application_entity
from sonopinion.pacs.peers.peer import MAX_MATCHES, Peer

_VERIFICATION = "1.2.840.10008.1.1"
_STUDY_ROOT_FIND = "1.2.840.10008.5.1.4.1.2.2.1"
_STUDY_ROOT_MOVE = "1.2.840.10008.5.1.4.1.2.2.2"
_SYNTAXES = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]

_SUCCESS = 0x0000
_PENDING = (0xFF00, 0xFF01)
_ALREADY_STORED = 0x0111
_DESTINATION_UNKNOWN = 0xA801
_MOVE_SECONDS = 900  # a PACS may say nothing until it has sent a whole series


class DimsePeer(Peer):
    def check(self) -> None:
        with self._association([_VERIFICATION]) as association:
            status = self._status(association.send_c_echo())
        if status != _SUCCESS:
            raise self.refused(f"refused a C-ECHO (status {status:04X})")

    def store(self, objects: Sequence[Dataset], on_reached: Callable[[], None]) -> None:
        """Everything that the peer accepts is sent, even if it refuses the rest."""
        with self._association(sorted({each.SOPClassUID for each in objects})) as association:
            accepted = {context.abstract_syntax for context in association.accepted_contexts}
            on_reached()
            failures: list[SonopinionError] = []
            for each in objects:
                if each.SOPClassUID not in accepted:
                    failures.append(self.refused(f"does not accept {each.SOPClassUID.name}"))
                    continue
                status = self._status(association.send_c_store(each))
                if status not in (_SUCCESS, _ALREADY_STORED) and status >> 12 != 0xB:
                    failures.insert(0, self.not_stored(status))
        if failures:
            raise failures[0]

    def find_studies(self, match: Mapping[str, str], fields: Sequence[str]) -> list[Dataset]:
        return self._find(_identifier("STUDY", {**dict.fromkeys(fields, ""), **match}))

    def find_series(self, study_uid: str, fields: Sequence[str]) -> list[Dataset]:
        keys = dict.fromkeys(fields, "") | {"StudyInstanceUID": study_uid}
        return self._find(_identifier("SERIES", keys))

    def retrieve(self, study_uid: str, series_uid: str, receive: Callable[[Path], None]) -> None:
        keys = {"StudyInstanceUID": study_uid, "SeriesInstanceUID": series_uid}
        title = self.settings.ae_title
        with self._association([_STUDY_ROOT_MOVE], _MOVE_SECONDS) as association:
            *_, (last, _) = association.send_c_move(
                _identifier("SERIES", keys), title, _STUDY_ROOT_MOVE
            )
        status = self._status(last)
        if status == _DESTINATION_UNKNOWN:
            raise self.refused(f"does not know where {title} is; add it to that PACS's peers")
        if status != _SUCCESS:
            raise self.refused(
                f"could not hand over all of a series (status {status:04X}); check that it "
                f"knows {title} at this host's port {self.settings.port}"
            )

    def _find(self, identifier: Dataset) -> list[Dataset]:
        matches: list[Dataset] = []
        with self._association([_STUDY_ROOT_FIND]) as association:
            for answer, match in association.send_c_find(identifier, _STUDY_ROOT_FIND):
                status = self._status(answer)
                if status not in (_SUCCESS, *_PENDING):
                    raise self.refused(f"refused the query (status {status:04X})")
                if len(matches) >= MAX_MATCHES:
                    raise self.refused(f"gave more than {MAX_MATCHES} matches")
                if match is not None:
                    matches.append(match)
        return matches

    def _status(self, answer: Dataset) -> int:
        if "Status" not in answer:
            raise self.unavailable("stopped answering")
        return int(answer.Status)

    @contextmanager
    def _association(
        self, sop_classes: Sequence[str], patience: float = SILENCE_SECONDS
    ) -> Iterator[Association]:
        association = self._associate(sop_classes, patience)
        try:
            yield association
        except RuntimeError as error:  # how pynetdicom says that the association has ended
            raise self.unavailable("broke off the connection") from error
        except BaseException:
            association.abort()
            raise
        association.release()

    def _associate(self, sop_classes: Sequence[str], patience: float) -> Association:
        peer = self.connection
        if peer.host is None or peer.port is None or peer.ae_title is None:
            raise self.refused("has no port to call")
        entity = application_entity(self.settings)
        entity.dimse_timeout = entity.network_timeout = patience
        for sop_class in sop_classes:
            entity.add_requested_context(sop_class, _SYNTAXES)
        handlers: list[Any] = [(evt.EVT_CONN_OPEN, _prepare_socket, [patience])]
        try:
            association = entity.associate(
                peer.host,
                peer.port,
                ae_title=peer.ae_title,
                tls_args=(tls.client_context(peer, self.settings), peer.host) if peer.tls else None,
                evt_handlers=handlers,
            )
        except (OSError, UnicodeError) as error:
            raise self.unavailable(f"can't be reached: {error}") from error
        if association.is_established:
            return association
        if association.is_rejected:
            answer: Any = association.acceptor.primitive
            raise self.unavailable(f"turned us away: {answer.reason_str}")
        if association.rejected_contexts:
            raise self.refused(f"does not offer {uid.UID(sop_classes[0]).name}")
        doubt = ", or one side does not trust the other's certificate" if peer.tls else ""
        raise self.unavailable(f"does not answer at {peer.host}:{peer.port}{doubt}")


def _prepare_socket(event: Any, patience: float) -> None:
    link = event.assoc.dul.socket.socket
    link.settimeout(patience)  # or a peer that stops reading would block us for ever
    answer_promptly(link)


def _identifier(level: str, keys: Mapping[str, str]) -> Dataset:
    identifier = Dataset()
    identifier.QueryRetrieveLevel = level
    if not all(value.isascii() for value in keys.values()):
        identifier.SpecificCharacterSet = "ISO_IR 192"
    for keyword, value in keys.items():
        setattr(identifier, keyword, value)
    return identifier

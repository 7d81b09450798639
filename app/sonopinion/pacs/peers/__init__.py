"""Calling a PACS, by DICOM networking or by DICOMweb."""

from sonopinion.pacs.peers.peer import Peer
from sonopinion.pacs.settings import DicomSettings
from sonopinion.pacs.tables import Connection


def peer_of(connection: Connection) -> Peer:
    if connection.protocol == "dimse":
        from sonopinion.pacs.peers.dimse import DimsePeer

        return DimsePeer(connection, DicomSettings.load())

    from sonopinion.pacs.peers.dicomweb import DicomwebPeer

    return DicomwebPeer(connection, DicomSettings.load())

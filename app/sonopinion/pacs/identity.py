"""How the service names itself and what it makes in DICOM."""

import uuid

from sonopinion.accounts.roles import Caller

MANUFACTURER = "Sonopinion"
PACS = Caller.system("PACS")

_NAMESPACE = uuid.UUID("6d1f5c0e-8a43-4b7e-9c52-3f0a7be41d96")


def derived_uid(*parts: object) -> str:
    """The same UID whenever the parts are the same, under the root that is free for UUIDs."""
    return f"2.25.{uuid.uuid5(_NAMESPACE, repr(parts)).int}"


def tracking_uid(lesion_id: str, given: str | None) -> str:
    """A lesion keeps the UID that it was drawn under."""
    return given or derived_uid("lesion", lesion_id)

"""What either protocol can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sonopinion.errors import ConflictError, UnavailableError
from sonopinion.pacs.settings import DicomSettings
from sonopinion.pacs.tables import Connection

if TYPE_CHECKING:
    from pydicom import Dataset

MAX_MATCHES = 500


class Peer(ABC):
    """A fault that time may mend raises UnavailableError, and a lasting one ConflictError."""

    def __init__(self, connection: Connection, settings: DicomSettings) -> None:
        self.connection = connection
        self.settings = settings

    @abstractmethod
    def check(self) -> None:
        """Make sure that the peer answers and lets us in."""

    @abstractmethod
    def store(self, objects: Sequence["Dataset"], on_reached: Callable[[], None]) -> None:
        """`on_reached` is called once the peer has answered, and before anything is sent."""

    @abstractmethod
    def find_studies(self, match: Mapping[str, str], fields: Sequence[str]) -> list["Dataset"]: ...

    @abstractmethod
    def find_series(self, study_uid: str, fields: Sequence[str]) -> list["Dataset"]: ...

    @abstractmethod
    def retrieve(self, study_uid: str, series_uid: str, receive: Callable[[Path], None]) -> None:
        """Bring in a series. What travels by C-MOVE reaches the listener instead of `receive`."""

    def unavailable(self, cause: str) -> UnavailableError:
        return UnavailableError(f"{self.connection.name} {cause}")

    def refused(self, cause: str) -> ConflictError:
        return ConflictError(f"{self.connection.name} {cause}")

    def not_stored(self, status: int) -> UnavailableError | ConflictError:
        """Both protocols use DICOM's storage statuses."""
        is_passing = status >> 8 == 0xA7 or status in (0x0110, 0x0213)
        cause = f"did not store a result (status {status:04X})"
        return self.unavailable(cause) if is_passing else self.refused(cause)

"""What the record's functions work with. It holds nothing that another replica would need."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from sqlalchemy.orm import Session

from sonopinion.cases.bundles import Bundles
from sonopinion.cases.events import Event, EventKind, Listener
from sonopinion.cases.store import ImageStore
from sonopinion.cases.tables import Case, Lesion
from sonopinion.database import Database
from sonopinion.settings import Settings


@dataclass(eq=False)
class Service:
    settings: Settings
    database: Database
    store: ImageStore
    bundles: Bundles
    listeners: Sequence[Listener]
    file_writers: ThreadPoolExecutor = field(
        default_factory=lambda: ThreadPoolExecutor(8, "file-writer")
    )

    def announce(
        self, session: Session, kind: EventKind, case: Case, lesion: Lesion | None = None
    ) -> None:
        if case.origin == "study":  # an exercise for readers, not a patient's care
            return
        session.flush()
        for listener in self.listeners:
            listener(session, Event(kind, case.id, lesion.id if lesion else None))

    def close(self) -> None:
        self.file_writers.shutdown()
        self.database.close()

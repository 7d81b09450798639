"""Which bundle makes new opinions. The choice is in the database, so replicas agree."""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from sqlalchemy import select

from sonopinion.accounts.roles import Caller
from sonopinion.cases.access_log import log_access
from sonopinion.cases.tables import Choice
from sonopinion.database import Database
from sonopinion.engine.bundle import MANIFEST, Bundle
from sonopinion.errors import BundleError, ConflictError, NotFoundError
from sonopinion.settings import Settings

if TYPE_CHECKING:
    from sonopinion.engine.ensemble import Engine

DEFAULT = "default"
"""The id of SONOPINION_BUNDLE or else of the shipped bundle. Others go by their folder's name."""

_CHOSEN = select(Choice.value).where(Choice.name == "bundle")


class Bundles:
    def __init__(self, settings: Settings, database: Database, default: "Engine | None") -> None:
        self._settings = settings
        self._database = database
        self._default = default
        self._loaded: tuple[str, Engine] | None = None
        self._loading = threading.Lock()

    @property
    def pinned(self) -> bool:
        return self._settings.bundle is not None

    def names(self) -> dict[str, str]:
        """Each whole bundle's id, and the name that its opinions carry."""
        found = {DEFAULT: (self._default or Bundle.open(self._settings.bundle)).name}
        for bundle_id in self._local_ids():
            with suppress(BundleError):
                found[bundle_id] = Bundle.open(self._settings.bundles_dir / bundle_id).name
        return found

    def active_id(self) -> str:
        chosen = None if self.pinned else self._database.first(_CHOSEN)
        return str(chosen.value) if chosen else DEFAULT

    def engine(self) -> "Engine":
        bundle_id = self.active_id()
        with self._loading:
            if self._loaded is None or self._loaded[0] != bundle_id:
                self._loaded = bundle_id, self._load(bundle_id)
            return self._loaded[1]

    def activate(self, bundle_id: str, *, by: Caller) -> None:
        """Switch every replica to a bundle, once it has loaded here. Opinions made stay as made."""
        if self.pinned:
            raise ConflictError("SONOPINION_BUNDLE fixes the bundle; unset it to choose here")
        if bundle_id not in (DEFAULT, *self._local_ids()):
            raise NotFoundError(f"there is no bundle {bundle_id}")
        engine = self._load(bundle_id)
        with self._loading, self._database.write() as session:
            session.merge(Choice(name="bundle", value=bundle_id))
            log_access(session, by=by, action="activated bundle", detail=engine.name)
            self._loaded = bundle_id, engine

    def _local_ids(self) -> list[str]:
        manifests = self._settings.bundles_dir.glob(f"[!.]*/{MANIFEST}")
        return sorted({manifest.parent.name for manifest in manifests} - {DEFAULT})

    def _load(self, bundle_id: str) -> "Engine":
        if bundle_id == DEFAULT and self._default is not None:
            return self._default
        from sonopinion.engine.ensemble import Engine  # slow to import; few commands need it

        chosen = self._settings.bundles_dir / bundle_id
        folder = self._settings.bundle if bundle_id == DEFAULT else chosen
        return Engine.load(folder, self._settings.device)

"""Which stored scores a bundle may be refitted on, and writing the refit as a new bundle."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sqlalchemy import select

from sonopinion.accounts.roles import Caller
from sonopinion.cases.access_log import log_access
from sonopinion.cases.audit.figures import Period
from sonopinion.cases.audit.record import load_record
from sonopinion.cases.bundles import DEFAULT
from sonopinion.cases.pictures import stored_frame
from sonopinion.cases.recalibration.fitting import Setting
from sonopinion.cases.recalibration.population import SiteLesions
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Image, Opinion, Plane
from sonopinion.database import now
from sonopinion.engine.bundle import Bundle, image_digest, member_file
from sonopinion.engine.manifest import Calibration, Member
from sonopinion.errors import ConflictError, InvalidInputError

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
_SITE_SUFFIX = re.compile(r"-site-\d+$")


@dataclass(frozen=True, slots=True)
class Gathered:
    lesions: SiteLesions
    other_networks: int
    """Left out."""
    in_training: int
    """Counted as having no outcome."""


def active_bundle(service: Service) -> Bundle:
    return _open(service, service.bundles.active_id())


def gather(service: Service, bundle: Bundle, period: Period) -> Gathered:
    record = load_record(service.database, *period.conditions())
    lesions = record.lesions
    names = _sharing_networks(service, bundle)
    usable = lesions.scored & np.array([name in names for name in lesions.bundle], bool)
    # Networks are too sure of what they learned from. Only confirmed lesions are learned from.
    learned = np.zeros_like(usable)
    confirmed = usable & lesions.confirmed
    learned[confirmed] = _in_training(service, bundle, lesions.id[confirmed].tolist())
    # They lose only their outcomes. Dropping them would make cancer look rarer than it is.
    unseen = replace(
        lesions, confirmed=confirmed & ~learned, malignant=lesions.malignant & ~learned
    )
    return Gathered(
        lesions=SiteLesions.of(replace(record, lesions=unseen), usable),
        other_networks=int((lesions.scored & ~usable).sum()),
        in_training=int(learned.sum()),
    )


def free_name(service: Service, bundle: Bundle, wanted: str | None) -> str:
    def taken(name: str) -> bool:
        return name == DEFAULT or (service.settings.bundles_dir / name).exists()

    if wanted is None:
        stem = _SITE_SUFFIX.sub("", bundle.manifest.name)[:80]
        return next(name for number in count(1) if not taken(name := f"{stem}-site-{number}"))
    if not _NAME.fullmatch(wanted):
        raise InvalidInputError("a bundle's name is up to 100 letters, digits, dots, - and _")
    if taken(wanted):
        raise ConflictError(f"there is already a bundle {wanted}; choose another name")
    return wanted


def write_refit(
    service: Service, bundle: Bundle, setting: Setting, *, name: str, confirmed: int, by: Caller
) -> Bundle:
    """It appears among the site's bundles whole or not at all."""
    manifest, folder = bundle.manifest, service.settings.bundles_dir
    source = f"{confirmed} confirmed lesions of this site, {now():%Y-%m-%d}"
    members = [_moved(each, manifest.calibration, setting.calibration) for each in manifest.members]
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".") as hidden:
        written = bundle.revise(
            Path(hidden, name),
            name=name,
            members=members,
            calibration=setting.calibration,
            thresholds=setting.thresholds,
            training=manifest.training.model_copy(update={"calibrated_on": source}),
        )
        written.folder.rename(folder / name)
    with service.database.write() as session:
        log_access(session, by=by, action="calibrated bundle", detail=written.name)
    return Bundle.open(folder / name)


def _open(service: Service, bundle_id: str) -> Bundle:
    settings = service.settings
    return Bundle.open(
        settings.bundle if bundle_id == DEFAULT else settings.bundles_dir / bundle_id
    )


def _sharing_networks(service: Service, bundle: Bundle) -> set[str]:
    """The names of the bundles whose raw scores are this one's."""
    shipped = Bundle.open()
    known = [shipped, *(_open(service, bundle_id) for bundle_id in service.bundles.names())]
    return {other.name for other in known if _networks(other) == _networks(bundle)}


def _networks(bundle: Bundle) -> list[tuple[dict[str, Any], str | None]]:
    manifest = bundle.manifest
    return [
        (
            member.model_dump(exclude={"calibration"}),
            manifest.checksums.get(member_file(member.name)),
        )
        for member in manifest.members
    ]


def _in_training(service: Service, bundle: Bundle, lesion_ids: Sequence[str]) -> list[bool]:
    digests = bundle.training_images()
    planes = select(Image, Plane.frame).join(Plane).join(Opinion).where(Opinion.current)

    def learned(lesion_id: str) -> bool:
        with service.database.read() as session:
            found = session.execute(planes.where(Opinion.lesion_id == lesion_id)).all()
        frames = (stored_frame(service, image, frame) for image, frame in found)
        return any(image_digest(frame.grey) in digests for frame in frames)

    return list(map(learned, lesion_ids))


def _moved(member: Member, old: Calibration, new: Calibration) -> Member:
    """The member's probability moves as the ensemble's does, so the two don't contradict."""
    stretch, own = new.slope / old.slope, member.calibration
    intercept = stretch * (own.intercept - old.intercept) + new.intercept
    calibration = Calibration(slope=stretch * own.slope, intercept=intercept)
    return member.model_copy(update={"calibration": calibration})

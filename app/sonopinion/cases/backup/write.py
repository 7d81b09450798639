"""Backing up a service, which may be running."""

import hashlib
import os
import tempfile
import zipfile
from pathlib import Path

from sqlalchemy import func, select

from sonopinion import __version__
from sonopinion.cases.backup import layout, rows
from sonopinion.cases.service import Service
from sonopinion.cases.store import ImageStore
from sonopinion.cases.store.references import named_digests
from sonopinion.cases.tables import Case
from sonopinion.database import now
from sonopinion.errors import ConflictError, InvalidInputError, NotFoundError


def write_backup(service: Service, destination: Path) -> layout.Contents:
    """Write the record as it stands at one moment. The file appears whole or not at all."""
    if destination.exists():
        raise ConflictError(f"{destination} already exists; give the name of a new file")
    if not destination.parent.is_dir():
        raise InvalidInputError(f"{destination.parent} isn't a folder")
    with service.database.read() as session:
        if rows.is_empty(session):
            raise InvalidInputError(
                "this service has no users or cases; "
                "check SONOPINION_DATA_DIR and SONOPINION_DATABASE_URL"
            )

    while True:
        # Beside the destination: the system's temporary folder may be small, or less private.
        with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".backup-") as scratch:
            partial = Path(scratch) / "backup.zip"
            partial.touch(mode=0o600)
            with partial.open("r+b") as file:
                with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
                    contents = _fill(archive, service, Path(scratch) / layout.RECORD)
                file.flush()
                os.fsync(file.fileno())
            if not _erased_meanwhile(service, contents.lost):
                partial.rename(destination)
                return contents


def _fill(archive: zipfile.ZipFile, service: Service, record_path: Path) -> layout.Contents:
    made_at = now()
    with rows.record_file(record_path) as record, record.write() as copy:
        with rows.snapshot(service.database) as live:
            rows.replace_rows(live, copy)
        digests = sorted(named_digests(copy))
        cases = copy.execute(select(func.count(Case.id))).scalar_one()
    archive.write(record_path, layout.RECORD, zipfile.ZIP_DEFLATED, compresslevel=1)

    lost = [digest for digest in digests if not _add_image(archive, service.store, digest)]

    bundles = service.settings.bundles_dir
    for path in sorted(bundles.rglob("*")):
        if path.is_file():
            archive.write(path, layout.BUNDLES + path.relative_to(bundles).as_posix())

    contents = layout.Contents(
        format=1,
        version=__version__,
        made_at=made_at,
        cases=cases,
        images=len(digests) - len(lost),
        lost=lost,
    )
    archive.writestr(layout.CONTENTS, contents.model_dump_json(indent=2))
    return contents


def _add_image(archive: zipfile.ZipFile, store: ImageStore, digest: str) -> bool:
    """Whether it was there and whole. One that isn't must not stop the rest from being saved."""
    try:
        chunks = store.chunks(digest)
    except NotFoundError:
        return False
    checksum = hashlib.sha256()
    with archive.open(layout.IMAGES + digest, "w", force_zip64=True) as member:
        for chunk in chunks:
            checksum.update(chunk)
            member.write(chunk)
    return checksum.hexdigest() == digest


def _erased_meanwhile(service: Service, lost: list[str]) -> bool:
    """If so, the copy holds a case without its images, and is made again."""
    if not lost:
        return False
    with service.database.read() as session:
        return not named_digests(session).issuperset(lost)

"""Filling an empty service from a backup."""

import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

from pydantic import ValidationError
from sqlalchemy.orm import Session

from sonopinion.cases.backup import layout, rows
from sonopinion.cases.service import Service
from sonopinion.cases.store.references import named_digests
from sonopinion.errors import ConflictError, InvalidInputError


def restore_backup(service: Service, source: Path) -> layout.Contents:
    """The rows go in last and in one transaction, so a restore that stops can be run again."""
    with service.database.read() as session:
        _require_empty(session)
    try:
        with (
            zipfile.ZipFile(source) as archive,
            tempfile.TemporaryDirectory(
                dir=service.settings.data_dir, prefix=".restore-"
            ) as scratch,
        ):
            return _restore(service, archive, Path(scratch))
    except (zipfile.BadZipFile, zlib.error, EOFError, ValidationError) as error:
        raise InvalidInputError(
            f"{source} is damaged, or isn't a backup that this version can read"
        ) from error


def _restore(service: Service, archive: zipfile.ZipFile, scratch: Path) -> layout.Contents:
    contents = layout.Contents.model_validate_json(archive.read(_member(archive, layout.CONTENTS)))
    record_path = Path(archive.extract(_member(archive, layout.RECORD), scratch))

    with rows.record_file(record_path) as record, record.read() as saved:
        for digest in sorted(named_digests(saved).difference(contents.lost)):
            with archive.open(_member(archive, layout.IMAGES + digest)) as image:
                if service.store.put(image).digest != digest:
                    raise zipfile.BadZipFile(digest)

        if bundles := [name for name in archive.namelist() if name.startswith(layout.BUNDLES)]:
            archive.extractall(scratch, bundles)
            target = service.settings.bundles_dir
            shutil.copytree(scratch / layout.BUNDLES, target, dirs_exist_ok=True)

        with service.database.write() as session:
            _require_empty(session)
            rows.replace_rows(saved, session)
    return contents


def _member(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    try:
        return archive.getinfo(name)
    except KeyError:
        raise zipfile.BadZipFile(name) from None


def _require_empty(session: Session) -> None:
    if not rows.is_empty(session):
        raise ConflictError("this service already has users or cases; restore into an empty one")

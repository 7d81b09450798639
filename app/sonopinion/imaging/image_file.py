"""What every kind of image file offers, once it is open."""

import errno
import io
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import BinaryIO

from sonopinion.errors import InvalidInputError, UnavailableError
from sonopinion.imaging.box import Box
from sonopinion.imaging.frame import Frame, Plane
from sonopinion.imaging.scale import Region, spacing_under

Source = bytes | Path

_MACHINE_FAULTS = (errno.EIO, errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENOMEM)
_PATH_FAULTS = (errno.ENOENT, errno.EISDIR, errno.ENOTDIR, errno.EACCES, errno.ENAMETOOLONG)


class NotAnImageError(InvalidInputError):
    """The file is of some other kind, as opposed to an image that is damaged."""


@dataclass(frozen=True, slots=True, kw_only=True)
class StudyFacts:
    """What a DICOM file says about its patient, its study and itself. Absent facts are None."""

    patient_id: str | None
    issuer: str | None
    patient_name: str | None
    """For display: `Family, Given`."""
    birth_date: date | None
    accession: str | None
    study_uid: str | None
    study_date: date | None
    series_uid: str | None
    series_number: int | None
    instance_uid: str | None
    instance_number: int | None
    sop_class_uid: str | None
    modality: str | None
    scanner: str | None
    """Maker and model."""
    side: str | None
    """`left` or `right`."""


class ImageFile(ABC):
    width: int
    height: int
    media_type: str
    frame_count: int = 1
    study: StudyFacts | None = None
    regions: tuple[Region, ...] = ()

    def __init__(self, source: Source, name: str) -> None:
        self.source = source
        self.name = name
        self._latest: tuple[int, Frame] | None = None

    def frame(self, index: int = 0) -> Frame:
        """Decode one frame, counted from 0. Only the latest is kept in memory."""
        latest = self._latest
        if latest is None or latest[0] != index:
            with naming(self.name):
                if not 0 <= index < self.frame_count:
                    raise InvalidInputError(
                        f"there is no frame {index}; frames run from 0 to {self.frame_count - 1}"
                    )
                latest = self._latest = (index, self._decode(index))
        return latest[1]

    def plane(self, box: Box, frame: int = 0) -> Plane:
        with naming(self.name):
            box.check_inside(self.width, self.height)
        return Plane(self.frame(frame), box, spacing_under(box, self.regions))

    def forget_frame(self) -> None:
        self._latest = None

    @abstractmethod
    def _decode(self, index: int) -> Frame: ...


def check_one_patient(files: Sequence[ImageFile]) -> None:
    """Refuse to take images of two patients for planes of one lesion."""
    names = {file.study.patient_id: file.name for file in files if file.study}
    names.pop(None, None)
    if len(names) > 1:
        raise InvalidInputError(f"{' and '.join(names.values())} are of different patients")


def open_source(source: Source) -> BinaryIO:
    return source.open("rb") if isinstance(source, Path) else io.BytesIO(source)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Report whatever goes wrong while a file is read as a fault of that file."""
    try:
        yield
    except InvalidInputError as error:
        raise type(error)(f"{name}: {error}") from error
    except UnavailableError:
        raise
    except Exception as error:  # parsers meet damage with errors of every type
        code = getattr(error, "errno", 0)
        if code in _MACHINE_FAULTS:
            raise
        if code in _PATH_FAULTS:
            raise InvalidInputError(f"{name}: {os.strerror(code).lower()}") from error
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InvalidInputError(f"{name}: the file is damaged or cut short ({cause})") from error

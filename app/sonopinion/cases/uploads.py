"""Files as they arrive: opened, checked, and written to the image store."""

from collections.abc import Iterator, Sequence
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from sonopinion.cases.image_files import discard
from sonopinion.cases.scratch import scratch_folder
from sonopinion.cases.service import Service
from sonopinion.cases.tables import Image
from sonopinion.database import new_id
from sonopinion.errors import InvalidInputError, TooLargeError, UnavailableError
from sonopinion.imaging.archive import is_zip, open_images, study_order
from sonopinion.imaging.decode import open_image
from sonopinion.imaging.image_file import ImageFile, NotAnImageError, Source
from sonopinion.imaging.limits import MAX_FILES

_LONGEST_TEXT = 255


@dataclass(frozen=True, slots=True)
class Upload:
    name: str
    source: Source
    from_folder: bool = False
    """Then it is passed over if it is no image, and images are put in their study's order."""


@dataclass(slots=True)
class Arrival:
    file: ImageFile
    image: Image = field(init=False)
    """Its row, whose hash and size are filled in by `storing`."""

    def __post_init__(self) -> None:
        file, study = self.file, self.file.study
        patient_id = storable(study.patient_id) if study else None
        self.image = Image(
            id=new_id(),
            name=storable(file.name) or "image",
            media_type=file.media_type,
            width=file.width,
            height=file.height,
            frame_count=file.frame_count,
            patient_id=patient_id,
            issuer=(storable(study.issuer) if study and patient_id else None) or "",
            instance_uid=storable(study.instance_uid) if study else None,
            side=study.side if study else None,
        )


def storable(text: str | None) -> str | None:
    """A file's own text, cut to what either database can hold and index."""
    return text.replace("\0", "")[:_LONGEST_TEXT] or None if text else None


@contextmanager
def opened(uploads: Sequence[Upload], *, keep_frames: int = 0) -> Iterator[list[Arrival]]:
    """Every image in the uploads, shown to be readable. The first few keep their decoded frame."""
    with ExitStack() as stack:
        arrivals: list[Arrival] = []
        for upload in uploads:
            for file in _images_in(upload, stack):
                if len(arrivals) == MAX_FILES:
                    raise TooLargeError(f"there are more than the limit of {MAX_FILES:,} images")
                file.frame()
                if len(arrivals) >= keep_frames:
                    file.forget_frame()
                arrivals.append(Arrival(file))
        if not arrivals:
            raise InvalidInputError("no image was given")
        if all(upload.from_folder for upload in uploads):
            arrivals.sort(key=lambda arrival: study_order(arrival.file))
        yield arrivals


@contextmanager
def storing(service: Service, arrivals: Sequence[Arrival]) -> Iterator[None]:
    """Write the files while the block runs. If either fails, none of them is left behind."""
    writes = [service.file_writers.submit(service.store.put, each.file.source) for each in arrivals]
    try:
        yield
        for arrival, write in zip(arrivals, writes, strict=True):
            stored = write.result()
            arrival.image.sha256, arrival.image.size = stored.digest, stored.size
    except Exception:
        wait([write for write in writes if not write.cancel()])
        written = [write for write in writes if not (write.cancelled() or write.exception())]
        with suppress(UnavailableError):
            discard(service, [write.result().digest for write in written])
        raise


@contextmanager
def undoing(service: Service, arrivals: Sequence[Arrival]) -> Iterator[None]:
    """Take the stored files out again if the block, which is to commit their rows, fails."""
    digests = [arrival.image.sha256 for arrival in arrivals]
    try:
        yield
    except Exception:
        with suppress(UnavailableError):
            discard(service, digests)
        raise


def _images_in(upload: Upload, stack: ExitStack) -> list[ImageFile]:
    if upload.from_folder and _is_empty(upload.source):
        return []
    if is_zip(upload.source):
        scratch = stack.enter_context(scratch_folder())
        return open_images(upload.source, upload.name, Path(scratch))
    try:
        return [open_image(upload.source, upload.name)]
    except NotAnImageError:
        if upload.from_folder:
            return []
        raise


def _is_empty(source: Source) -> bool:
    return not (source.stat().st_size if isinstance(source, Path) else source)
